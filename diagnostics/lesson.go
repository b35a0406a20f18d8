package diagnostics

import (
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// A LessonKind says what a lesson is about.
type LessonKind string

// The kinds of lesson.
const (
	LessonParameter     LessonKind = "parameter"      // a parameter is removed or added
	LessonValue         LessonKind = "value"          // a value is removed or clamped
	LessonField         LessonKind = "field"          // a field of items is edited
	LessonTool          LessonKind = "tool"           // a tool, its option or its schema is edited
	LessonQuirk         LessonKind = "quirk"          // rules are switched on
	LessonRulesOff      LessonKind = "rules_off"      // rules are switched off
	LessonPlainestForm  LessonKind = "plainest_form"  // one conversation goes in the plainest form
	LessonLimit         LessonKind = "limit"          // on a request's images or bytes
	LessonIDs           LessonKind = "ids"            // of one conversation's items, calls or containers
	LessonBlobs         LessonKind = "blobs"          // one conversation's encrypted reasoning
	LessonAttachments   LessonKind = "attachments"    // of one conversation
	LessonWindow        LessonKind = "window"         // evidence for the context window
	LessonAcceptedCount LessonKind = "accepted_count" // the largest input that was taken
	LessonNoCompaction  LessonKind = "no_compaction"  // the provider does not compact
	LessonLateRejection LessonKind = "late_rejection" // it rejects streams after they have opened
	LessonStoresNothing LessonKind = "stores_nothing" // it keeps no responses
	LessonChatOnly      LessonKind = "chat_only"      // it lacks /responses, and serves Chat Completions
	LessonOther         LessonKind = other
)

var lessonLabel = labelOf("kind", LessonParameter, LessonValue, LessonField, LessonTool, LessonQuirk, LessonRulesOff, LessonLimit,
	LessonIDs, LessonBlobs, LessonAttachments, LessonWindow, LessonAcceptedCount, LessonNoCompaction, LessonLateRejection,
	LessonStoresNothing, LessonPlainestForm, LessonChatOnly, LessonOther)

// A Lesson describes something that a provider's answer has taught the proxy.
// It holds no conversation text, item id, credential or key that a client invented.
type Lesson struct {
	ID       string     `json:"id"`
	Upstream string     `json:"upstream"`
	Model    string     `json:"model"`
	Kind     LessonKind `json:"kind"`
	// Effect says what the lesson does, in one sentence.
	Effect string `json:"effect"`
	// Reason is that of the rejection which taught it, if that is known.
	Reason rejection.Reason `json:"reason,omitempty"`
	Tenant string           `json:"tenant"`
	// Conversation: it covers one conversation, and not all of its tenant's.
	Conversation bool `json:"conversation"`

	Learnt time.Time `json:"learnt_at"`
	Lapses time.Time `json:"lapses_at"`
	// LastApplied is zero until this process applies the lesson to a later turn.
	LastApplied time.Time `json:"last_applied_at,omitzero"`
}

// Learnt counts a new lesson.
func (u *Upstream) Learnt(kind LessonKind, requestID string) {
	incWithExemplar(u.lessons.at(string(kind)), requestID, "")
}
