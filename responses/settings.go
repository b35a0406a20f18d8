package responses

import (
	"cmp"
	"slices"
)

// Settings are those in force at the end of a history: the request's own,
// under its configuration updates. A compaction item ends the updates before it.
type Settings struct {
	request *Request
	updates []*Item
}

// Settings returns the settings in force. It looks at every item, so keep the result out of a loop over them.
func (r *Request) Settings() Settings {
	s := Settings{request: r}
	for _, it := range r.items[r.afterCompaction():] {
		if it.Type == ConfigurationUpdate {
			s.updates = append(s.updates, it)
		}
	}
	return s
}

// Updates returns the configuration updates in force, oldest first. The caller must not change the slice.
func (s Settings) Updates() []*Item { return s.updates }

// afterCompaction returns the index after the last compaction item, or 0.
func (r *Request) afterCompaction() int {
	for at, it := range slices.Backward(r.items) {
		if it.Type == Compaction {
			return at + 1
		}
	}
	return 0
}

// Get returns one setting, such as Get("reasoning", "summary"), from the last
// update that gives it a value other than null, or else from the request.
// Objects are not merged, so name the setting and not the object that holds it.
// For tools, see [Request.Tools].
func (s Settings) Get(name string, path ...string) Value {
	if isSetting := name != "type" && name != "id" && name != "tools"; isSetting {
		for _, update := range slices.Backward(s.updates) {
			if v := valueAt(update.Get(name), path); !v.IsNull() {
				return v
			}
		}
	}
	return valueAt(s.request.Get(name), path)
}

func valueAt(v Value, path []string) Value {
	for _, key := range path {
		v = v.Get(key)
	}
	return v
}

// AnyObjectSchema is the schema that means what the format json_object does.
const AnyObjectSchema = `{"type":"object"}`

// Format returns the format of the output's text.
func (s Settings) Format() Value { return s.Get("text", "format") }

// Effort returns the reasoning effort, or "".
func (s Settings) Effort() string { return s.Get("reasoning", "effort").Str() }

// ToolChoice returns `tool_choice`, which is a string or an object.
func (s Settings) ToolChoice() Value { return s.Get("tool_choice") }

// ForbidsStorage reports whether `store` is false.
func (s Settings) ForbidsStorage() bool { return s.Get("store").IsFalse() }

// ChosenTools returns the entries of a `tool_choice` that names one tool or allows some,
// and what it demands of them: "required" or "auto". Any other choice has the mode "".
func ChosenTools(choice Value) (chosen []Value, mode string) {
	switch {
	case !choice.IsObject() || choice.IsEmpty():
		return nil, ""
	case choice.Get("type").Str() == "allowed_tools":
		return slices.Collect(choice.Get("tools").All()), cmp.Or(choice.Get("mode").Str(), "auto")
	}
	return []Value{choice}, "required"
}

// AllowsCall reports whether the model may call a tool.
func (s Settings) AllowsCall() bool { return s.ToolChoice().Str() != "none" && s.request.OffersTools() }

// DemandsCall reports whether the model must call a tool.
func (s Settings) DemandsCall() bool {
	_, mode := ChosenTools(s.ToolChoice())
	return cmp.Or(mode, s.ToolChoice().Str()) == "required"
}
