package provider

import (
	"io"
	"net/http"
	"strings"
	"time"
	"unsafe"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat/chatreply"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// lingerForUsage is how long a Chat stream may be silent after its finish_reason. Some are left open.
const lingerForUsage = 3 * time.Second

func (want Expected) chatSource() chatreply.Source {
	return chatreply.Source{Model: want.Model, Owner: want.Owner}
}

// chatEvents reads a stream of Chat chunks as Responses events.
type chatEvents struct {
	stream *chatreply.Stream
	abort  func()
}

func newChatEvents(body io.Reader, abort func(), want Expected) chatEvents {
	return chatEvents{chatreply.NewStream(body, want.chatSource()), abort}
}

func (c chatEvents) Read(p []byte) (int, error) {
	if c.stream.AwaitsUsage() {
		defer time.AfterFunc(lingerForUsage, c.abort).Stop()
	}
	return c.stream.Read(p)
}

// translateCompletion puts a response in the place of a Chat completion.
func translateCompletion(r *reply.Reply, want Expected) error {
	if r.Form == reply.Partial {
		return apierror.ReplyTooLarge
	}
	if r.Status >= http.StatusMultipleChoices {
		return nil
	}
	text := strings.TrimPrefix(unsafe.String(unsafe.SliceData(r.Body), len(r.Body)), "\ufeff")
	response, err := chatreply.Response(responses.Read(text), want.chatSource())
	if err != nil {
		return err
	}
	r.Body = []byte(response)
	r.Header.Set("Content-Type", "application/json")
	return nil
}
