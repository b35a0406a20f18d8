package transport

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestPanicStaysInItsRequestAndItsValueOutOfTheLog(t *testing.T) {
	var ended []string
	replies, log := converse(strings.NewReader(post+"\r\n"+another), func(call *Call) {
		call.Defer(func() { ended = append(ended, call.Target) })
		call.Defer(func() { panic("PRIVATE") })
		if call.Method == http.MethodPost {
			panic("PRIVATE")
		}
		call.Stream(http.StatusOK, nil, func(w io.Writer) error {
			_, _ = io.WriteString(w, "half")
			panic("PRIVATE")
		})
	})
	if !strings.Contains(replies, `"code":"internal_error"`) || !strings.HasSuffix(replies, "half\r\n") {
		t.Errorf("want a 500, and then a stream with no clean end: %q", replies)
	}
	if !slices.Equal(ended, []string{"/a", "/next"}) {
		t.Errorf("the exchanges that ended are %q", ended)
	}
	if strings.Count(log, "msg=panic") != 4 || strings.Contains(log+replies, "PRIVATE") {
		t.Errorf("log: %s", log)
	}
}

func TestEmptyWriteDoesNotEndAStream(t *testing.T) {
	replies, _ := converse(strings.NewReader(another), func(call *Call) {
		call.Stream(http.StatusOK, nil, func(w io.Writer) error {
			for _, piece := range []string{"a", "", "b"} {
				_, _ = io.WriteString(w, piece)
			}
			return nil
		})
	})
	if !strings.HasSuffix(replies, "\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n") {
		t.Errorf("reply: %q", replies)
	}
}
