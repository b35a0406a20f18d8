package heal

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// noteApplied notes the lessons that shaped a send of base, or how its reply was read.
func (s *Setup) noteApplied(update *Update, send Send, base *responses.Request) {
	for at := range s.Lessons {
		lesson := &s.Lessons[at]
		holdsStream := lesson.RejectsLate && send.Request.Get("stream").IsTrue()
		rulesOff := lessons.SwitchesRulesOff(lesson.Remedy) && !s.NoRepairs
		if holdsStream || rulesOff || send.repairedBy(lesson, base) {
			update.NoteApplied(lesson)
		}
	}
}

// repairedBy goes by the repairs' rules and parameters, since to know for sure
// would take another pass over the request. Two lessons that edit items or tools
// through one rule are not told apart.
func (s Send) repairedBy(lesson *Lesson, base *responses.Request) bool {
	if !lesson.IsRemedy() {
		return false
	}
	var previous sanitize.Repair
	for _, repair := range s.Repairs {
		isNew := repair.Rule != previous.Rule || repair.Param != previous.Param
		if isNew && explains(&lesson.Remedy, repair, base) {
			return true
		}
		previous = repair
	}
	return false
}

// explains reports whether a remedy calls for a repair of the request.
func explains(r *sanitize.Remedy, repair sanitize.Repair, request *responses.Request) bool {
	if slices.ContainsFunc(r.Edits, func(e sanitize.Edit) bool { return editExplains(e, repair, request) }) {
		return true
	}
	switch repair.Rule {
	case "drop_param":
		return slices.Contains(r.Params, repair.Param) || len(r.Includes) > 0 && strings.HasPrefix(repair.Param, "include")
	case "unknown_field":
		return len(r.Fields) > 0
	case "loosen_schema":
		return len(r.Schemas) > 0
	case "detach_id":
		return len(r.IDs) > 0
	case "strip_blob":
		return len(r.Blobs) > 0
	case "orphan_output", "missing_output":
		return len(r.Calls) > 0
	case "attachment":
		return len(r.Attachments) > 0
	case "expired_container":
		return len(r.Containers) > 0
	case "evict_image":
		return r.MaxImages > 0 || r.MaxBytes > 0
	}
	return slices.Contains(r.Quirks, responses.Quirk(repair.Rule))
}

func editExplains(e sanitize.Edit, repair sanitize.Repair, request *responses.Request) bool {
	if ruleOf(e) != repair.Rule || !e.Holds(request) {
		return false
	}
	return e.Area != sanitize.InParam || e.Path == repair.Param && (e.If == "" || e.If == sanitize.Token(sanitize.ParamAt(request, e.Path)))
}

// ruleOf returns the rule that makes an edit.
func ruleOf(e sanitize.Edit) string {
	switch {
	case e.Op == sanitize.Drop && e.Area == sanitize.InParam:
		return "drop_param"
	case e.Op == sanitize.Drop && e.Path == "":
		return "drop_tool"
	case e.Op == sanitize.Drop:
		return "drop_field"
	case e.Op == sanitize.Fill:
		return "fill_field"
	case e.Op == sanitize.ToText || e.Op == sanitize.ToParts:
		return "content_form"
	}
	return "clamp_value"
}
