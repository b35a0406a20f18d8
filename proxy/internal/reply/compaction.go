package reply

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// quickFailure is how long a compaction's stream waits to begin, so that an early error keeps its HTTP status.
const quickFailure = 2 * time.Second

// Compaction returns our answer to a compaction_trigger: a response whose output is one item.
func Compaction(model, item string, usage responses.Usage) *Reply {
	m := maker{model: model}
	return JSON(m.completed(usage, item).String())
}

// CompactedHistory returns our answer to /responses/compact.
func CompactedHistory(items []string, usage responses.Usage) *Reply {
	body := responses.NewObject().Str("id", newResponseID()).Str("object", "response.compaction").Int("created_at", int(time.Now().Unix()))
	return JSON(body.Raw("output", responses.Array(items...)).Raw("usage", usage.JSON()).String())
}

// CompactionItem returns the compaction item of an accepted Whole reply that has exactly one, or "".
func (r *Reply) CompactionItem() string {
	if r.Rejection != nil || r.Status != http.StatusOK {
		return ""
	}
	return CompactionItemOf(responses.Read(view(r.Body)).Get("output"))
}

// HasCompacted reports whether a Whole reply has one compaction item, and has not
// kept all of the model's items beside it.
func (r *Reply) HasCompacted(request *responses.Request) bool {
	items := request.Items()
	keptAll := countOf(responses.Read(view(r.Body)).Get("output")) > len(items) && slices.ContainsFunc(items, (*responses.Item).ByModel)
	return r.CompactionItem() != "" && !keptAll
}

// CompactionItemOf returns the compaction item of an output that has exactly one, or "".
func CompactionItemOf(output responses.Value) string {
	var found []string
	for item := range output.All() {
		if item.Get("type").HasPrefix(responses.Compaction) {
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
func StreamCompaction(ctx context.Context, model string, work Work) (*Reply, error) {
	l := begin(ctx, work)
	if l.wait(quickFailure) && (l.err != nil || l.result.CompactionItem() == "") {
		return l.result, l.err // a Partial reply still needs ctx, which ends with its parent
	}
	m := &maker{model: model}
	l.first = m.opening()
	l.keepalive = func() *responses.Event { return m.event(responses.EventKeepalive) }
	l.events = m.compactionEvents
	return l.reply(model), nil
}

func (m *maker) compactionEvents(result *Reply) Source {
	if result.Rejection != nil {
		return &list{err: Rejected(*result.Rejection, nil)}
	}
	item := result.CompactionItem()
	if item == "" {
		result.Err = apierror.BadReply
		return &list{err: FailureOf(result.Err)}
	}
	// The usage is for the client. A summary's is recorded with its own request.
	response := m.completed(responses.ReadUsage(result.Body), item)
	return &list{err: io.EOF, events: []*responses.Event{
		m.event(responses.EventItemAdded).Int("output_index", 0).Raw("item", item),
		m.event(responses.EventItemDone).Int("output_index", 0).Raw("item", item),
		m.event(responses.EventCompleted).Raw("response", response.String()),
	}}
}
