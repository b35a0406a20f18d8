package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/turnmend/turnmend/responses"
)

const (
	instructions = "You are a careful assistant who reviews code. Answer questions from what the conversation says."
	maxWait      = 20 * time.Minute
)

var errOverflow = errors.New("the history does not fit the window")

// A client asks the model at one base URL.
type client struct {
	settings
	base string
}

// ask returns the text of the model's reply. A limit of 0 leaves its length open.
func (c client) ask(history []*responses.Item, limit int) (string, error) {
	var input []string
	for _, it := range history {
		input = append(input, it.Raw())
	}
	body := responses.NewObject().Str("model", c.model).Str("instructions", instructions).Bool("store", false).Raw("input", responses.Array(input...))
	if limit > 0 {
		body.Int("max_output_tokens", limit)
	}
	if c.temperature >= 0 {
		body.Raw("temperature", fmt.Sprint(c.temperature))
	}
	request, err := http.NewRequest(http.MethodPost, strings.TrimRight(c.base, "/")+"/responses", strings.NewReader(body.String()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	reply, err := (&http.Client{Timeout: maxWait}).Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	raw, err := io.ReadAll(reply.Body)
	if err != nil {
		return "", err
	}
	response, err := responses.ParseValue(string(raw))
	if err == nil && response.Get("error").Get("code").Str() == overflowCode {
		return "", fmt.Errorf("%w: %q", errOverflow, response.Get("error").Get("message").Str())
	}
	if err != nil || reply.StatusCode != http.StatusOK || !response.Get("error").IsNull() {
		return "", fmt.Errorf("%s: %q", reply.Status, responses.Head(string(raw), 500))
	}
	return textOf(response), nil
}

func textOf(response responses.Value) string {
	var text strings.Builder
	for item := range response.Get("output").All() {
		if item.Get("type").Str() == responses.Message {
			text.WriteString(responses.Text(item.Get("content")))
		}
	}
	return text.String()
}

// sizeOf counts a token for four bytes of text, and four for each item. All
// methods are held to this one measure, whatever the model's tokenizer.
func sizeOf(history []*responses.Item) int {
	size := len(instructions) / 4
	for _, it := range history {
		size += 4 + (len(responses.Text(it.Get("content")))+it.Get("arguments").TextSize()+len(responses.Text(it.Get("output"))))/4
	}
	return size
}
