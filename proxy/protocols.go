package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// keepaliveEvery is well inside the idle timeouts of clients and load balancers.
const keepaliveEvery = 5 * time.Second

// A compacted is how a client's compaction request ended: one of an error, a
// provider's answer to relay, or an item to deliver.
type compacted struct {
	err    error
	answer *answer
	item   string
	users  []string // the user's messages that the item holds
	usage  responses.Usage
}

// compact serves /responses/compact or a final compaction_trigger: through the
// provider if it has the protocol, and else with a sealed item of ours.
func (x *exchange) compact(n *negotiation) error {
	if !n.request.Get("stream").IsTrue() || n.options.Purpose == sanitize.Auxiliary {
		return x.deliver(n, n.compact(x.call.Context(), true))
	}
	if n.nativeCompaction() || n.cannotSeal() != nil {
		if a, err := n.tryProvider(x.call.Context()); a != nil || err != nil {
			return x.deliver(n, compacted{answer: a, err: err})
		}
	}
	return x.compactWhileStreaming(n)
}

// support returns what is known of the provider's own form of the request's protocol.
func (n *negotiation) support() responses.Support {
	switch {
	case n.lessons.NoCompaction():
		return responses.Unsupported
	case n.options.Purpose != sanitize.Auxiliary:
		return n.route.Profile.Trigger
	}
	return n.route.Profile.Compact
}

func (n *negotiation) nativeCompaction() bool { return n.support() == responses.Supported }

// cannotSeal returns why we cannot answer in the provider's place, or nil.
func (n *negotiation) cannotSeal() error {
	switch {
	case n.turn == nil:
		return relay.BadRequest("history_on_server", "This provider cannot compact, and turnmend cannot see a history that is behind "+
			"`previous_response_id` or `conversation`. Send the history in `input`.")
	case n.proxy.sealer == nil:
		return relay.BadRequest("no_sealing_key", "This provider cannot compact, and turnmend has no lasting key to seal an item with. "+
			"Set TURNMEND_KEYS, or use a store in a directory.")
	case n.model == "":
		return relay.BadRequest("missing_required_parameter", "A compaction request needs `model`.")
	}
	return nil
}

func (n *negotiation) compact(ctx context.Context, providerFirst bool) compacted {
	if providerFirst {
		if a, err := n.tryProvider(ctx); a != nil || err != nil {
			return compacted{answer: a, err: err}
		}
	}
	if err := n.cannotSeal(); err != nil {
		return compacted{err: err}
	}
	n.sent, n.findings = nil, nil
	short, usage, err := n.turn.Compact(ctx)
	if refusal := n.summarizer.refusal.Load(); err != nil && refusal != nil {
		return compacted{answer: refusal}
	}
	if err != nil {
		return compacted{err: compactionFault(err)}
	}
	if n.lacksProtocol {
		n.proxy.lessons.Learn(n.lessonScope(), heal.Lessons{{NoCompaction: true}}, false)
	}
	n.accepted, n.compaction = true, n.turn.Result()
	result := compacted{item: n.proxy.sealer.Seal(short, n.request.Items()), usage: usage}
	for _, it := range short {
		if it.IsUser() {
			result.users = append(result.users, asOutput(it))
		}
	}
	return result
}

// asOutput spells a user's message as a provider returns it, which typed clients insist on.
func asOutput(message *responses.Item) string {
	if content := message.Get("content"); content.IsString() {
		message = message.With("content", `[{"type":"input_text","text":`+content.Raw()+`}]`)
	}
	return responses.Set(message.Raw(), "type", `"message"`)
}

// tryProvider returns no answer and no error when the request is left for us to answer.
func (n *negotiation) tryProvider(ctx context.Context) (*answer, error) {
	if n.support() == responses.Unsupported {
		return nil, nil
	}
	if n.cannotSeal() != nil {
		return n.negotiate(ctx)
	}
	// A provider that ignores a trigger answers it as a turn, which shows only at the end.
	n.whole = !n.nativeCompaction()
	n.answerable = func(a *answer) bool {
		n.lacksProtocol = lacksProtocol(*a.rejection, n.sent)
		return n.lacksProtocol || a.overflows() || !n.nativeCompaction() && (heal.Invalid(*a.rejection) || a.StatusCode == http.StatusInternalServerError)
	}
	a, err := n.negotiate(ctx)
	switch {
	case err != nil:
		return nil, err
	case a.rejection != nil && !n.answerable(a), a.rejection == nil && (!n.whole || a.StatusCode != http.StatusOK || theirItem(a) != ""):
		return a, nil
	}
	n.lacksProtocol = n.lacksProtocol || a.rejection == nil
	a.close()
	return nil, nil
}

