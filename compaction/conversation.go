package compaction

import (
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/responses"
)

const (
	maxConversations = 1 << 16
	prefixesSearched = 16 // of a history's longest, for the record of an earlier request
	// What a rejection has shown of a conversation lapses after this long.
	rejectionLife = time.Hour
)

// A conversation is what this process has seen of one history and its
// continuations, with one model. Each request leaves a copy under its own key
// for the next to find, so no other conversation can read or change it. Another
// replica finds the same out again, at the cost of one rejected send at most.
type conversation struct {
	length    int  // items in the request that left this record
	continues bool // a request has repeated an earlier one, and gone on

	checkpoint      string // the key of the one in the last accepted request, or ""
	checkpointSince int    // items in the history when that one came into use
	slowestTurn     time.Duration

	window window.Conversation

	rejected   form // of checkpoints that the provider does not take
	rejectedAt time.Time
}

// forgetOld returns the conversation without what has lapsed.
func (c conversation) forgetOld() conversation {
	c.window = c.window.Current()
	if c.rejected != 0 && time.Since(c.rejectedAt) > rejectionLife {
		c.rejected = 0
	}
	return c
}

// Some clients end each request with a reminder that the next one replaces or
// leaves out. So a record is also kept under the request less its last step.
const (
	wholeMark   = "="
	shorterMark = "~"
)

// conversationKeys returns where the record of this request goes. The second may be "".
func (t *Turn) conversationKeys() [2]string {
	prefixes := t.history.prefixes
	if len(prefixes) == 0 {
		return [2]string{}
	}
	whole := t.conversationKey(prefixes[len(prefixes)-1], wholeMark)
	if len(prefixes) == 1 {
		return [2]string{whole}
	}
	return [2]string{whole, t.conversationKey(prefixes[len(prefixes)-2], shorterMark)}
}

// conversationKey names a record. Many conversations open with the same words, so
// until the model's first item the size of the instructions and tools tells them apart.
func (t *Turn) conversationKey(p prefix, mark string) string {
	if slices.ContainsFunc(t.history.items[:p.length], (*responses.Item).ByModel) {
		return p.key + mark + t.model
	}
	return p.key + strconv.Itoa(int(t.fixedTokens)) + mark + t.model
}

// findConversation returns the record of the latest request that this one repeats.
func (t *Turn) findConversation() conversation {
	h := &t.history
	continues := false
	for at := len(h.prefixes) - 1; at >= max(len(h.prefixes)-prefixesSearched, 0); at-- {
		p := h.prefixes[at]
		if c, ok := t.engine.conversations.GetIfPresent(t.conversationKey(p, wholeMark)); ok {
			c.continues = c.continues || continues || h.modelItemAt(p.length)
			return c.forgetOld()
		}
		c, ok := t.engine.conversations.GetIfPresent(t.conversationKey(p, shorterMark))
		if ok && c.length == p.length+1 && h.modelItemAt(p.length) { // its last item was left out
			c.continues = true
			return c.forgetOld()
		}
		// Its last step was replaced. Two conversations with one opening look the
		// same, so nothing else is taken from this record.
		continues = continues || ok && h.modelItemAt(c.length)
	}
	return conversation{continues: continues}
}

// Continues reports whether the history repeats an earlier request and goes on
// from it. Some clients slide a window over their history, clear old outputs, or
// put the time in their first message. A summary for them would never be used,
// so call [Turn.Advance] only for a history that continues.
func (t *Turn) Continues() bool { return t.conversation.continues }

// Conversation returns a name that all requests of one conversation share. It is
// a hash of the scope and of the items before the model's first.
func (t *Turn) Conversation() string {
	h := &t.history
	for _, p := range h.prefixes {
		if p.length == len(h.items) || h.modelItemAt(p.length) {
			return hex.EncodeToString([]byte(p.key[:8]))
		}
	}
	return ""
}
