package proxy

import (
	"context"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// skipped says what a client has asked us to leave out of one turn.
type skipped struct {
	compaction, repairs bool
}

// skip reads X-Turnmend-Skip. A value that we do not know is refused, since the
// client would take it that its request was left alone.
func skip(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	for _, value := range t.clientHeader["X-Turnmend-Skip"] {
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			word = strings.TrimSpace(word)
			if word != "" && word != "compaction" && word != "repairs" && word != "all" && !t.route.Report {
				return nil, apierror.InvalidSkip
			}
			t.skip.compaction = t.skip.compaction || word == "compaction" || word == "all"
			t.skip.repairs = t.skip.repairs || word == "repairs" || word == "all"
		}
	}
	return next(ctx, t)
}
