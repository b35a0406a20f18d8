//go:build linux

package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

func largeMessage(r *rig, kilobytes int) error { return converse(r, 1, kilobytes) }

func manySockets(r *rig, sockets int) error { return converse(r, sockets, 10) }

// converse opens sockets and sends a history on each. With all of them open, it continues each history by its id.
func converse(r *rig, sockets, kilobytes int) error {
	r.provide(func(request string) (int, string) {
		if err := expectCount(request, kilobyte, kilobytes); err != nil {
			return wrongRequest(err)
		}
		return http.StatusOK, r.stream(messageEvents("msg_1", 1), message("msg_1", " word"))
	})
	history := `"input":[` + numbered(kilobytes, userMessage("# "+kilobyte)) + "]"
	parents := map[*websocket.Conn]string{}
	for range sockets {
		conn, _, err := websocket.Dial(r.ctx, r.url, nil)
		if err != nil {
			return err
		}
		defer func() { _ = conn.CloseNow() }() // the case is over
		parents[conn], err = create(r, conn, history)
		if err != nil {
			return err
		}
	}
	for conn, parent := range parents {
		if _, err := create(r, conn, `"input":"Go on.","previous_response_id":"`+parent+`"`); err != nil {
			return err
		}
	}
	return nil
}

// create runs one response on a socket, and returns its id.
func create(r *rig, conn *websocket.Conn, members string) (string, error) {
	request := r.request(`"type":"response.create","store":false,` + members)
	if err := conn.Write(r.ctx, websocket.MessageText, []byte(request)); err != nil {
		return "", err
	}
	for {
		_, frame, err := conn.Read(r.ctx)
		if err != nil {
			return "", err
		}
		name := gjson.GetBytes(frame, "type").Str
		if name == "response.completed" {
			return gjson.GetBytes(frame, "response.id").Str, nil
		}
		if name == "error" || strings.HasSuffix(name, ".failed") {
			return "", fmt.Errorf("the socket answered %.300s", frame)
		}
	}
}
