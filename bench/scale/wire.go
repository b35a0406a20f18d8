//go:build linux

package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// kilobyte is 1,000 bytes of text that needs no escaping.
var kilobyte = strings.Repeat("some text ", 100)

// numbered joins n copies of a template with commas. In each, # becomes its number.
func numbered(n int, template string) string {
	copies := make([]string, n)
	for at := range copies {
		copies[at] = withNumber(template, at)
	}
	return strings.Join(copies, ",")
}

func withNumber(template string, number int) string {
	return strings.ReplaceAll(template, "#", fmt.Sprint(number))
}

func userMessage(text string) string { return `{"role":"user","content":"` + text + `"}` }

// message, response and event lack the indexes, numbers and other fields that llama-server leaves out.
func message(id, text string) string {
	return `{"type":"message","id":"` + id + `","role":"assistant","content":[{"type":"output_text","text":"` + text + `"}]}`
}

func (r *rig) response(output string) string {
	return fmt.Sprintf(`{"id":"resp_%d","object":"response","status":"completed","output":[%s],"usage":{"input_tokens":0,"output_tokens":1}}`, r.sends.Load(), output)
}

func event(name, members string) string {
	return "event: response." + name + "\ndata: {\"type\":\"response." + name + `",` + members + "}\n\n"
}

// stream puts events between a response's first and last.
func (r *rig) stream(events, output string) string {
	created := fmt.Sprintf(`"response":{"id":"resp_%d","status":"in_progress"}`, r.sends.Load())
	return event("created", created) + events + event("completed", `"response":`+r.response(output))
}

// finalResponse returns the response in a stream's last event.
func finalResponse(stream string) gjson.Result {
	_, last, _ := strings.Cut(stream, "event: response.completed\ndata: ")
	return gjson.Get(last, "response")
}

func rejection(message string) (int, string) {
	return http.StatusBadRequest, fmt.Sprintf(`{"error":{"type":"invalid_request_error","message":%q}}`, message)
}

// wrongRequest is a provider's answer to a request that fails a check. Nothing heals it, so it fails the case.
func wrongRequest(err error) (int, string) {
	return http.StatusInternalServerError, fmt.Sprintf(`{"error":{"message":%q}}`, "at the provider: "+err.Error())
}

// expectCount checks how often a text holds a mark.
func expectCount(text, mark string, want int) error {
	if got := strings.Count(text, mark); got != want {
		return fmt.Errorf("found %.60q %d times, want %d", mark, got, want)
	}
	return nil
}
