package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

// tunnel joins the client to an upstream that has switched protocols, until
// either side closes or the upstream's idle timeout passes.
func (c *Call) tunnel(reply *http.Response) error {
	client := c.upload.conn
	c.upload.end()
	c.reply.SetConnectionClose()
	defer client.Conn.Close() // so that fasthttp adds no reply of its own
	upstream, ok := reply.Body.(io.ReadWriteCloser)
	if !ok {
		return errors.New("the upstream switched protocols unasked")
	}
	head := bytes.NewBufferString("HTTP/1.1 101 Switching Protocols\r\n")
	maps.DeleteFunc(reply.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, ourHeaders) })
	for name, value := range c.reply.Header.All() {
		if bytes.HasPrefix(name, []byte(ourHeaders)) {
			reply.Header.Set(string(name), string(value))
		}
	}
	_ = reply.Header.Write(head) // a buffer takes every write
	if _, err := client.Write(append(head.Bytes(), "\r\n"...)); err != nil {
		return err
	}
	_ = client.SetReadDeadline(time.Time{})
	ended, end := context.WithCancel(reply.Request.Context())
	context.AfterFunc(ended, func() {
		_ = upstream.Close()
		_ = client.Conn.Close()
	})
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		defer end()
		_, _ = io.Copy(upstream, struct{ io.Reader }{client.in})
	}()
	_, _ = io.Copy(struct{ io.Writer }{client}, upstream) // a tunnel has no clean end to tell from a broken one
	end()
	<-sent
	return nil
}