// lacksProtocol reports whether a rejection is of the route or the trigger, and not of the history.
func lacksProtocol(r diagnostics.Rejection, sent *responses.Request) bool {
	if blamed := heal.Blamed(r, sent); blamed != nil {
		return blamed.Type == responses.CompactionTrigger
	}
	return noSuchRoute(r) || r.Reason == diagnostics.UnsupportedItemType && sent.EndsInTrigger()
}

// noSuchRoute reports whether a rejection says no more than that the path is not served.
func noSuchRoute(r diagnostics.Rejection) bool {
	return (r.Reason == diagnostics.Unknown || r.Reason == diagnostics.ProviderError || r.Reason == diagnostics.UnsupportedParameter) &&
		(r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented)
}

// theirItem returns the compaction item of a whole reply that has exactly one.
func theirItem(a *answer) string {
	reply, _ := responses.ParseValue(string(a.body)) // what is not JSON has none
	var found []string
	for item := range reply.Get("output").All() {
		if strings.HasPrefix(item.Get("type").Str(), responses.Compaction) {
			found = append(found, item.Raw())
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func (x *exchange) newEventMaker() *responses.EventMaker {
	return &responses.EventMaker{ID: "resp_turnmend" + rand.Text(), Model: x.model, CreatedAt: time.Now().Unix()}
}

// deliver answers with a result that is ready.
func (x *exchange) deliver(n *negotiation, result compacted) error {
	x.report(n)
	if result.answer != nil {
		x.relay(result.answer, sequel{})
		return nil
	}
	if result.err != nil {
		return result.err
	}
	maker := x.newEventMaker()
	body := maker.Completed(result.item, result.usage)
	if n.options.Purpose == sanitize.Auxiliary {
		body = `{"id":"` + maker.ID + `","object":"response.compaction","created_at":` + strconv.FormatInt(maker.CreatedAt, 10) +
			`,"output":` + responses.Array(append(result.users, result.item)...) + `,"usage":` + result.usage.JSON() + `}`
	}
	x.record.ended(http.StatusOK)
	x.call.Respond(http.StatusOK, http.Header{"Content-Type": {"application/json"}}, []byte(body))
	return nil
}

// compactWhileStreaming keeps the client alive while the summary is written.
// A failure that comes quickly still gets its own HTTP status.
func (x *exchange) compactWhileStreaming(n *negotiation) error {
	ctx, cancel := context.WithCancel(x.call.Context())
	result, done := compacted{err: errors.New("the compaction failed")}, make(chan struct{})
	n.body.Hold()
	x.call.Go(func() {
		defer close(done)
		defer n.body.Release()
		result = n.compact(ctx, n.sends == 0)
		if a := result.answer; a != nil && a.rejection == nil && a.StatusCode == http.StatusOK {
			result = compacted{item: theirItem(a), usage: a.usage}
		}
	})
	x.call.Defer(func() {
		cancel()
		<-done
	})
	select {
	case <-done:
		if result.item == "" {
			return x.deliver(n, result)
		}
		x.report(n)
	case <-time.After(holdFor):
	}
	x.call.Stream(http.StatusOK, http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}, func(w io.Writer) error {
		maker := x.newEventMaker()
		_, err := io.WriteString(w, maker.Opening())
		for waiting := true; waiting && err == nil; {
			select {
			case <-done:
				waiting = false
			case <-time.After(keepaliveEvery):
				_, err = io.WriteString(w, maker.Keepalive())
			}
		}
		if err != nil {
			return err
		}
		x.record.account = n.account
		_, err = io.WriteString(w, x.lastEvents(maker, result))
		return err
	})
	return nil
}

func (x *exchange) lastEvents(maker *responses.EventMaker, result compacted) string {
	switch {
	case result.item != "":
		x.record.ended(http.StatusOK)
		return maker.Completion(result.item, result.usage)
	case result.answer != nil && result.answer.rejection != nil:
		x.record.answered(result.answer)
		return maker.Failure(wireError(*result.answer.rejection))
	}
	x.record.failed(result.err)
	return maker.Failure(faultOf(result.err).Wire())
}
