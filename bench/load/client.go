//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

// A client holds one conversation with one target.
type client struct {
	conversation
	target *target
	http   *http.Client
	conn   *websocket.Conn // nil until the first turn on a WebSocket
}

// call makes one request, and fails unless its reply is whole and shows what the case is named for.
func (c *client) call() error {
	exchange := c.post
	if c.flow == socket {
		exchange = c.create
	}
	text, header, err := exchange()
	if err != nil {
		return fmt.Errorf("%s: %w", c.target.name, err)
	}
	end := bytes.LastIndex(text, []byte(completedMark))
	if end < serialLength {
		return fmt.Errorf("%s: the response did not complete", c.target.name)
	}
	if c.target.isTurnmend && c.ready() {
		err = c.verify(header)
	}
	c.answered(string(text[end-serialLength : end]))
	return err
}

func (c *client) header() http.Header {
	header := http.Header{"Authorization": {"Bearer sk-load"}, "Content-Type": {"application/json"}}
	header.Set(replyHeader, string(c.reply))
	header.Set(flowHeader, string(c.flow))
	if c.flow == compressed {
		header.Set("Content-Encoding", "zstd")
	}
	return header
}

func (c *client) post() ([]byte, http.Header, error) {
	answer, err := c.open()
	if err != nil {
		return nil, nil, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	return text, answer.Header, err
}

func (c *client) open() (*http.Response, error) {
	pieces := c.request()
	if c.flow == compressed {
		frame, err := compress(pieces)
		if err != nil {
			return nil, err
		}
		pieces = []string{frame}
	}
	var readers []io.Reader
	length := 0
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
		length += len(piece)
	}
	request, err := http.NewRequest(http.MethodPost, c.target.url+"/v1/responses", io.MultiReader(readers...))
	if err != nil {
		return nil, err
	}
	request.ContentLength = int64(length)
	request.Header = c.header()
	answer, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		answer.Body.Close()
		return nil, errors.New("status " + answer.Status)
	}
	return answer, nil
}

// compress writes a stream with zstd's default window, as a client that does not tell the size does.
func compress(pieces []string) (string, error) {
	var frame strings.Builder
	encoder, err := zstd.NewWriter(&frame, zstd.WithWindowSize(2<<20), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(encoder, strings.Join(pieces, ""))
	err = errors.Join(err, encoder.Flush(), encoder.Close())
	return frame.String(), err
}

// create sends a turn on the WebSocket. It returns the last frame, and the headers that the first has.
func (c *client) create() ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if c.conn == nil {
		conn, _, err := websocket.Dial(ctx, c.target.url+"/v1/responses", &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
		if err != nil {
			return nil, nil, err
		}
		c.conn = conn
	}
	if err := c.conn.Write(ctx, websocket.MessageText, []byte(strings.Join(c.request(), ""))); err != nil {
		return nil, nil, err
	}
	header := http.Header{}
	for {
		_, frame, err := c.conn.Read(ctx)
		if err != nil {
			return nil, nil, err
		}
		for name, value := range gjson.GetBytes(frame, "headers").Map() {
			header.Set(name, value.Str)
		}
		if kind := gjson.GetBytes(frame, "type").Str; kind == "response.completed" || kind == "error" {
			return frame, header, nil
		}
	}
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.CloseNow() // its server is about to be killed
	}
}
