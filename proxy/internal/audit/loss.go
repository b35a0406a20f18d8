package audit

import (
	"fmt"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A Kind is a kind of thing that a send can lose. It is fit for a metric's label.
type Kind string

// The kinds.
const (
	History          Kind = "history" // that the request names, and the server would not read
	Instructions     Kind = "instructions"
	Message          Kind = "message" // a task, or a system or developer message
	EncryptedMessage Kind = "encrypted_message"
	Image            Kind = "image"
	Output           Kind = "output" // of the newest step
	Call             Kind = "call"   // of the newest step
	Tool             Kind = "tool"
	RequiredTool     Kind = "required_tool"
	Setting          Kind = "setting"
)

// A Loss is one thing that the model would miss. It holds no text of the conversation.
type Loss struct {
	Kind Kind
	Name string // of a tool or a setting; for RequiredTool, all that are missing
	Item int    // for a message, an output or a call: its index in the client's input, or -1
}

const maxNameLength = 100

func lossOf(kind Kind, it *responses.Item) *Loss { return &Loss{Kind: kind, Item: it.Origin} }

// String returns a phrase such as "the tool apply_patch".
func (l Loss) String() string {
	noun := "the " + strings.ReplaceAll(string(l.Kind), "_", " ")
	switch l.Kind {
	case History, Instructions:
		return noun
	case Tool, RequiredTool, Setting:
		return noun + " " + responses.Head(l.Name, maxNameLength)
	}
	if l.Item < 0 {
		return noun + " of an earlier turn"
	}
	return fmt.Sprintf("%s at input[%d]", noun, l.Item)
}
