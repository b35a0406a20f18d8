package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"runtime/debug"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// errProviderCannotCompact leaves a compaction request for us to answer.
var errProviderCannotCompact = errors.New("the provider cannot compact this history")

// compactForClient serves /responses/compact or a final compaction_trigger:
// through the provider if it has the protocol, and else with a sealed item of ours.
func compactForClient(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if t.kind != diagnostics.KindCompact || !t.mayCompact() {
		return next(ctx, t)
	}
	if err := t.whyNotLocally(); err != nil {
		if t.providerSupport() == responses.Unsupported {
			return nil, err
		}
		return next(ctx, t)
	}
	if t.atCompactEndpoint() || !t.request.Get("stream").IsTrue() {
		return compactEitherWay(ctx, t, next)
	}
	if t.providerSupport() != responses.Supported {
		return streamCompaction(ctx, t, func(ctx context.Context) (*reply.Reply, error) { return compactEitherWay(ctx, t, next) })
	}
	// The provider's own stream keeps the client waiting.
	answer, err := askProvider(ctx, t, next)
	if !errors.Is(err, errProviderCannotCompact) {
		return answer, err
	}
	return streamCompaction(ctx, t, t.compactLocally)
}

func (t *turn) atCompactEndpoint() bool { return t.options.Purpose == sanitize.Auxiliary }

// providerSupport returns what is known of the provider's own form of the request's protocol.
func (t *turn) providerSupport() responses.Support {
	switch {
	case t.session.Lessons().NoCompaction():
		return responses.Unsupported
	case t.atCompactEndpoint():
		return t.route.Profile.Compact
	}
	return t.route.Profile.Trigger
}

// whyNotLocally returns why we cannot answer in the provider's place, or nil.
func (t *turn) whyNotLocally() error {
	switch {
	case t.compaction == nil:
		return apierror.HistoryOnServer
	case t.proxy.sealer == nil:
		return apierror.NoSealingKey
	case t.model == "":
		return apierror.CompactionWithoutModel
	}
	return nil
}

func compactEitherWay(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	answer, err := askProvider(ctx, t, next)
	if errors.Is(err, errProviderCannotCompact) {
		return t.compactLocally(ctx)
	}
	return answer, err
}

func askProvider(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	support := t.providerSupport()
	if support == responses.Unsupported {
		return nil, errProviderCannotCompact
	}
	if support == responses.Supported {
		t.fallback = heal.FallBackIfUnable
		return next(ctx, t)
	}
	t.fallback = heal.FallBackOnAnyFault
	answer, err := next(ctx, t)
	if err != nil {
		return nil, err
	}
	// A provider that ignores a trigger answers it as a turn.
	if answer.Rejection == nil && answer.Status == http.StatusOK && answer.CompactionItem() == "" {
		return nil, errProviderCannotCompact
	}
	return answer, nil
}

func (t *turn) compactLocally(ctx context.Context) (*reply.Reply, error) {
	short, usage, err := t.compaction.Compact(ctx)
	if refused, ok := errors.AsType[*summaryRefused](err); ok {
		return refused.answer, nil
	}
	if err != nil {
		return nil, compactionFault(err)
	}
	t.learn(t.session.AnsweredInstead())
	t.record.settle(true, t.compaction.Result())
	sealed := t.proxy.sealer.Seal(short, t.request.Items())
	if !t.atCompactEndpoint() {
		return reply.Compaction(t.model, sealed, usage), nil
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
	if content := message.Get("content"); content.IsString() {
		message = message.With("content", `[{"type":"input_text","text":`+content.Raw()+`}]`)
	}
	if message.ID == "" {
		message = message.With("id", `"msg_`+rand.Text()+`"`)
	}
	message = message.With("status", `"completed"`)
	return responses.Set(message.Raw(), "type", `"message"`)
}

// streamCompaction runs work that may outlast the chain, and so keeps the request's memory for it.
func streamCompaction(ctx context.Context, t turn, work func(context.Context) (*reply.Reply, error)) (*reply.Reply, error) {
	t.memory.Hold()
	return reply.StreamCompaction(ctx, t.model, func(ctx context.Context) (answer *reply.Reply, err error) {
		defer t.memory.Release()
		defer func() {
			if recover() != nil {
				t.proxy.log.Error("panic", "stack", string(debug.Stack()))
				err = errors.New("the compaction failed")
			}
		}()
		return work(ctx)
	})
}
