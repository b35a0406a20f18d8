package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

const progressEvery = 250 * time.Millisecond

// A progress reads a source, and keeps one line on a terminal that says how far it is.
// What is written to it goes to the screen in that line's place.
type progress struct {
	source     io.Reader
	screen     io.Writer
	isTerminal bool
	size, read int64 // size is 0 if it is not known
	turns      int
	due        time.Time
	width      int // of the line on the screen
}

func newProgress(source io.Reader, screen io.Writer) *progress {
	p := &progress{source: source, screen: screen, isTerminal: isTerminal(screen), due: time.Now().Add(progressEvery)}
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			p.size = info.Size()
		}
	}
	return p
}

func (p *progress) Read(buffer []byte) (int, error) {
	n, err := p.source.Read(buffer)
	p.read += int64(n)
	return n, err
}

func (p *progress) Write(text []byte) (int, error) {
	p.erase()
	return p.screen.Write(text)
}

func (p *progress) turn() {
	p.turns++
	if !p.isTerminal || time.Now().Before(p.due) {
		return
	}
	p.due = time.Now().Add(progressEvery)
	line := "Replaying turn " + grouped(p.turns)
	if p.size > 0 {
		line += fmt.Sprintf(", %d%% of the file", min(100*p.read/p.size, 100))
	}
	p.width = len(line)
	fmt.Fprint(p.screen, "\r", line)
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(p.screen, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
