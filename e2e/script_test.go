//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A script is a conversation: for each task the model reads some files, one a
// step, and then answers. Every text has a mark that tests can look for.
type script struct {
	tasks, reads int
	fileSize     int // bytes in each file
	proseSize    int // bytes that the model says before each read

	summaryTakes time.Duration
	// tamper may change the reply to the nth accepted turn, counted from 0. A
	// reply that is cut is given again on the next turn.
	tamper func(n int, reply *simulator.Reply)
}

const (
	ourSummaryRequest   = "[turnmend: summary request]"
	codexSummaryRequest = "You are performing a CONTEXT CHECKPOINT COMPACTION"
	summaryMark         = "[notes on the work so far]"
)

func prompt(task int) string      { return fmt.Sprintf("[task %d] Read the files.", task) }
func answer(task int) string      { return fmt.Sprintf("[done %d]", task) }
func fileName(n int) string       { return fmt.Sprintf("chapter-%03d-of-the-manual.txt", n) }
func fileMark(name string) string { return "[text of " + name + "]" }

// readCommand is the shell's form of the clients' tool. Cut inside the file's name, it still runs.
func readCommand(file string) string { return "echo >>ran.log " + file + "; cat " + file }

func filler(size int) string {
	const line = "the quick brown fox jumps over the lazy dog and runs on\n"
	return strings.Repeat(line, size/len(line))
}

func series(n int, element func(int) string) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = element(i)
	}
	return all
}

func (s script) prompts() []string { return series(s.tasks, prompt) }
func (s script) answers() []string { return series(s.tasks, answer) }
func (s script) files() []string   { return series(s.tasks*s.reads, fileName) }

// textOf returns all that a model reads in the items.
func textOf(items ...simulator.Item) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(item.Text())
	}
	return text.String()
}

func endsWith(r simulator.Request, mark string) bool {
	return len(r.Items) > 0 && strings.Contains(r.Items[len(r.Items)-1].Text(), mark)
}

func asksForSummary(r simulator.Request) bool {
	return endsWith(r, ourSummaryRequest) || endsWith(r, codexSummaryRequest)
}

// A player is a model that follows a script. It keeps its own place, because a
// compacted history no longer shows it.
type player struct {
	script
	call func(file string) simulator.Item

	mu    sync.Mutex
	step  int
	turns []turn
}

// A turn is a request that the model answered with a step of its script.
type turn struct {
	simulator.Request
	task, read int // the task in hand, and how many of its files were read
}

func (p *player) reply(ctx context.Context, r simulator.Request) simulator.Reply {
	if asksForSummary(r) {
		select {
		case <-time.After(p.summaryTakes):
		case <-ctx.Done():
		}
		return simulator.Reply{Output: []simulator.Item{simulator.Say(summaryMark + " Some files were read. Go on with the rest. " + simulator.SummaryFiller)}}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	task, read := p.step/(p.reads+1), p.step%(p.reads+1)
	output := []simulator.Item{simulator.Reasoning("", "")}
	switch {
	case read == p.reads:
		output = append(output, simulator.Say(answer(task)))
	case p.proseSize > 0:
		output = append(output, simulator.Say(fmt.Sprintf("[thought %d]\n%s", p.step, filler(p.proseSize))))
		fallthrough
	default:
		output = append(output, p.call(fileName(task*p.reads+read)))
	}
	reply := simulator.Reply{Output: output}
	if p.tamper != nil {
		p.tamper(len(p.turns), &reply)
	}
	p.turns = append(p.turns, turn{r, task, read})
	if !reply.CutInArguments {
		p.step++
	}
	return reply
}

func (p *player) played() []turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turns
}
