package proxy

import (
	"context"
	"net/http"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// repairReply fills in what a server has left out of its reply, stops half a
// call, and gives the calls of translated tools back in the client's form.
func repairReply(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	answer, err := next(ctx, t)
	if err != nil {
		return nil, err
	}
	mayEdit := t.may.repair || answer.FromChat
	if answer.Status != http.StatusOK || !mayEdit || t.atCompactEndpoint() {
		return answer, nil
	}
	// A background stream is resumed by its sequence numbers, so it must keep the provider's.
	resumable := answer.Resumable && answer.Form == reply.Stream
	complete := resumable || t.route.Profile.Has(responses.CompleteReplies) && !answer.FromChat
	translated := t.session.Next().Translated()
	if complete && !translated && !t.origin.ownIDs {
		return answer, nil
	}
	repairs := t.record.repairsOfReply()
	completions := repairs
	if answer.FromChat {
		completions = reply.Repairs{} // what our own translation leaves out is no fault of the provider's
	}
	completer := reply.NewCompleter(t.request, completions)
	completer.OwnIDs = t.origin.ownIDs
	answer.Edit(completer)
	answer.Edit(&reply.CutCallGuard{Repairs: repairs})
	if translated || !complete {
		t.repairCalls(answer, repairs)
	}
	answer.Edit(&reply.Numbering{Repairs: repairs})
	return answer, nil
}

// repairCalls adds the editors that make calls fit the tools which the client offered.
func (t turn) repairCalls(answer *reply.Reply, repairs reply.Repairs) {
	sent := t.session.Next()
	if integers := toolmap.IntegersOf(sent.Request); len(integers) > 0 {
		answer.Edit(&reply.IntegerArguments{Integers: integers, Repairs: repairs})
	}
	if sent.Translated() {
		answer.Edit(&reply.ToolCalls{Map: toolmap.NewMap(t.session.Base()), Repairs: repairs})
	} else if others := toolmap.OtherKinds(sent.Request); others != nil {
		answer.Edit(&reply.ToolCalls{Map: others, Repairs: repairs, OnFirst: t.learnOnlyFunctions})
	}
}

// learnOnlyFunctions has tools translated from now on: the server took one of another kind, and called it as a function.
func (c *caller) learnOnlyFunctions() {
	lesson, _ := lessons.FromRemedy(sanitize.Remedy{Quirks: []responses.Quirk{responses.OnlyFunctionTools}}, "")
	c.learn(lessons.Update{Learn: lessons.Set{lesson}})
}
