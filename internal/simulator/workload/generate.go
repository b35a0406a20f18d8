package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A Style is a kind of conversation.
type Style int

// The styles.
const (
	ToolHeavy   Style = iota // long tool loops, like recorded coding sessions
	ProseHeavy               // mostly discussion, so masking frees little
	HugeOutputs              // logs and whole files, up to 100 KB each
	Support                  // no code: many seldom-used tools, whose facts are quoted much later
)

// A styleParams is a style's numbers. Sizes are in bytes.
type styleParams struct {
	name              string
	answers           float64 // the share of replies that call no tool
	question, answer  int     // medians
	output, maxOutput int     // the median and the limit
}

var habits = [...]styleParams{
	ToolHeavy:   {"tool-heavy", 0.12, 150, 900, 2050, 40_000},
	ProseHeavy:  {"prose-heavy", 0.7, 700, 2000, 500, 8000},
	HugeOutputs: {"huge-outputs", 0.1, 150, 600, 12_000, 100_000},
	Support:     {"support", 0.35, 150, 400, 2500, 20_000},
}

// Styles returns every style.
func Styles() []Style { return []Style{ToolHeavy, ProseHeavy, HugeOutputs, Support} }

func (s Style) String() string { return habits[s].name }

// Generate returns a conversation that needs no repair on any turn: model items
// have ids only after a reasoning item, which has an id and a blob.
func Generate(seed uint64, style Style, turns int) Conversation {
	g := newGenerator(seed, style)
	c, send := g.open(8000)
	clock := 0.0
	for range turns {
		reply, next := g.step(g.chance(0.8))
		turn := Turn{Send: send, Reply: reply, At: clock, Seconds: float64(1000+g.size(5000, 90_000)) / 1000}
		c.Turns = append(c.Turns, turn)
		send = next
		clock += turn.Seconds + float64(g.size(500, 60_000))/1000
	}
	return c
}

type generator struct {
	writer
	styleParams
	style    Style
	contents map[string]string // of each file that was read, as it was last shown
	lastRead string            // a key of contents
	records  [][]string        // the facts of each record that was looked up
}

func newGenerator(seed uint64, style Style) *generator {
	w := writer{Rand: rand.New(rand.NewPCG(seed, uint64(style))), sentences: codingSentences}
	if style == Support {
		w.sentences = supportSentences
	}
	return &generator{writer: w, styleParams: habits[style], style: style, contents: map[string]string{}}
}

// item has the fields of every type that we make, in the order of real clients.
type item struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Role      string `json:"role,omitempty"`
	Content   []part `json:"content,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Summary   []part `json:"summary,omitzero"`
	Blob      string `json:"encrypted_content,omitempty"`
	Name      string `json:"name,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Input     string `json:"input,omitempty"`
	Output    string `json:"output,omitempty"`
}

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

var idPrefixes = map[string]string{"reasoning": "rs", "message": "msg", "function_call": "fc", "custom_tool_call": "ctc"}

func client(role, text string) json.RawMessage {
	return encode(item{Type: "message", Role: role, Content: []part{{"input_text", text}}})
}

func say(phase, text string) item {
	return item{Type: "message", Role: "assistant", Phase: phase, Content: []part{{"output_text", text}}}
}

// open returns the head, with instructions of about a size, and the first items.
func (g *generator) open(instructions int) (Conversation, []json.RawMessage) {
	role := "coding"
	tools := []json.RawMessage{
		simulator.Tool("exec_command", "cmd", "workdir").JSON(),
		simulator.Object{"type": "custom", "name": "apply_patch"}.JSON(),
	}
	if g.style == Support {
		role = "support"
		tools = supportTools()
	}
	c := Conversation{Model: "gpt-sim", Instructions: "You are a " + role + " agent. " + g.prose(instructions), Tools: tools}
	return c, []json.RawMessage{client("developer", g.prose(instructions/8)), client("user", g.prose(g.question))}
}

// step returns one reply and what the client sends after it. A reply that
// reasons is a whole run; any other has no ids.
func (g *generator) step(reasons bool) (reply, next []json.RawMessage) {
	var made []item
	if reasons {
		made = append(made, item{Type: "reasoning", Summary: []part{}, Blob: g.blob()})
	}
	if g.chance(g.answers) {
		made = append(made, say("final_answer", g.prose(g.size(g.answer, 12_000))+g.quoteFacts()))
		next = append(next, client("user", g.prose(g.size(g.question, 8000))))
	} else {
		if g.chance(0.6) {
			made = append(made, say("commentary", g.prose(g.size(150, 1000))))
		}
		for more := true; more; more = len(next) < 5 && g.chance(0.35) {
			call, output := g.useTool()
			call.CallID = g.id("call", 24)
			made = append(made, call)
			next = append(next, encode(item{Type: call.Type + "_output", CallID: call.CallID, Output: output}))
		}
	}
	for _, it := range made {
		if reasons {
			it.ID = g.id(idPrefixes[it.Type], 50)
		}
		reply = append(reply, encode(it))
	}
	return reply, next
}

func (g *generator) useTool() (call item, output string) {
	if g.style == Support {
		return g.useSupportTool()
	}
	size := g.size(g.output, g.maxOutput)
	file := g.knownFile()
	var command string
	switch n := g.IntN(20); {
	case n < 3:
		if g.contents[file] == "" {
			file = cmp.Or(g.lastRead, file)
		}
		return g.patch(file), "Success. Updated the following files:\nM " + file + "\n"
	case n < 12:
		command, output = fmt.Sprintf("sed -n '1,%dp' %s", 1+size/40, file), g.text(codeLines, size, 0)
		g.contents[file] = output
		g.lastRead = file
	case n < 15:
		command, output = fmt.Sprintf("rg -n %q internal", g.word('I', 0)), g.text(searchLines, size, 0.05)
	case n < 16:
		command, output = "rg --files internal", g.text(listLines, min(size, 3000), 0.4)
	default:
		command, output = "go test -v ./internal/"+g.pick(nouns)+"/...", g.text(testLines, size, 0)
	}
	arguments := simulator.Object{"cmd": command, "workdir": "/srv/project"}.JSON()
	return item{Type: "function_call", Name: "exec_command", Arguments: string(arguments)},
		fmt.Sprintf("Exit code: 0\nWall time: %.2f seconds\nOutput:\n%s", g.Float64(), output)
}

// patch edits a file. Its context and the lines that it removes are a stretch
// of the file as it was last read, for as long as that lasts.
func (g *generator) patch(file string) item {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n*** Update File: " + file + "\n@@\n")
	fresh := g.text(codeLines, g.size(1100, 25_000), 0)
	old := slices.Collect(strings.Lines(g.contents[file]))
	old = old[len(fresh)%(1+len(old)/2):] // start somewhere in the first half
	for line := range strings.Lines(fresh) {
		mark := g.pick([]string{" ", "+", "+", "-"})
		if mark != "+" && len(old) > 0 {
			line = old[0]
			old = old[1:]
		}
		patch.WriteString(mark + line)
	}
	patch.WriteString("*** End Patch\n")
	return item{Type: "custom_tool_call", Name: "apply_patch", Input: patch.String()}
}
