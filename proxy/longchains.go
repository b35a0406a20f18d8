package proxy

import (
	"cmp"
	"crypto/sha256"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

const maxLongChains = 1 << 16

// longChains notes the responses whose chains are due to be compacted, and from
// when each may be fetched. A process that lacks a note makes it from the next reply's count.
type longChains struct {
	*otter.Cache[chainKey, time.Time]
}

type chainKey [sha256.Size]byte

func chainKeyOf(scope, id string) chainKey { return sha256.Sum256([]byte(scope + "\x00" + id)) }

func newLongChains() longChains {
	return longChains{otter.Must(&otter.Options[chainKey, time.Time]{MaximumSize: maxLongChains})}
}

// noteIfLong has the chain's next turn fetch it, if the reply shows that it is due.
// The parent is noted too: a socket, or a client that stores nothing, names it again.
func (t *turn) noteIfLong(answer *reply.Reply, parent string, fetchFrom time.Time) {
	chains := t.proxy.longChains
	scope := t.scope
	parentKey := chainKeyOf(scope, parent)
	isDue := t.dueTest()
	listener := func(end reply.End) {
		overflowed := end.Rejection != nil && end.Rejection.Reason == rejection.ContextLengthExceeded
		if !overflowed && !isDue(end) {
			return
		}
		chains.Set(parentKey, fetchFrom)
		if end.Response != nil {
			chains.Set(chainKeyOf(scope, end.Response.Get("id").Str()), fetchFrom)
		}
	}
	if t.window.InForce().Known() {
		answer.OnResponse(listener)
	} else {
		answer.OnEnd(listener) // no count can be due, so the response is not gathered
	}
}

// dueTest returns whether a reply's count shows that its history is due to be compacted. It holds nothing of the request.
func (t *turn) dueTest() func(reply.End) bool {
	watch := t.window
	compacts := !t.route.NoCompaction
	start := cmp.Or(t.route.Compaction.Start, compaction.DefaultStart)
	return func(end reply.End) bool {
		inForce := watch.InForce()
		measured := inForce.Known() && !end.RanHostedTool
		return compacts && measured && float64(end.Usage.Input+end.Usage.Output) >= start*float64(inForce.Tokens)
	}
}
