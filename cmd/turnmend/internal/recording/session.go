package recording

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A session rebuilds Codex's requests from the lines of its session file. The
// file holds each item once, so a request is the history before each reply.
type session struct {
	onTurn func(Turn) error
	found  *Contents

	head    *responses.Request
	window  int
	history []*responses.Item // requests share it, so it is only ever appended to

	inReply    bool
	unanswered bool  // the history has grown since the last reply
	pending    *Turn // the latest, until the lines that describe it have been read
	begun      bool  // a turn has been passed on, or the session's start is missing
	firstCount int
}

func newSession(onTurn func(Turn) error, found *Contents) *session {
	head, _ := responses.Parse(`{"input":[],"store":false,"include":["reasoning.encrypted_content"]}`)
	return &session{onTurn: onTurn, found: found, head: head}
}

// checkLine refuses a line that should add to the history and cannot.
func checkLine(line responses.Value) error {
	payload := line.Get("payload")
	switch kind := line.Get("type").Str(); {
	case !line.IsObject():
		return errors.New("it is not a JSON object")
	case kind == "response_item" && !payload.IsObject(), kind == "compacted" && !payload.IsObject():
		return errors.New(`its "payload" is not an object`)
	}
	return nil
}

// take passes over the kinds of line that it does not know, since each release of Codex adds some.
func (s *session) take(line responses.Value) error {
	payload := line.Get("payload")
	switch line.Get("type").Str() {
	case "session_meta":
		s.set("instructions", payload.Get("instructions"))
		s.set("instructions", payload.Get("base_instructions").Get("text"))
	case "turn_context":
		s.set("model", payload.Get("model"))
	case "response_item":
		return s.add(payload)
	case "token_usage_record":
		s.inReply = false
	case "event_msg":
		s.takeEvent(payload)
	case "compacted":
		s.compact(payload)
	default:
		if isBareItem(line) {
			return s.add(line)
		}
	}
	return nil
}

func (s *session) set(field string, text responses.Value) {
	if text.IsString() && text.Raw() != s.head.Get(field).Raw() {
		s.head = s.head.With(field, text.Raw())
	}
}

func (s *session) takeEvent(event responses.Value) {
	switch event.Get("type").Str() {
	case "task_started":
		s.inReply = false
		s.takeWindow(event)
	case "token_count":
		info := event.Get("info")
		s.takeWindow(info)
		s.firstCount = cmp.Or(s.firstCount, max(info.Get("last_token_usage").Get("input_tokens").Int(), 0))
	case "thread_rolled_back":
		s.found.Rollbacks++
		s.replace(withoutLastPrompts(s.history, event.Get("num_turns").Int()))
	}
}

func (s *session) takeWindow(from responses.Value) {
	if window := from.Get("model_context_window").Int(); window > 0 {
		s.window = window
	}
	if s.pending != nil {
		s.pending.Window = cmp.Or(s.pending.Window, s.window)
	}
}

func (s *session) add(recorded responses.Value) error {
	it := asSent(recorded, len(s.history))
	if it == nil {
		return nil
	}
	var err error
	if it.ByModel() && !s.inReply && len(s.history) > 0 {
		err = s.beginTurn()
	}
	s.inReply = it.ByModel()
	s.unanswered = it.IsOutput() || it.IsTask() && !isContext(it) || s.unanswered && !it.ByModel()
	s.history = append(s.history, it)
	return err
}

func (s *session) beginTurn() error {
	err := s.passOn()
	s.pending = &Turn{Request: s.head.WithItems(slices.Clip(s.history)), Window: s.window}
	return err
}

func (s *session) passOn() error {
	if s.pending == nil {
		return nil
	}
	turn := *s.pending
	if !s.begun && !slices.ContainsFunc(turn.Request.Items(), (*responses.Item).ByModel) {
		turn.FirstCount = s.firstCount
	}
	s.begun = true
	s.pending = nil
	return s.onTurn(turn)
}

// end passes on the last turn, and one that got no reply: a rejected request leaves just that.
func (s *session) end() error {
	if s.unanswered {
		if err := s.beginTurn(); err != nil {
			return err
		}
	}
	return s.passOn()
}

func (s *session) compact(compacted responses.Value) {
	s.found.Compactions++
	summary := compacted.Get("message").Str()
	if s.lastReplyIs(summary) {
		s.pending = nil // it was Codex's request for the summary, whose prompt is not in the file
	}
	var history []*responses.Item
	if replacement := compacted.Get("replacement_history"); replacement.IsArray() {
		for recorded := range replacement.All() {
			if it := asSent(recorded, len(history)); it != nil {
				history = append(history, it)
			}
		}
	} else { // early releases kept the prompts, and recorded only the summary
		for _, it := range append(slices.Clip(s.history), responses.NewMessage("user", summary)) {
			if it.IsUser() || it.IsInstruction() {
				history = append(history, asSent(it.Value, len(history)))
			}
		}
	}
	s.replace(history)
}

func (s *session) lastReplyIs(summary string) bool {
	if len(s.history) == 0 {
		return false
	}
	last := s.history[len(s.history)-1]
	text := responses.Text(last.Get("content"))
	return last.Role == "assistant" && text != "" && strings.HasSuffix(summary, text)
}

func (s *session) replace(history []*responses.Item) {
	s.history = slices.Clip(history)
	s.inReply = false
	s.unanswered = false
}
