package reply_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

func TestAClientIsKeptWaitingOnlyForSlowWork(t *testing.T) {
	const comment = ": waiting\n\n"
	const keepalive = "event: keepalive\ndata: {\"type\":\"keepalive\"}\n\n"
	for _, c := range []struct {
		takes      time.Duration
		withEvents bool
		before     string
	}{{9 * time.Second, false, ""}, {17 * time.Second, false, comment + comment}, {12 * time.Second, true, keepalive}} {
		synctest.Test(t, func(t *testing.T) {
			r, err := reply.Later(t.Context(), "m", c.withEvents, func(context.Context) (*reply.Reply, error) {
				time.Sleep(c.takes)
				return readStream(t, strings.NewReader(wholeStream)), nil
			})
			equal(t, "error", err, nil)
			text, ends, err := deliver(r)
			equal(t, "error", err, nil)
			equal(t, "stream", text, c.before+wholeStream)
			equal(t, "items", len(gjson.Get(ends[0].Response.String(), "output").Array()), 2)
		})
	}
}

func TestSlowWorkThatFailsEndsItsStreamWithTheError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := reply.Later(t.Context(), "m", false, func(context.Context) (*reply.Reply, error) {
			time.Sleep(time.Minute)
			return nil, apierror.UpstreamDropped
		})
		text, ends, _ := deliver(r)
		events := split(text)
		equal(t, "code", events[len(events)-1].Get("response").Get("error").Get("code").Str(), "upstream_dropped")
		equal(t, "end", ends[0].Err, error(apierror.UpstreamDropped))
	})
}
