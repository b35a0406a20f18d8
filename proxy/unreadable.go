package proxy

import (
	"regexp"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

// sealedContent finds one of our sealed items in a body that has no index. In
// a conversation's text, the quotes would be escaped.
var sealedContent = regexp.MustCompile(`"encrypted_content"\s*:\s*"turnmend\.`)

// answerInReportMode keeps the body as it was sent until it proves readable.
// One that enforce mode would refuse goes to the provider as it came, unless it
// shows a sealed item: a provider might ignore that, and answer without its history.
func (p *Proxy) answerInReportMode(call *transport.Call, a arrival, maxBody int) (*reply.Reply, error) {
	sent, fault := call.ReadAsSent(&p.budget, maxBody)
	defer sent.Release()
	if fault != nil && (!transport.OverLimit(fault) || showsSealedItem(sent.String())) {
		return nil, fault
	}
	if fault != nil {
		call.Screen(refuseSealedItem(sent.String(), fault))
		return passUnreadable(call, a, sent)
	}
	body, fault := call.Decode(sent, maxBody)
	if fault != nil {
		return passUnreadable(call, a, sent)
	}
	defer body.Release()
	a.record.bodyRead()
	request, err := p.parse(body, ownerOf(a.route, a.target, call.Header))
	if err != nil && showsSealedItem(body.String()) {
		return nil, err
	}
	if err != nil {
		return passUnreadable(call, a, sent)
	}
	return p.runTurn(call.Context(), a, request, inbound{clientHeader: call.Header, memory: body, maxBody: maxBody}, call.JSONHeader())
}

func passUnreadable(call *transport.Call, a arrival, start *transport.Body) (*reply.Reply, error) {
	a.record.repaired(repairRefuseUnreadable, diagnostics.Reported, 1)
	return passOn(call, a, start)
}

func showsSealedItem(text string) bool { return sealedContent.MatchString(text) }

// refuseSealedItem returns a check for each further piece of a body, given its start.
func refuseSealedItem(start string, fault *apierror.Error) func([]byte) error {
	const overlap = 128 // a match may span two pieces
	tail := []byte(start[max(len(start)-overlap, 0):])
	return func(piece []byte) error {
		text := slices.Concat(tail, piece)
		if sealedContent.Match(text) {
			return fault
		}
		tail = text[max(len(text)-overlap, 0):]
		return nil
	}
}
