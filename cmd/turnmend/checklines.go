package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
)

// A lineCheck is one run of check over JSON Lines. It holds one line at a time.
type lineCheck struct {
	command  *checkCommand
	term     terminal
	findings *bufio.Writer
	mended   *bufio.Writer // discards, without --fix

	requests, found, fixable int
	badLines, longLines      int
}

// A badLine is what --json prints for a line that is no request.
type badLine struct {
	Line  int    `json:"line"`
	Error string `json:"error"`
}

func (c *checkCommand) checkLines(term terminal, lines *bufio.Reader) error {
	run := &lineCheck{command: c, term: term, findings: bufio.NewWriter(c.findingsTo(term))}
	var err error
	switch {
	case !c.Fix:
		err = run.all(lines, io.Discard)
	case c.toStandardOutput():
		err = run.all(lines, term.out)
	default:
		err = c.writeFile(func(file io.Writer) error { return cmp.Or(run.all(lines, file), run.lostLines()) })
	}
	switch {
	case err != nil:
		return err
	case run.badLines > 0:
		return fmt.Errorf("%s: %s could not be checked", inputName(c.File), count(run.badLines, "line"))
	case run.found > 0:
		return errFindings
	}
	return nil
}

// lostLines keeps --output, which may be the input, from being replaced by less than was read.
func (l *lineCheck) lostLines() error {
	if l.longLines == 0 {
		return nil
	}
	return fmt.Errorf("it would lack %s over --max-body", count(l.longLines, "line"))
}

func (l *lineCheck) all(lines *bufio.Reader, mended io.Writer) error {
	l.mended = bufio.NewWriter(mended)
	for number := 1; ; number++ {
		err := l.next(lines, number)
		if errors.Is(err, io.EOF) {
			break
		}
		if err := cmp.Or(err, l.findings.Flush(), l.mended.Flush()); err != nil {
			return err
		}
	}
	if !l.command.JSON {
		fmt.Fprintf(l.findings, "%s in %s, for the %s profile.%s\n",
			count(l.found, "finding"), count(l.requests, "request"), l.command.Profile, mendNote(l.fixable, l.command.Fix))
	}
	return l.findings.Flush()
}

// next checks one line. It returns io.EOF if there is none.
func (l *lineCheck) next(lines *bufio.Reader, number int) error {
	line, err := input.ReadLine(lines, int64(l.command.MaxBody))
	if errors.Is(err, input.ErrTooLarge) {
		l.longLines++
		l.write("\n")
		return cmp.Or(l.refuse(number, withLimitHint(err)), l.readError(number, input.SkipRest(lines, line)))
	}
	if err != nil {
		return l.readError(number, err)
	}
	text := strings.TrimRight(line, "\r\n")
	ending := line[len(text):]
	text = strings.TrimPrefix(text, "\ufeff") // files that were joined each bring their own
	if strings.TrimSpace(text) == "" {
		l.write(line)
		return nil
	}
	request, err := parseRequest(text)
	if err != nil {
		l.write(line)
		return l.refuse(number, err)
	}
	mended, r := l.command.check(request)
	if l.command.Fix {
		l.write(mended.String() + ending)
	}
	r.Line = number
	l.requests++
	l.found += len(r.Findings)
	l.fixable += r.fixable()
	if l.command.JSON {
		return writeJSONLine(l.findings, r)
	}
	r.printFindings(l.findings)
	return nil
}

func (l *lineCheck) readError(number int, err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("cannot read %s at line %d: %w", inputName(l.command.File), number, err)
}

func (l *lineCheck) write(line string) {
	if l.command.Fix && l.command.toStandardOutput() && isTerminal(l.term.out) {
		line = printable(printableJSON(strings.TrimSpace(line))) + "\n" // a bad line may hold anything
	}
	_, _ = l.mended.WriteString(line) // Flush returns the error
}

func (l *lineCheck) refuse(number int, cause error) error {
	l.badLines++
	if l.command.JSON {
		return writeJSONLine(l.findings, badLine{Line: number, Error: cause.Error()})
	}
	_, err := fmt.Fprintln(l.term.err, "turnmend:", printable(fmt.Sprintf("%s: line %d: %v", inputName(l.command.File), number, cause)))
	return err
}
