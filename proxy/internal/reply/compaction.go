package reply

import (
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// keepaliveEvery is well inside the idle timeouts of clients and load balancers.
const keepaliveEvery = 5 * time.Second

func newResponseID() string { return "resp" + responses.OwnIDMark + rand.Text() }

func newMaker(model string) *responses.EventMaker {
	return &responses.EventMaker{ID: newResponseID(), Model: model, CreatedAt: time.Now().Unix()}
}

// Compaction returns our answer to a compaction_trigger: a response whose output is one item.
func Compaction(model, item string, usage responses.Usage) *Reply {
	return JSON(newMaker(model).Completed(item, usage))
}

// CompactedHistory returns our answer to /responses/compact.
func CompactedHistory(items []string, usage responses.Usage) *Reply {
	return JSON(`{"id":"` + newResponseID() + `","object":"response.compaction","created_at":` + strconv.FormatInt(time.Now().Unix(), 10) +
		`,"output":` + responses.Array(items...) + `,"usage":` + usage.JSON() + `}`)
}

// CompactionItem returns the compaction item of an accepted Whole reply that has exactly one, or "".
func (r *Reply) CompactionItem() string {
	if r.Rejection != nil || r.Status != http.StatusOK {
		return ""
	}
	body, _ := responses.ParseValue(string(r.Body)) // what is not JSON has none
	var found []string
	for item := range body.Get("output").All() {
		if strings.HasPrefix(item.Get("type").Str(), responses.Compaction) {
			found = append(found, item.Raw())
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// StreamCompaction runs work, which makes a Whole reply with a compaction item,
// and returns a Stream that keeps the client waiting until it has that item.
// A failure that comes quickly is returned as it is, so it keeps its HTTP status.
func StreamCompaction(ctx context.Context, model string, work func(context.Context) (*Reply, error)) (*Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	c := &slowCompaction{maker: newMaker(model), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.result, c.err = work(ctx)
	}()
	if c.wait(holdFor) && (c.err != nil || c.result.CompactionItem() == "") {
		return c.result, c.err // a Partial reply still needs ctx, which ends with its parent
	}
	header := http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}
	return &Reply{Form: Stream, Status: http.StatusOK, Header: header, events: c}, nil
}

// A slowCompaction is the eventSource of StreamCompaction.
type slowCompaction struct {
	maker  *responses.EventMaker
	cancel context.CancelFunc

	done   chan struct{} // closed once result and err are set
	result *Reply
	err    error
}

// wait reports whether the work ended within a limit.
func (c *slowCompaction) wait(limit time.Duration) bool {
	select {
	case <-c.done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (c *slowCompaction) hasEvents() bool { return true }

func (c *slowCompaction) undecided() bool { return false }

func (c *slowCompaction) close() {
	c.cancel()
	<-c.done
	if c.result != nil {
		c.result.Close()
	}
}

func (c *slowCompaction) copyTo(out *output) error {
	out.addText(c.maker.Opening())
	for {
		if err := out.flush(); err != nil {
			return err
		}
		if c.wait(keepaliveEvery) {
			break
		}
		out.addText(c.maker.Keepalive())
	}
	events, end := c.ending()
	out.addText(events)
	out.end(end)
	return out.flush()
}

func (c *slowCompaction) ending() (events string, end End) {
	if c.err != nil {
		return c.maker.Failure(apierror.Of(c.err).Wire()), End{Err: c.err}
	}
	if c.result.Rejection != nil {
		return c.maker.Failure(wireError(*c.result.Rejection)), c.result.endSoFar()
	}
	item := c.result.CompactionItem()
	if item == "" {
		return c.maker.Failure(apierror.BadReply.Wire()), End{Err: apierror.BadReply}
	}
	// The usage is for the client. A summary's is recorded with its own request.
	return c.maker.Completion(item, responses.ReadUsage(c.result.Body)), c.result.endSoFar()
}
