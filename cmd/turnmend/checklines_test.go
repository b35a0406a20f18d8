package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/proxy"
)

// FuzzCheckLines holds --fix to one line written for each that is read, and --json to valid lines.
func FuzzCheckLines(f *testing.F) {
	f.Add("{\"input\":\"Hi\"}\r\n\n{\"input\":[{\"type\":\"function_call\",\"call_id\":\"c\",\"name\":\"f\",\"arguments\":\"{}\"}]}\n")
	f.Add("{\"input\":\n\ufeff{\"input\":[]}\n" + strings.Repeat("x", 2000) + "\n[]")
	f.Fuzz(func(t *testing.T, text string) {
		command := &checkCommand{Profile: "generic", JSON: true, Fix: true}
		command.MaxBody = 1000
		command.checker = proxy.NewChecker(command.upstream())
		text += "\n"
		lines := bufio.NewReader(strings.NewReader(text))
		head, isLines, err := readHead(lines, int64(command.MaxBody))
		if err != nil || !isLines {
			return
		}
		var mended, findings bytes.Buffer
		// Findings and bad lines are both errors here, and both are expected.
		_ = command.checkLines(terminal{out: &mended, err: &findings}, bufio.NewReader(io.MultiReader(strings.NewReader(head), lines)))
		if got, want := strings.Count(mended.String(), "\n"), strings.Count(text, "\n"); got != want {
			t.Errorf("%d lines became %d", want, got)
		}
		for line := range bytes.Lines(findings.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("a finding is not JSON: %s", line)
			}
		}
	})
}
