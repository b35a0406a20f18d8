package transport

import (
	"io"
	"slices"
	"sync"
)

// A payload is the body of a request to an upstream.
type payload struct {
	pieces  []string
	holding *Body     // the memory under the pieces; may be nil
	rest    io.Reader // follows the pieces, and can be read only once; may be nil
}

// open returns the payload for one attempt to send it.
func (p *payload) open() *pieceReader {
	if p.holding != nil {
		p.holding.Hold()
	}
	return &pieceReader{rest: p.rest, pieces: slices.Clone(p.pieces), holding: p.holding}
}

// A pieceReader is a request body for the transport, which may read it after
// the reply has come, and may close it while reading.
type pieceReader struct {
	rest io.Reader

	mu      sync.Mutex
	pieces  []string
	holding *Body
	begun   bool // the transport has read from it
	closed  bool
}

func (r *pieceReader) Read(p []byte) (int, error) {
	n, err := r.readPieces(p)
	if n == 0 && err == nil && r.rest != nil {
		return r.rest.Read(p) // it waits for the client, so the lock is not held
	}
	return n, err
}

func (r *pieceReader) readPieces(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return 0, io.ErrClosedPipe
	}
	r.begun = true
	for n < len(p) && len(r.pieces) > 0 {
		copied := copy(p[n:], r.pieces[0])
		n += copied
		r.pieces[0] = r.pieces[0][copied:]
		if r.pieces[0] == "" {
			r.pieces = r.pieces[1:]
		}
	}
	if len(r.pieces) > 0 {
		return n, nil
	}
	r.releaseLocked() // over HTTP/2, Close comes only when the reply has ended
	if r.rest == nil {
		return n, io.EOF
	}
	return n, nil
}

func (r *pieceReader) releaseLocked() {
	if r.holding != nil {
		r.holding.Release()
	}
	r.pieces = nil
	r.holding = nil
}

// writeTo writes the pieces, but not the rest.
func (r *pieceReader) writeTo(c *upstreamConn) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return 0, io.ErrClosedPipe
	}
	written, err := c.writeBody(r.pieces)
	r.pieces = nil
	r.begun = r.begun || written > 0
	return written, err
}

// withdraw closes the reader, and reports whether none of it was read.
func (r *pieceReader) withdraw() bool {
	_ = r.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.begun
}

func (r *pieceReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.releaseLocked()
	r.closed = true
	return nil
}
