package lessons

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/sanitize"
)

// A provider may change, so what it has said of itself lapses after a day unless
// it says so again. A conversation's ids and blobs stay bad, so those lessons
// last while they are used.
const (
	scopeLifetime        = 24 * time.Hour
	conversationLifetime = 7 * 24 * time.Hour
	unsureLifetime       = time.Hour      // of a pending lesson, and of one from a crash, which may have been an outage
	renewAfter           = 24 * time.Hour // a conversation's lesson is stored again this often
)

// Bounds on the lessons of one record. The oldest go first.
const (
	maxLessons = 64
	maxMarks   = 1 << 14
)

// A Lesson is something that a provider's answer taught us.
type Lesson struct {
	Remedy sanitize.Remedy `json:"remedy,omitzero"`
	// Conversation: the lesson belongs to one conversation, and not to its whole scope.
	Conversation bool `json:"conversation,omitempty"`
	// Pending: the provider went on to another fault after the remedy, and has accepted
	// nothing yet. It serves the conversation's retries, and an acceptance confirms it.
	Pending bool `json:"pending,omitempty"`
	// Plainest is the form in which a conversation got past a rejection that had no remedy.
	Plainest Plainest `json:"plainest,omitzero"`
	// Overflow is evidence for the model's context window.
	Overflow Overflow `json:"overflow,omitzero"`
	// Accepted is the largest input that the model is known to have taken, in tokens.
	Accepted int `json:"accepted,omitempty"`
	// Window is how version 1 stored a window. One that is a Guess is ignored.
	Window int  `json:"window,omitempty"`
	Guess  bool `json:"guess,omitempty"`
	// NoCompaction: the provider does not serve this route's compaction protocol.
	NoCompaction bool `json:"no_compaction,omitempty"`
	// RejectsLate: the provider has taken longer to reject a stream than its opening is held.
	RejectsLate bool `json:"rejects_late,omitempty"`
	// StoresNothing: the provider answered with store:false where the client did not ask for that.
	StoresNothing bool `json:"stores_nothing,omitempty"`
	// ChatOnly: the upstream or the model lacks /responses, and took the request as Chat Completions.
	ChatOnly bool `json:"chat_only,omitempty"`
	// CountDeleted is no lesson, but the trace of one: the operator has deleted an
	// Accepted, so a count that some replica remembers must not take its place.
	CountDeleted bool `json:"count_deleted,omitempty"`

	// Reason is that of the rejection which taught the lesson. Versions 1 and 2 have none.
	Reason rejection.Reason `json:"reason,omitempty"`
	// Used is when it was learnt or last renewed.
	Used time.Time `json:"used"`
	// Learnt is set only once it has been renewed.
	Learnt time.Time `json:"learnt,omitzero"`

	ref ref // zero until it is stored
}

// A ref finds a lesson within its scope.
type ref struct {
	key     string // of its record
	subject uint64
}

// subject returns a hash of what a lesson is about. A record has one lesson for
// each subject: one accepted count, one plainest form, and one window from each conversation.
func (l Lesson) subject() uint64 {
	l.Reason = ""
	l.Used = time.Time{}
	l.Learnt = time.Time{}
	l.Accepted = min(l.Accepted, 1)
	if l.IsPlainest() {
		l.Plainest = Plainest{Made: []sanitize.Simplification{"any"}}
	}
	l.Overflow = Overflow{Window: min(l.Overflow.Window, 1), Conversation: l.Overflow.Conversation}
	text, _ := json.Marshal(l) // one that has no JSON is never stored
	return xxh3.Hash(text)
}

func (l Lesson) isRenewal() bool { return !l.Learnt.IsZero() }

func (l Lesson) learnt() time.Time { return cmp.Or(l.Learnt, l.Used) }

// FromRemedy returns the lesson of a remedy, and false if that is good for one request only.
func FromRemedy(remedy sanitize.Remedy, reason rejection.Reason) (Lesson, bool) {
	lesson := Lesson{Remedy: remedy, Reason: reason}
	lesson.Conversation = lesson.marks() > 0 || remedy.Guess
	return lesson, remedy.ServerCall == ""
}

// lapses gives the marks that version 1 kept with the scope a conversation's
// lifetime. An accepted count has it too, since it can only prevent a cut.
func (l Lesson) lapses() time.Time {
	if l.Pending || l.Reason == rejection.ProviderError && SwitchesRulesOff(l.Remedy) {
		return l.Used.Add(unsureLifetime)
	}
	if l.Conversation || l.marks() > 0 || l.Accepted > 0 {
		return l.Used.Add(conversationLifetime)
	}
	return l.Used.Add(scopeLifetime)
}

func (l Lesson) lapsed() bool { return !l.CountDeleted && time.Now().After(l.lapses()) }

func (l Lesson) isRemedy() bool {
	aboutWindow := l.Window > 0 || l.Overflow.Window > 0 || l.Accepted > 0 || l.CountDeleted
	aboutProvider := l.NoCompaction || l.RejectsLate || l.StoresNothing || l.ChatOnly
	return !aboutWindow && !aboutProvider && !l.IsPlainest()
}

func (l Lesson) marks() int {
	return len(l.Remedy.IDs) + len(l.Remedy.Blobs) + len(l.Remedy.Calls) + len(l.Remedy.Attachments) + len(l.Remedy.Containers)
}

// SwitchesRulesOff reports whether a remedy takes back repairs that did harm.
func SwitchesRulesOff(r sanitize.Remedy) bool { return len(r.Off) > 0 }
