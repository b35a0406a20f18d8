package proxy

import (
	"sync"

	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// lastCounts holds each upstream's newest count of input tokens, through reloads. Some
// gateways report a constant, which must not pass for proof that a parent was read.
type lastCounts struct {
	byUpstream sync.Map // from a route's scope to a sizedCount
}

type sizedCount struct{ tokens, requestSize int }

// follow notes the count of the reply to a request of a size.
func (l *lastCounts) follow(upstream string, answer *reply.Reply, requestSize int) {
	answer.OnEnd(func(end reply.End) {
		if end.Usage.Input > 0 {
			l.byUpstream.Store(upstream, sizedCount{end.Usage.Input, requestSize})
		}
	})
}

// isConstant reports whether a request of another size got the same count.
func (l *lastCounts) isConstant(upstream string, count sizedCount) bool {
	stored, _ := l.byUpstream.Load(upstream)
	last, _ := stored.(sizedCount)
	return last.tokens == count.tokens && last.requestSize != count.requestSize
}
