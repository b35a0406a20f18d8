package main

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file is the measure of lost context. A line is needed on a turn if the
// reply repeats it whole from the history, as a patch repeats its context. It is
// lost if the request for that turn no longer held it.

// minLine is the length, without blanks, below which a line may recur by chance.
const minLine = 20

// framing is the fields of an item that hold no text for the model.
var framing = []string{"type", "role", "id", "call_id", "status", "phase", "encrypted_content", "image_url", "file_data"}

// blanks are left out of every comparison, since formatters move them.
var blanks = strings.NewReplacer(" ", "", "\t", "", "\r", "")

// texts returns the strings of a JSON value without their blanks, less the
// fields to skip. A string that holds JSON, as a call's arguments do, is opened.
func texts(value any, skip []string) []string {
	var found []string
	switch value := value.(type) {
	case map[string]any:
		for field, member := range value {
			if !slices.Contains(skip, field) {
				found = append(found, texts(member, skip)...)
			}
		}
	case []any:
		for _, member := range value {
			found = append(found, texts(member, skip)...)
		}
	case string:
		var inner any
		mayBeJSON := strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[{")
		if mayBeJSON && json.Unmarshal([]byte(value), &inner) == nil {
			return texts(inner, nil)
		}
		return []string{blanks.Replace(value)}
	}
	return found
}

// quotable returns the lines of a reply's text that may come from the history.
// A text of one line, a patch's headers and the lines that it adds do not.
func quotable(text string) []string {
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		return nil
	}
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "***") {
			continue
		}
		line = strings.TrimLeft(line, "-@")
		if utf8.RuneCountInString(line) >= minLine {
			lines = append(lines, line)
		}
	}
	return lines
}

// A lineIndex files lines under their last minLine bytes. Lines are matched by
// their ends, because tools put numbers and file names before them.
type lineIndex map[string][]string

func (x lineIndex) add(line string) {
	end := line[len(line)-minLine:]
	if !slices.Contains(x[end], line) {
		x[end] = append(x[end], line)
	}
}

// find returns the indexed lines that the texts hold.
func (x lineIndex) find(texts []string) []string {
	var found []string
	for _, text := range texts {
		for line := range strings.SplitSeq(text, "\n") {
			for _, indexed := range x[line[max(0, len(line)-minLine):]] {
				if strings.HasSuffix(line, indexed) {
					found = append(found, indexed)
				}
			}
		}
	}
	return found
}
