package proxy

import (
	"context"
	"runtime/debug"
	"slices"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// turnChain is the way of every client's turn. Each stage is in a file of its name.
func turnChain() handler {
	return chain(
		recordReply,      // notes how the turn ends, for the headers, the log and the metrics
		chooseAPI,        // goes on for Chat Completions if the upstream lacks /responses
		nameConversation, // finds the id of the conversation, for the same
		watchWindow,      // begins what the turn knows of the context window
		keepResponses,    // expands the responses and items that a request names, and keeps its own
		fetchChain,       // fetches a long history that only the provider holds
		restore,          // opens our sealed items
		classify,         // tells a turn from a summary or a compaction request
		admit,            // refuses a request of which no form could pass the audit
		warmUp,           // answers a socket's generate:false
		waitOutOverload,  // tries again while the provider is too busy
		loadLessons,      // begins the session with what earlier turns have taught
		loadCheckpoint,   // finds the stored short form of the history
		awaitShortForm,   // lets a fetched history go on only if it has one
		dryRun,           // shows what would be sent, if the client asks
		limitGrowth,      // makes a client compact before its body is too large
		compactForClient, // answers a compaction request if the provider cannot
		holdIfNearWindow, // keeps the client waiting while a reply is held for its count
		checkReply,       // holds the reply against the request
		repairReply,      // completes the reply, and gives translated calls back
	)(sendLoop) // compacts, repairs, sends and heals
}

// summaryChain is the way of a summary request of ours.
func summaryChain() handler { return chain(recordReply, chooseAPI, loadLessons, checkReply)(sendLoop) }

// A handler answers a turn. A provider's rejection is a reply; an error is ours.
type handler func(context.Context, turn) (*reply.Reply, error)

// A stage may answer a turn itself, or pass a changed copy to next and edit its reply.
type stage func(ctx context.Context, t turn, next handler) (*reply.Reply, error)

func chain(stages ...stage) func(last handler) handler {
	return func(h handler) handler {
		for _, s := range slices.Backward(stages) {
			next := h
			h = func(ctx context.Context, t turn) (*reply.Reply, error) { return s(ctx, t, next) }
		}
		return h
	}
}

// A turn is one request on its way through the chain. It is valid until the
// chain returns, so a reply's listeners must not keep it.
type turn struct {
	// From the front door.
	*caller
	inbound
	record  *record // only ever written
	kind    diagnostics.Kind
	request *responses.Request

	window     *window.Watch    // from watchWindow; nil for a request of ours
	origin     origin           // from keepResponses and restore
	options    sanitize.Options // from classify
	session    *heal.Session    // from loadLessons
	compaction *compaction.Turn // from loadCheckpoint; nil where checkpoints do not apply
	fallback   heal.Fallback    // from compactForClient
}

// An origin says where a request's history has come from, beyond the client's body.
type origin struct {
	expanded bool // from kept responses
	fetched  bool // from the provider
	unsealed bool // from our sealed items
	unproven bool // only the reply's count can show that the provider has the parent
	ownIDs   bool // the response and its items get ids of ours
	// firstTry is set while a provider is asked to continue a history that we could send it whole.
	firstTry  *firstTry
	sendsUsed int           // by that try
	api       *apiTry       // nil unless the turn may fall back to Chat Completions
	keptAlive bool          // an earlier stage keeps the stream alive
	overload  *overloadWait // nil if none is waited out
	held      *heldChain    // nil unless the provider's chain may be fetched
}

// triesAgain reports whether an earlier stage will take the turn through the later ones again.
func (o origin) triesAgain() bool {
	lacksHistory := o.firstTry != nil && o.firstTry.lacksHistory
	lacksResponses := o.api != nil && o.api.lacksResponses
	return lacksHistory || lacksResponses || o.held.triesAgain() || o.overload != nil && o.overload.retries
}

// detached returns work that may outlast the chain, and so keeps the request's memory for it. It must be run.
func (t *turn) detached(work reply.Work) reply.Work {
	memory := t.memory
	log := t.proxy.log
	memory.Hold()
	return func(ctx context.Context) (answer *reply.Reply, err error) {
		defer memory.Release()
		defer func() {
			if recover() != nil {
				log.Error("panic", "stack", string(debug.Stack()))
				err = apierror.InternalError
			}
		}()
		return work(ctx)
	}
}
