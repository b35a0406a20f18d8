//go:build linux && soak

package soak

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// A fault is what goes wrong with one call.
type fault string

const (
	resetEarly   fault = "upstream resets before its reply"
	resetMidway  fault = "upstream resets midway"
	stallEarly   fault = "upstream stalls before its reply"
	stallMidway  fault = "upstream stalls midway"
	notHTTP      fault = "upstream answers with garbage"
	garbage      fault = "upstream turns to garbage midway"
	halfEvent    fault = "upstream ends in half an event"
	noEnding     fault = "upstream ends between events"
	serverError  fault = "upstream answers 500"
	leaveEarly   fault = "client leaves before the reply"
	leaveMidway  fault = "client leaves midway"
	stallReading fault = "client stops reading"
	stallSending fault = "client stops sending"
)

var (
	upstreamFaults = []fault{resetEarly, resetMidway, stallEarly, stallMidway, notHTTP, garbage, halfEvent, noEnding, serverError}
	allFaults      = slices.Concat(upstreamFaults, []fault{leaveEarly, leaveMidway, stallReading, stallSending})
)

const (
	// timeout is turnmend's, for clients and for the upstream.
	timeout = 2 * time.Second
	// patience is how long anyone waits for turnmend to give up on a stall.
	patience = 30 * time.Second
	// maxFlood is far more than sockets buffer.
	maxFlood = 128 << 20
)

var errNeverDropped = errors.New("turnmend did not drop the call")

// A wire is the way from the simulator's reply to turnmend.
type wire struct {
	w     http.ResponseWriter
	r     *http.Request
	reply *httptest.ResponseRecorder
}

// send writes the reply's head, and a body in its place.
func (w wire) send(body []byte) {
	maps.Copy(w.w.Header(), w.reply.Header())
	w.w.WriteHeader(w.reply.Code)
	for event := range bytes.SplitAfterSeq(body, []byte("\n\n")) {
		_, _ = w.w.Write(event) // turnmend may have left
		w.w.(http.Flusher).Flush()
	}
}

// inject carries out the provider's part in a fault. A JSON reply keeps its
// Content-Length, so each way of ending early cuts it.
func (w wire) inject(f fault) error {
	whole := w.reply.Body.Bytes()
	// Midway is inside a stream's last delta: of a call's arguments, or of a message.
	midway, boundary := len(whole)/2, len(whole)/2
	if at := bytes.LastIndex(whole, []byte(".delta\ndata: {")); at >= 0 {
		midway, boundary = at+30, bytes.LastIndex(whole[:at], []byte("event: "))
	}
	secret := w.r.Header.Get(threadHeader)
	switch f {
	case resetEarly:
		return w.reset("")
	case resetMidway:
		w.send(whole[:midway])
		return w.reset("")
	case stallEarly, leaveEarly:
		return w.stall()
	case stallMidway, leaveMidway:
		w.send(whole[:boundary])
		return w.stall()
	case notHTTP:
		return w.reset("\x00\xff" + secret + "\r\n\r\n")
	case garbage:
		w.send(slices.Concat(whole[:boundary], []byte("\x00\xff"+secret+"\n\ndata: [[{\""+secret+"\n\n")))
	case halfEvent:
		w.send(whole[:midway])
	case noEnding:
		w.send(whole[:boundary])
	case serverError:
		http.Error(w.w, `{"error":{"type":"server_error","message":"Something failed near `+secret+`"}}`, http.StatusInternalServerError)
	case stallReading:
		w.send(whole[:boundary])
		return w.flood()
	}
	return nil
}

// reset writes some last bytes, and closes the connection with an RST.
func (w wire) reset(last string) error {
	conn, _, err := http.NewResponseController(w.w).Hijack()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(conn, last) // turnmend may have left, and then the server has closed it
	if err := errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (w wire) stall() error {
	select {
	case <-w.r.Context().Done():
		return nil
	case <-time.After(patience):
		return errNeverDropped
	}
}

// flood streams until turnmend, whose client reads nothing, drops the call.
func (w wire) flood() error {
	event := "event: response.output_text.delta\n" + `data: {"type":"response.output_text.delta","delta":"` + strings.Repeat("x", 16<<10) + "\"}\n\n"
	end := time.Now().Add(patience)
	failed := http.NewResponseController(w.w).SetWriteDeadline(end)
	for sent := 0; failed == nil; sent += len(event) {
		if sent > maxFlood {
			return errors.New("turnmend takes in a stream that its client does not read")
		}
		_, failed = io.WriteString(w.w, event)
	}
	if time.Now().After(end) {
		return errNeverDropped
	}
	return nil
}
