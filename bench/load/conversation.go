//go:build linux

package main

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
)

// A script is the generated coding history that each conversation of a case begins with.
type script struct {
	scenario
	opening string   // of a request: all of its fields, up to the first item
	steps   []string // the history, cut before each of the model's turns
	history string   // the steps, joined
	begun   atomic.Int64
}

func newScript(s scenario) (*script, error) {
	options := workload.Options{Repair: s.flow != checkpoint && !s.expands(), Stream: s.reply != whole}
	size := s.size
	if s.flow == codex {
		size -= codexSize
	}
	request, err := responses.Parse(string(workload.Body(1, size, options)))
	if err != nil {
		return nil, err
	}
	fields := request.Without("input")
	if s.flow == codex {
		fields = asCodex(fields)
	}
	if s.setup().keepIn != "" {
		fields = fields.Without("store")
	}
	if s.flow == socket {
		fields = fields.With("type", `"response.create"`)
	}
	script := &script{scenario: s, opening: strings.TrimSuffix(fields.String(), "}") + `,"input":[`}
	items := request.Items()
	for at, it := range items {
		if at == 0 || it.ByModel() && !items[at-1].ByModel() {
			script.steps = append(script.steps, it.Raw())
		} else {
			script.steps[len(script.steps)-1] += "," + it.Raw()
		}
	}
	script.history = strings.Join(script.steps, ",")
	return script, nil
}

// A conversation is one client's requests. It grows by about a tenth, and then
// another begins, so that the size stays near the case's.
type conversation struct {
	*script
	first string // a message that no other conversation begins with
	added string // the turns after the script's
	turns int

	played     int    // steps of the script that a chain holds
	scriptsEnd string // the id of the response to the last of them
	parent     string
}

const mostTurns = 50

func (c *conversation) length() int {
	if c.flow == fresh {
		return 1
	}
	return min(mostTurns, c.size/3000)
}

func (c *conversation) question() string {
	return userMessage(fmt.Sprint(c.turns, strings.Repeat(" and then?", c.size/mostTurns/100)))
}

func userMessage(text string) string { return responses.NewMessage("user", text).Raw() }

// ready reports whether the history has reached the case's size.
func (c *conversation) ready() bool { return !c.expands() || c.played == len(c.steps) }

// request returns the next body, in pieces.
func (c *conversation) request() []string {
	switch {
	case c.flow == checkpoint:
		return []string{c.opening, c.history, "]}"}
	case c.expands():
		return c.chainedRequest()
	}
	if c.turns == 0 {
		c.first = userMessage(fmt.Sprint("Task ", c.begun.Add(1)))
	}
	return []string{c.opening, c.first, ",", c.history, c.added, "]}"}
}

func (c *conversation) chainedRequest() []string {
	if c.played == 0 {
		return []string{c.opening, c.steps[0], "]}"}
	}
	input := c.question()
	if !c.ready() {
		input = c.steps[c.played]
	}
	return []string{c.opening, input, `],"previous_response_id":"`, c.parent, `"}`}
}

// answered takes in the response to the last request.
func (c *conversation) answered(serial string) {
	c.parent = "resp_" + serial
	if !c.ready() {
		c.played++
		c.scriptsEnd = c.parent
		return
	}
	c.added += "," + fmt.Sprintf(message, serial) + "," + c.question()
	c.turns++
	if c.turns == c.length() {
		c.turns = 0
		c.added = ""
		c.parent = c.scriptsEnd
	}
}
