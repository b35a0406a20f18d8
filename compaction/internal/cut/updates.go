package cut

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// IsUpdate reports whether an item is a configuration update.
func IsUpdate(it *responses.Item) bool { return it.Type == responses.ConfigurationUpdate }

// UpdateSeparator returns a message to stand between two configuration updates, which
// OpenAI rejects if they are adjacent. To merge them could change what they do to tools.
func UpdateSeparator() *responses.Item {
	return responses.NewMessage("assistant", "[turnmend: the settings change again here]")
}

// SeparateUpdates returns the view with a message between the updates that a cut has brought together.
func (view View) SeparateUpdates() View {
	var out View
	copied := 0
	for at := 1; at < len(view); at++ {
		adjacent := IsUpdate(view[at].Item) && IsUpdate(view[at-1].Item)
		if adjacent && view[at].Index != view[at-1].Index+1 {
			out = append(out, view[copied:at]...)
			out = append(out, Synthetic(UpdateSeparator()))
			copied = at
		}
	}
	if copied == 0 {
		return view
	}
	return append(out, view[copied:]...)
}

// supersededUpdates returns the indexes of the updates that change no tool, and
// whose every setting a later one gives anew.
func supersededUpdates(view View) map[int]bool {
	superseded := map[int]bool{}
	given := settingTree{}
	for at, s := range slices.Backward(view) {
		if !IsUpdate(s.Item) {
			continue
		}
		counts := !s.Item.Get("tools").IsNull()
		for member := range s.Item.All() {
			isSetting := !slices.Contains([]string{"type", "id", "tools"}, member.Key())
			if isSetting && given.add(member) {
				counts = true
			}
		}
		superseded[at] = !counts
	}
	return superseded
}

// A settingTree holds the paths of the settings that have been given.
type settingTree map[string]settingTree

// add takes an object's member, and reports whether it gives a setting that the tree lacked.
func (tree settingTree) add(member responses.Value) bool {
	if member.IsNull() {
		return false
	}
	name := member.Key()
	isNew := tree[name] == nil
	if isNew {
		tree[name] = settingTree{}
	}
	if !member.IsObject() {
		return isNew
	}
	for inner := range member.All() {
		isNew = tree[name].add(inner) || isNew
	}
	return isNew
}
