package reply

import (
	"errors"
	"io"

	"github.com/turnmend/turnmend/responses"
)

// A stickyBody repeats its first error, so that whoever relays the rest of a
// body ends it as the provider did.
type stickyBody struct {
	io.ReadCloser
	err error
}

func (b *stickyBody) Read(p []byte) (n int, err error) {
	if b.err == nil {
		n, b.err = b.ReadCloser.Read(p)
	}
	return n, b.err
}

// keepVerbatim makes the reply reach the client as it came, however it ends.
func (r *Reply) keepVerbatim() {
	r.verbatim = true
	r.upstream.Body = &stickyBody{ReadCloser: r.upstream.Body}
}

// copyRest ends a verbatim stream with what is no whole event: half of one, or
// all that follows one that is too large to read.
func (s *stream) copyRest(out *output) error {
	if s.settled() {
		out.end(s.end())
	}
	err := out.flush()
	if err != nil {
		return err
	}
	_, err = io.Copy(out.w, s.reader.Rest())
	end := s.end()
	if err == nil && errors.Is(s.err, responses.ErrEventTooLarge) { // the client got all of it
		end.Err = nil
		end.Broken = false
	}
	out.end(end)
	return err
}
