package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/responses"
)

// requestFiles says where a command reads a request, and where it writes one.
type requestFiles struct {
	File    string      `arg:"" optional:"" default:"-" help:"A request's JSON body, plain, gzip or zstd. Default: standard input."`
	Output  config.Path `short:"o" placeholder:"FILE" help:"Write the request here, whole or not at all, and not to standard output. It may be the input."`
	MaxBody config.Size `default:"${max_body}" placeholder:"SIZE" help:"The largest request, after decompression. Default: ${max_body}."`
}

func (f *requestFiles) read(term terminal) (*responses.Request, error) {
	text, err := readInput(term, f.File, f.MaxBody)
	if err != nil {
		return nil, withLimitHint(err)
	}
	return f.parse(text)
}

func withLimitHint(err error) error {
	if errors.Is(err, input.ErrTooLarge) {
		return fmt.Errorf("%w: raise --max-body", err)
	}
	return err
}

func (f *requestFiles) parse(text string) (*responses.Request, error) {
	request, err := parseRequest(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(f.File), err)
	}
	return request, nil
}

func parseRequest(text string) (*responses.Request, error) {
	switch start := strings.TrimSpace(text); {
	case start == "":
		return nil, errors.New("it is empty: give a request's JSON body")
	case start[0] == '[':
		return nil, errors.New(`it is an array, not a request: if it holds items, wrap it as {"input": [...]}, which jq '{input: .}' does`)
	}
	request, err := responses.Parse(text)
	if err != nil {
		return nil, err
	}
	// Any other object would pass as a request with nothing wrong.
	if !slices.ContainsFunc([]string{"input", "prompt", "previous_response_id", "conversation"}, func(name string) bool { return request.Get(name).Exists() }) {
		return nil, errors.New(`it has no "input": give the body of a POST to /responses`)
	}
	return request, nil
}

func (f *requestFiles) toStandardOutput() bool { return f.Output == "" || f.Output == "-" }

func (f *requestFiles) write(term terminal, request *responses.Request) error {
	body := request.String()
	if f.toStandardOutput() {
		if isTerminal(term.out) {
			body = printableJSON(strings.TrimSpace(body)) + "\n"
		}
		_, err := io.WriteString(term.out, body)
		return err
	}
	return f.writeFile(func(file io.Writer) error {
		_, err := io.WriteString(file, body)
		return err
	})
}

// writeFile replaces --output with what write produces, unless that fails.
func (f *requestFiles) writeFile(write func(io.Writer) error) error {
	if extension := filepath.Ext(string(f.Output)); extension == ".gz" || extension == ".zst" {
		return fmt.Errorf("the request is written as plain JSON: give --output a name that does not end in %s", extension)
	}
	if err := replaceFile(string(f.Output), write); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Output, err)
	}
	return nil
}

// openInput opens a file or, for "-", standard input.
func openInput(term terminal, path string) (io.ReadCloser, error) {
	if path != "-" {
		return os.Open(path)
	}
	if isTerminal(term.in) {
		fmt.Fprintln(term.err, "Reading standard input: paste the text, then press Ctrl-D on a line of its own.")
	}
	return io.NopCloser(term.in), nil
}

// readInput reads all of what openInput opens.
func readInput(term terminal, path string, limit config.Size) (string, error) {
	source, err := openInput(term, path)
	if err != nil {
		return "", input.CannotRead(inputName(path), err)
	}
	defer source.Close()
	text, err := input.Read(source, int64(limit))
	if err != nil {
		return "", input.CannotRead(inputName(path), err)
	}
	return text, nil
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
