package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// maxSettings bounds the settings that are moved at once. The protocol has far fewer.
const maxSettings = 64

var (
	// settingGroups are the objects whose members an update changes one by one.
	settingGroups = []string{"reasoning", "text", "stream_options", "prompt_cache_options"}
	// notSettings are the members of an update that are about the item itself, and its tools.
	notSettings = []string{"type", "id", "status", "created_by", "internal_chat_message_metadata_passthrough", "tools"}
	// fixedParams decide where a request goes, what it holds and how it is answered. No update may set them.
	fixedParams = []string{"input", "model", "stream", "background", "previous_response_id", "conversation"}
)

// A setting is a parameter, or with a key, one member of a group.
type setting struct{ name, key string }

func isUpdate(it *responses.Item) bool { return it.Type == responses.ConfigurationUpdate }

// settingsOf lists what some updates set, in order. It reports false if they cannot all be moved.
func settingsOf(updates []*responses.Item) ([]setting, bool) {
	var list []setting
	add := func(s setting, value responses.Value) {
		isNew := len(list) <= maxSettings && !slices.Contains(list, s)
		if isNew && !value.IsNull() {
			list = append(list, s)
		}
	}
	for _, update := range updates {
		for member := range update.All() {
			name := member.Key()
			if member.IsObject() && slices.Contains(settingGroups, name) {
				for inner := range member.All() {
					add(setting{name, inner.Key()}, inner)
				}
			} else if !slices.Contains(notSettings, name) {
				add(setting{name: name}, member)
			}
		}
	}
	isFixed := func(s setting) bool { return slices.Contains(fixedParams, s.name) }
	return list, len(list) <= maxSettings && !slices.ContainsFunc(list, isFixed)
}

// over returns the JSON of the setting's parameter, from what it was and what is in force.
func (s setting) over(was responses.Value, inForce responses.Settings) string {
	if s.key == "" {
		return inForce.Get(s.name).Raw()
	}
	if !was.IsObject() {
		was = responses.Value{}
	}
	return responses.Edit(was).Raw(s.key, inForce.Get(s.name, s.key).Raw()).String()
}

// foldUpdates says in the request's own fields what its updates say, and drops
// them. If any of it cannot be said there, they all stay for the provider to refuse.
func foldUpdates(p *pass) {
	if !slices.ContainsFunc(p.items, isUpdate) {
		return
	}
	inForce := p.settings()
	if p.foldWouldMissHistory(inForce.Updates()) {
		return
	}
	settings, movable := settingsOf(inForce.Updates())
	wouldRestoreMethod := inForce.RemovesOneMethod() && !p.Has(responses.NoHostedTools)
	if !movable || wouldRestoreMethod {
		return
	}
	if slices.ContainsFunc(inForce.Updates(), changesTools) {
		foldTools(p)
	}
	for _, s := range settings {
		p.setParam(s.name, s.over(p.request.Get(s.name), inForce))
	}
	p.edit(func(it *responses.Item) *responses.Item {
		if isUpdate(it) {
			return nil
		}
		return it
	})
}

// foldWouldMissHistory reports whether some updates must be in a history that the
// provider keeps: for the next turn's sake, or since they may be about its tools.
func (p *pass) foldWouldMissHistory(updates []*responses.Item) bool {
	switch {
	case p.request.Get("background").IsTrue() && !p.Has(responses.KeepsNoHistory), !p.request.Get("conversation").IsEmpty():
		return true
	case p.request.HistoryOnServer():
		return !p.KeepsChain || slices.ContainsFunc(updates, namesEarlierTools)
	}
	return false
}

func namesEarlierTools(update *responses.Item) bool {
	tools := update.Get("tools")
	for entry := range tools.Get("add").All() {
		if entry.Get("reference").IsObject() {
			return true
		}
	}
	return tools.Get("replace").IsArray() || !tools.Get("remove").IsEmpty()
}

// mergeUpdates makes one update of each run of them.
func mergeUpdates(p *pass) {
	before := len(p.repairs)
	for first := 0; first < len(p.items); {
		if !isUpdate(p.items[first]) {
			first++
			continue
		}
		var tools toolUpdate
		end := first
		for end < len(p.items) && isUpdate(p.items[end]) && tools.take(p.items[end].Get("tools")) {
			end++
		}
		if end > first+1 {
			p.mergeRun(first, end, tools.String())
		}
		first = max(end, first+1)
	}
	if len(p.repairs) > before {
		p.closeHoles()
	}
}

func (p *pass) mergeRun(first, end int, tools string) {
	run := p.items[first:end]
	settings, movable := settingsOf(run)
	if !movable {
		return
	}
	inForce := p.request.WithItems(run).Settings()
	merged := responses.NewObject().Str("type", responses.ConfigurationUpdate)
	for _, s := range settings {
		merged.Raw(s.name, s.over(merged.Get(s.name), inForce))
	}
	p.replace(first, run[0].Rewritten(merged.Raw("tools", tools).String()))
	for at := first + 1; at < end; at++ {
		p.replace(at, nil)
	}
}
