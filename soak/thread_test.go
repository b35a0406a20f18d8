//go:build linux && soak

package soak

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

const toolName = "read_file"

// words are those that no log or page of turnmend's has a reason to hold.
var words = strings.Fields("walrus quince fjord marzipan obelisk tundra zither lagoon nutmeg gazebo ocelot paprika")

// A style is a kind of conversation.
type style int

const (
	prose     style = iota // needs summaries
	toolLoop               // is masked, and now and then loses an output
	poisoned               // gains reasoning that the provider cannot read
	endpoint               // compacts by /responses/compact
	trigger                // compacts by a compaction_trigger
	twin                   // is the same, byte for byte, as another tenant's
	chained                // names its last response as the parent
	referring              // sends references in place of the model's items
	onSocket               // is chained, over a WebSocket
	styles
)

// keeps reports whether a style relies on the responses that turnmend keeps.
func (s style) keeps() bool { return s >= chained }

// continued names the count of a style's turns that built on a kept response.
func continued(s style) string {
	return "client: continued " + map[style]string{chained: "by previous_response_id", referring: "by item_reference", onSocket: "on a socket"}[s]
}

// A thread is one conversation, as its client keeps it.
type thread struct {
	style        style
	number       int
	tenant, mark string
	random       *rand.Rand
	history      []simulator.Item // after the parent, if there is one

	socket *socket // nil until the next call opens one
	began  time.Time
	parent string         // the id of the last response, in a style that keeps
	answer simulator.Item // the last item of that response
	lost   bool           // an outage took its kept responses
}

func newThread(s style, tenant, number int) *thread {
	return &thread{
		style: s, number: number, tenant: mark("tenant", tenant), mark: mark("thread", number),
		random: rand.New(rand.NewPCG(*seed, uint64(number))), began: time.Now(),
	}
}

// text returns about so many bytes, with the thread's mark.
func (th *thread) text(size int) string {
	var text strings.Builder
	for text.WriteString(th.mark); text.Len() < size; {
		text.WriteString(" " + words[th.random.IntN(len(words))])
	}
	return text.String()
}

// ask adds what the client has to say before a turn.
func (th *thread) ask(turn int) {
	if last := len(th.history) - 1; last >= 0 && th.history[last].Type() == "function_call" && turn%9 != 0 {
		th.history = append(th.history, simulator.Output(th.history[last].Str("call_id"), th.text(3000)))
		return
	}
	if th.style == poisoned && turn%8 == 3 {
		id := strings.Repeat("0", 24) + strconv.Itoa(turn)
		th.history = append(th.history, simulator.Reasoning("rs_"+id, badBlob(th.number+turn)), simulator.Say(th.text(50)).With("id", "msg_"+id))
	}
	if th.style != toolLoop {
		th.history = append(th.history, simulator.Say(th.text(1500)))
	}
	th.history = append(th.history, simulator.User(th.text(200)))
}

// keep adds a reply to the history. A twin leaves it out, since it names its tenant.
func (th *thread) keep(id string, output []simulator.Item) {
	if th.style.keeps() {
		th.parent = id
		th.answer = output[len(output)-1]
	}
	switch {
	case th.style == referring:
		for _, item := range output {
			th.history = append(th.history, simulator.Reference(item.ID()))
		}
	case th.style.keeps():
		th.history = nil
	case th.style != twin:
		th.history = append(th.history, output...)
	}
}

func (th *thread) body(stream bool, extra ...simulator.Item) []byte {
	fields := simulator.Object{"store": th.style.keeps(), "stream": stream, "instructions": "Work on " + th.mark}
	if th.parent != "" && th.style != referring {
		fields = fields.With("previous_response_id", th.parent)
	}
	if th.style == toolLoop {
		fields = fields.With("tools", []simulator.Object{simulator.Tool(toolName, "path")})
	}
	return simulator.Body(fields, append(th.history[:len(th.history):len(th.history)], extra...)...)
}
