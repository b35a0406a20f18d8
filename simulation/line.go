package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"
)

// patience is how long a client waits for one reply.
const patience = time.Minute

// received is a completed reply, as a client has put it together.
type received struct {
	response response
	items    []item // from the events that finish each, or from a JSON reply
	deltas   string
}

// A line is a client's connection to the proxy.
type line struct {
	http   *http.Client
	socket *websocket.Conn
}

func bearer(key string) http.Header {
	return http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
}

// fetch returns the body of a 200. Any other status is an error that holds its body.
func (l *line) fetch(method, url, key string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header = bearer(key)
	reply, err := l.http.Do(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", reply.Status, bytes.TrimSpace(body))
	}
	return body, err
}

// post reads a stream as the most trusting client does: an error event counts only if nothing completes.
// Like any client, it has read the events that came before a break.
func (l *line) post(url, key string, r request) (got received, err error) {
	body, broken := l.fetch(http.MethodPost, url, key, encode(r))
	if broken != nil && (!r.Stream || len(body) == 0) {
		return got, broken
	}
	if !r.Stream {
		if err := json.Unmarshal(body, &got.response); err != nil || got.response.Status != "completed" {
			return got, fmt.Errorf("not a completed response: %s", body)
		}
		got.items = got.response.Output
		return got, nil
	}
	failure := errors.New("the stream has no end")
	for text := range bytes.Lines(body) {
		data, isData := bytes.CutPrefix(text, []byte("data: "))
		if !isData {
			continue
		}
		completed, err := got.take(data)
		if completed {
			return got, broken
		}
		if err != nil {
			failure = err
		}
	}
	return got, failure
}

// converse sends on the socket, or by HTTP if the proxy asks for that.
func (l *line) converse(url, key string, r request) (got received, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if l.socket == nil {
		conn, reply, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: l.http, HTTPHeader: bearer(key)})
		if reply != nil && reply.StatusCode == http.StatusUpgradeRequired {
			return l.post(url, key, r)
		}
		if err != nil {
			return got, err
		}
		conn.SetReadLimit(-1)
		l.socket = conn
	}
	r.Type, r.Stream = "response.create", false
	err = l.socket.Write(ctx, websocket.MessageText, encode(r))
	for err == nil {
		var data []byte
		if _, data, err = l.socket.Read(ctx); err != nil {
			break
		}
		if completed, err := got.take(data); completed || err != nil {
			return got, err
		}
	}
	l.hangUp()
	return got, err
}

func (l *line) hangUp() {
	if l.socket != nil {
		_ = l.socket.CloseNow() // the proxy may have closed it
		l.socket = nil
	}
}

// take adds one event to a reply.
func (got *received) take(data []byte) (completed bool, err error) {
	var event struct {
		Type, Delta string
		Item        item
		Response    response
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, fmt.Errorf("%w: %s", err, data)
	}
	switch event.Type {
	case "response.output_text.delta":
		got.deltas += event.Delta
	case "response.output_item.done":
		got.items = append(got.items, event.Item)
	case "response.completed":
		got.response = event.Response
		return true, nil
	case "error", "response.failed", "response.incomplete":
		return false, errors.New(string(bytes.TrimSpace(data)))
	}
	return false, nil
}
