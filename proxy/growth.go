package proxy

import (
	"github.com/tidwall/sjson"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

var errCompactNow = relay.BadRequest(overflowCode, "The history is close to the largest body that is accepted, and so "+overflowWords+". Compact it.")

// limitGrowth tells a client to compact before its body reaches the limit,
// where a 413 would end the conversation. Clients go by the usage that they are
// told, so one that we compact for sees no need, and its body grows.
//
// Most compact when they meet an overflow. Codex then stops for good, and goes
// by usage alone; it is told sooner, so that its compaction request still fits.
func (x *exchange) limitGrowth(n *negotiation) error {
	switch size := n.request.Size(); {
	case size <= x.maxBody/10*8 || n.kind != diagnostics.KindTurn || n.compacted().Method == "":
	case sanitize.FromCodex(n.request, x.call.Header) && n.request.Get("stream").IsTrue():
		n.count(repairAskToCompact, diagnostics.Applied)
		n.overstate = true
	case size > x.maxBody/10*9:
		n.count(repairAskToCompact, diagnostics.Applied)
		return errCompactNow
	}
	return nil
}

// overstated returns response.completed with a total that is over any window.
// The input and output counts stay true.
func overstated(event responses.Event) []byte {
	data, err := sjson.Set(string(event.Data), "response.usage.total_tokens", 100_000_000)
	if err != nil || responses.ReadUsage(event.Data).Input == 0 {
		return event.Raw
	}
	return withData(event, data)
}
