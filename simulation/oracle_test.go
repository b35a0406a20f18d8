package simulation

import (
	"slices"
	"testing"
)

func TestTheOracleSeesEachHarm(t *testing.T) {
	history := []item{message("user", "^u1^"), message("assistant", "^r90^"), message("user", "^u2^")}
	meant := request{Input: history, Tools: []tool{{Type: toolPatch}}, ToolChoice: "required", Stream: true}
	for name, c := range map[string]struct {
		ask     func(*request)  // changes what the client asks
		forward func(*request)  // changes what the model reads
		relay   func(*received) // changes what the client gets
		want    Fault
	}{
		"a faithful proxy":   {},
		"an ignored parent":  {forward: func(r *request) { r.Input = history[2:] }, want: LostParent},
		"a cut history":      {forward: func(r *request) { r.Input = history[1:] }, want: LostContext},
		"another's history":  {forward: func(r *request) { r.Instructions = "^u50^" }, want: ForeignContext},
		"a dropped tool":     {forward: func(r *request) { r.Tools = nil }, want: LostTool},
		"a dropped choice":   {forward: func(r *request) { r.ToolChoice = "" }, want: LostSetting},
		"a dropped effort":   {ask: func(r *request) { r.ToolChoice, r.Reasoning.Effort = "", "high" }, forward: func(r *request) { r.Reasoning.Effort = "" }, want: LostSetting},
		"an empty output":    {relay: func(got *received) { got.response.Output = nil }, want: WrongText},
		"half of the deltas": {relay: func(got *received) { got.deltas = got.deltas[:20] }, want: WrongText},
		"an emptied call":    {relay: func(got *received) { got.items[1].Operation.Diff = "" }, want: WrongCall},
		"a lost call":        {relay: func(got *received) { got.items = got.items[:1] }, want: WrongCall},
	} {
		e := exchange{meant: meant, previous: history[1:2], newest: history[2:]}
		change(&e.meant, c.ask)
		shown := e.meant
		change(&shown, c.forward)
		s := newServer(nature{}, nil)
		e.got.response = s.respond(shown, s.model.answer(shown, nil))
		e.got.items, e.got.deltas = slices.Clone(e.got.response.Output), said(e.got.response.Output)
		change(&e.got, c.relay)
		var got Fault
		if findings := e.judge(s.model); findings != nil {
			got = findings[0].Fault
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func change[T any](value *T, edit func(*T)) {
	if edit != nil {
		edit(value)
	}
}
