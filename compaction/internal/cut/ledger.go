package cut

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// The ledger's sections. It is built by code, since a summary forgets names.
// Stored summaries hold these headings, so a changed one must still be read.
const (
	changedHeading  = "\n\n[turnmend: files changed by patch and edit tools, newest first]\n"
	usedHeading     = "\n\n[turnmend: files named in tool calls, newest first]\n"
	seenHeading     = "\n\n[turnmend: other files that were seen, newest first]\n"
	commandsHeading = "\n\n[turnmend: commands that were run, newest first]\n"
	actionsHeading  = "\n\n[turnmend: other tool calls and their outcomes, newest first]\n"
)

const (
	maxCommands       = 20
	maxCommandLength  = 120
	maxActionsPerTool = 8 // so that a busy tool does not push out a rare one
	maxLedgerLine     = 400
	maxAwaitedCalls   = 4096

	outcomeMark = " → "
	deletedMark = " (deleted)"
)

// ledger lists the files, commands and other actions of a history in at most size bytes.
func ledger(items []*responses.Item, size int) string {
	b := ledgerBuilder{
		changed:   newLedgerSection(changedHeading, "\n", size/4),
		used:      newLedgerSection(usedHeading, "\n", size/4),
		seen:      newLedgerSection(seenHeading, " ", size),
		commands:  newLedgerSection(commandsHeading, "\n", size/5),
		actions:   newLedgerSection(actionsHeading, "\n", size/4),
		actionsOf: map[string]int{},
		outputs:   map[string]*responses.Item{},
	}
	for _, it := range slices.Backward(items) {
		b.addItem(it)
	}
	return b.text(size)
}

// A ledgerBuilder takes a history's items from the newest back.
type ledgerBuilder struct {
	changed, used, seen, commands, actions *ledgerSection

	actionsOf map[string]int             // how many actions are listed, by tool
	outputs   map[string]*responses.Item // by call id, until the call is reached
}

func (b *ledgerBuilder) addItem(it *responses.Item) {
	if it.IsOutput() && len(b.outputs) < maxAwaitedCalls {
		b.outputs[it.CallID] = it
	}
	switch {
	case it.Kind.HoldsState || it.IsInstruction():
		return
	case it.IsCall():
		b.addCall(it, b.outputs[it.CallID])
		delete(b.outputs, it.CallID)
	case it.Type == responses.Message:
		b.addMessage(it)
	case it.Type == "mcp_call":
		b.addCall(it, it)
	}
	if hasOutput(it) && it.Type != responses.ImageCall {
		b.addSeen(it.Get(outputField(it)))
	}
}

func (b *ledgerBuilder) addMessage(message *responses.Item) {
	if message.Role == "assistant" {
		text := responses.Text(message.Get("content"))
		if strings.HasPrefix(text, summaryOpening) {
			b.addEarlierLedger(text)
		}
	}
	b.addSeen(message.Get("content"))
}

func (b *ledgerBuilder) addEarlierLedger(summary string) {
	for line := range b.changed.linesIn(summary) {
		b.addChange(line)
	}
	for line := range b.used.linesIn(summary) {
		b.used.add(line, line)
	}
	for line := range b.commands.linesIn(summary) {
		b.addCommand(line)
	}
	for line := range b.actions.linesIn(summary) {
		b.addAction(line)
	}
}

// addCall takes a call and its output, which is nil if it has none.
func (b *ledgerBuilder) addCall(call, output *responses.Item) {
	tool := cmp.Or(call.Get("name").Str(), strings.TrimSuffix(call.Type, "_call"))
	arguments := callArguments(call)
	b.addUsed(arguments)

	if changes := fileChanges(tool, arguments); len(changes) > 0 {
		b.addEdit(tool, changes, editOutcome(output))
		return
	}
	commands := commandsIn(arguments)
	for at, command := range slices.Backward(commands) {
		if b.wantsCommand(command) {
			b.addCommand(command + commandOutcome(output, at).suffix())
		}
	}
	if len(commands) > 0 || call.Type == responses.ComputerCall || !b.wantsAction(tool) {
		return
	}
	outcome := actionOutcome(output)
	if outcome.failed || !readingTools[strings.ToLower(tool)] {
		b.addAction(tool + " " + jsonOnOneLine(arguments, maxCommandLength) + outcome.suffix())
	}
}

// addEdit lists the files as changed, or the attempt as an action if it is not known to have worked.
func (b *ledgerBuilder) addEdit(tool string, changes []string, outcome callOutcome) {
	if outcome.failed || outcome.unknown {
		b.addAction(tool + " " + clippedLine(strings.Join(changes, " "), maxCommandLength) + outcome.suffix())
		return
	}
	for _, change := range changes {
		b.addChange(change)
	}
}

func (b *ledgerBuilder) addChange(line string) {
	b.changed.add(strings.TrimSuffix(line, deletedMark), line)
}

func (b *ledgerBuilder) wantsCommand(command string) bool {
	return len(b.commands.lines) < maxCommands && b.commands.wants(command)
}

// addCommand lists a command once, with its newest outcome.
func (b *ledgerBuilder) addCommand(line string) {
	command, _, _ := strings.Cut(line, outcomeMark)
	if b.wantsCommand(command) {
		b.commands.add(command, line)
	}
}

func (b *ledgerBuilder) wantsAction(tool string) bool {
	return !b.actions.full && b.actionsOf[tool] < maxActionsPerTool
}

func (b *ledgerBuilder) addAction(line string) {
	tool, _, _ := strings.Cut(line, " ")
	if b.wantsAction(tool) && b.actions.add(line, line) {
		b.actionsOf[tool]++
	}
}

func (b *ledgerBuilder) addUsed(arguments responses.Value) {
	if b.used.full && b.seen.full {
		return
	}
	eachPath(arguments, func(path string) bool {
		b.used.add(path, path)
		b.seen.add(baseName(path), baseName(path))
		return !b.used.full || !b.seen.full
	})
}

func (b *ledgerBuilder) addSeen(v responses.Value) {
	if b.seen.full {
		return
	}
	eachPath(v, func(path string) bool {
		b.seen.add(baseName(path), baseName(path))
		return !b.seen.full
	})
}

// text names each file in one section only. The files that were merely seen get the room that is left.
func (b *ledgerBuilder) text(size int) string {
	b.used.lines = slices.DeleteFunc(b.used.lines, func(path string) bool { return b.changed.keys[path] })
	named := map[string]bool{}
	for _, line := range slices.Concat(b.changed.lines, b.used.lines) {
		named[baseName(strings.TrimSuffix(line, deletedMark))] = true
	}
	start := b.changed.String() + b.used.String()
	end := b.commands.String() + b.actions.String()
	others := newLedgerSection(seenHeading, " ", size-len(start)-len(end))
	for _, name := range b.seen.lines {
		if !named[name] {
			others.add(name, name)
		}
	}
	return start + others.String() + end
}
