// Package workload makes and loads agents' conversations, for benchmarks
// and the demo. The same seed always gives the same bytes.
package workload

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// A Conversation is what every request repeats, and the turns.
type Conversation struct {
	Model        string            `json:"model"`
	Instructions string            `json:"instructions"`
	Tools        []json.RawMessage `json:"tools"`
	Turns        []Turn            `json:"-"`
}

// A Turn is one request and its answer.
type Turn struct {
	Send    []json.RawMessage `json:"send"`    // what the client appends before its request
	Reply   []json.RawMessage `json:"reply"`   // the model's items
	At      float64           `json:"at"`      // seconds since the conversation began
	Seconds float64           `json:"seconds"` // how long the reply took
	Usage   *Usage            `json:"usage"`   // nil unless a real provider counted
}

// Usage is a provider's count for one turn.
type Usage struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cached_input_tokens"`
	Output int `json:"output_tokens"`
}

// Input returns the history that the client sends on a turn, counted from 0.
func (c Conversation) Input(turn int) []json.RawMessage {
	var input []json.RawMessage
	for _, t := range c.Turns[:turn] {
		input = append(append(input, t.Send...), t.Reply...)
	}
	return append(input, c.Turns[turn].Send...)
}

// Request returns a request body, with store:false, that holds the items byte for byte.
func (c Conversation) Request(input []json.RawMessage, stream bool) []byte {
	body := fmt.Appendf(nil, `{"model":%s,"instructions":%s,"input":[`, encode(c.Model), encode(c.Instructions))
	for i, item := range input {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	tools := encode(append([]json.RawMessage{}, c.Tools...))
	return fmt.Appendf(body, `],"tools":%s,"store":false,"stream":%t,"include":["reasoning.encrypted_content"]}`, tools, stream)
}

// Load reads a recording: gzipped JSON lines, the head and then a Turn a line.
func Load(path string) (Conversation, error) {
	file, err := os.Open(path)
	if err != nil {
		return Conversation{}, err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return Conversation{}, fmt.Errorf("%s: %w", path, err)
	}
	var c Conversation
	decoder := json.NewDecoder(lines)
	if err := decoder.Decode(&c); err != nil {
		return Conversation{}, fmt.Errorf("%s: head: %w", path, err)
	}
	for {
		var turn Turn
		if err := decoder.Decode(&turn); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return Conversation{}, fmt.Errorf("%s: turn %d: %w", path, len(c.Turns)+1, err)
		}
		c.Turns = append(c.Turns, turn)
	}
}

// encode leaves <, > and & as they are, as agents' clients do.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}
