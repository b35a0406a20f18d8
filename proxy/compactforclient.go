package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A clientCompaction is a turn that asks for a compaction, and the way to the provider.
type clientCompaction struct {
	turn
	next handler
}

// compactForClient serves /responses/compact or a final compaction_trigger:
// through the provider if it has the protocol, and else with a sealed item of ours.
func compactForClient(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if t.kind != diagnostics.KindCompact || !t.may.compact {
		return next(ctx, t)
	}
	c := clientCompaction{t, next}
	if err := c.whyNotLocally(); err != nil {
		if c.providerSupport() == responses.Unsupported {
			return nil, err
		}
		return next(ctx, t)
	}
	if t.atCompactEndpoint() || !t.request.Get("stream").IsTrue() {
		return c.eitherWay(ctx)
	}
	if c.providerSupport() != responses.Supported {
		return reply.StreamCompaction(ctx, t.model, t.detached(c.eitherWay))
	}
	// The provider's own stream keeps the client waiting.
	if answer, served, err := c.askProvider(ctx); served {
		return answer, err
	}
	return reply.StreamCompaction(ctx, t.model, t.detached(c.locally))
}

func (t *turn) atCompactEndpoint() bool { return t.options.Purpose == sanitize.Auxiliary }

// providerSupport returns what is known of the provider's own form of the request's protocol.
func (c clientCompaction) providerSupport() responses.Support {
	switch {
	case c.session.Lessons().NoCompaction():
		return responses.Unsupported
	case c.atCompactEndpoint():
		return c.route.Profile.Compact
	}
	return c.route.Profile.Trigger
}

// whyNotLocally returns why we cannot answer in the provider's place, or nil.
func (c clientCompaction) whyNotLocally() error {
	switch {
	case c.compaction == nil:
		return apierror.HistoryOnServer
	case c.proxy.sealer == nil:
		return apierror.NoSealingKey
	case c.model == "":
		return apierror.CompactionWithoutModel
	}
	return nil
}

func (c clientCompaction) eitherWay(ctx context.Context) (*reply.Reply, error) {
	if answer, served, err := c.askProvider(ctx); served {
		return answer, err
	}
	return c.locally(ctx)
}

// askProvider reports with served that its result is the client's. Otherwise the request is left for us to answer.
func (c clientCompaction) askProvider(ctx context.Context) (answer *reply.Reply, served bool, err error) {
	switch c.providerSupport() {
	case responses.Unsupported:
		return nil, false, nil
	case responses.Supported:
		c.fallback = heal.FallBackIfUnable
	default:
		c.fallback = heal.FallBackOnAnyFault
	}
	answer, err = c.next(ctx, c.turn)
	if err != nil {
		return nil, true, err
	}
	// A provider that ignores a trigger answers it as a turn.
	accepted := answer.Rejection == nil && answer.Status == http.StatusOK
	checked := c.fallback == heal.FallBackOnAnyFault || !c.route.Profile.Has(responses.CompleteReplies)
	if accepted && checked && answer.Form == reply.Stream {
		c.watchForIgnoredTrigger(answer)
	}
	ignored := accepted && checked && answer.Form == reply.Whole && !answer.HasCompacted(c.request)
	return answer, !ignored && !c.session.LeftToUs(), nil
}

// watchForIgnoredTrigger has the client's next try answered by us, if this one gets no compaction item.
func (c clientCompaction) watchForIgnoredTrigger(answer *reply.Reply) {
	caller := c.caller
	answer.OnResponse(func(end reply.End) {
		if end.Response != nil && reply.CompactionItemOf(end.Response.Get("output")) == "" {
			caller.learn(lessons.Update{Learn: lessons.Set{{NoCompaction: true}}})
		}
	})
}

func (c clientCompaction) locally(ctx context.Context) (*reply.Reply, error) {
	short, usage, err := c.compaction.Compact(ctx)
	if refused, ok := errors.AsType[*summaryRefused](err); ok {
		return refused.answer, nil
	}
	if err != nil {
		return nil, compactionFault(err)
	}
	c.learn(c.session.AnsweredInstead())
	c.record.settle(true, c.compaction.Result())
	sealed := c.proxy.sealer.Seal(short, c.request.Items())
	if !c.atCompactEndpoint() {
		return reply.Compaction(c.model, sealed, usage), nil
	}
	var output []string
	for _, it := range short {
		if it.IsUser() {
			output = append(output, asOutput(it))
		}
	}
	return reply.CompactedHistory(append(output, sealed), usage), nil
}

// asOutput spells a user's message as a provider returns it, which typed clients insist on.
func asOutput(message *responses.Item) string {
	output := responses.Edit(message.Value).Str("type", responses.Message).Str("status", "completed")
	if content := message.Get("content"); content.IsString() {
		output.Raw("content", responses.Array(responses.NewObject().Str("type", "input_text").Raw("text", content.Raw()).String()))
	}
	if message.ID == "" {
		output.Str("id", "msg_"+rand.Text())
	}
	return output.String()
}
