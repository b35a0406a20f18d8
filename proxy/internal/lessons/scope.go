package lessons

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// A Scope names whose lessons are meant.
type Scope struct {
	// Name is one tenant's use of one upstream, model and route.
	Name string
	// Conversation is from [ConversationOf].
	Conversation Conversation
	Owner        Owner
}

// An Owner is what a list says of a scope.
type Owner struct {
	Upstream, Model string
	Tenant          string // shown as its keyed hash
}

// A Conversation holds the keys of a conversation's own record: a hash of its
// first item, and one of that with the model's first item, if it has one yet.
type Conversation [2]string

// ConversationOf returns the keys that all requests of a conversation share.
func ConversationOf(request *responses.Request) Conversation {
	var c Conversation
	var hasher responses.Hasher
	for _, it := range request.Items() {
		isSetup := it.IsInstruction() || it.Type == responses.AdditionalTools
		awaitsModel := c[0] != "" && !it.ByModel()
		if isSetup || awaitsModel {
			continue
		}
		digest := hasher.Item(it)
		if c[0] != "" {
			c[1] = c[0] + string(digest[:])
			break
		}
		c[0] = "c" + string(digest[:])
	}
	return c
}

func (c Conversation) keys() []string {
	return slices.DeleteFunc(c[:], func(key string) bool { return key == "" })
}
