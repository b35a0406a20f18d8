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
	editsHeading    = "\n\n[turnmend: edits that were tried, and the tools' answers, newest first]\n"
	usedHeading     = "\n\n[turnmend: files named in tool calls, newest first]\n"
	seenHeading     = "\n\n[turnmend: other files that were seen, newest first]\n"
	commandsHeading = "\n\n[turnmend: commands that were run, newest first]\n"
	actionsHeading  = "\n\n[turnmend: other tool calls and their outcomes, newest first]\n"

	// changedHeading is only read. Under it, earlier releases listed the edits that seemed to have worked.
	changedHeading = "\n\n[turnmend: files changed by patch and edit tools, newest first]\n"
)

const (
	maxCommands       = 20
	maxCommandLength  = 120
	maxActionsPerTool = 8 // so that a busy tool does not push out a rare one
	maxAnswersPerFile = 3 // and a busy file no other
	maxLedgerLine     = 400
	maxAwaitedCalls   = 4096

	outcomeMark = " → "
	deletedMark = " (deleted)"
)

// ledger lists the files, commands and other actions of a history in at most size bytes.
func ledger(items []*responses.Item, size int) string {
	b := ledgerBuilder{
		edits:     newLedgerSection(editsHeading, "\n", size/4),
		used:      newLedgerSection(usedHeading, "\n", size/4),
		seen:      newLedgerSection(seenHeading, " ", size),
		commands:  newLedgerSection(commandsHeading, "\n", size/5),
		actions:   newLedgerSection(actionsHeading, "\n", size/4),
		actionsOf: map[string]int{},
		answersOf: map[string]int{},
		outputs:   map[string]*responses.Item{},
	}
	for _, it := range slices.Backward(items) {
		b.addItem(it)
	}
	return b.text(size)
}

// withoutLedger returns a summary as far as its ledger.
func withoutLedger(summary string) string {
	for _, heading := range [...]string{editsHeading, changedHeading, usedHeading, seenHeading, commandsHeading, actionsHeading} {
		summary, _, _ = strings.Cut(summary, heading)
	}
	return summary
}

// A ledgerBuilder takes a history's items from the newest back.
type ledgerBuilder struct {
	edits, used, seen, commands, actions *ledgerSection

	actionsOf map[string]int             // how many actions are listed, by tool
	answersOf map[string]int             // how many answers to edits are listed, by file
	outputs   map[string]*responses.Item // by call id, until the call is reached
}

func (b *ledgerBuilder) addItem(it *responses.Item) {
	if isOutput(it) && len(b.outputs) < maxAwaitedCalls {
		b.outputs[it.CallID] = it
	}
	switch {
	case it.Kind.HoldsState || it.IsInstruction():
		return
	case isCall(it):
		b.addCall(it, b.outputs[it.CallID])
		delete(b.outputs, it.CallID)
	case it.Type == responses.Message:
		b.addMessage(it)
	case it.IsTask():
		b.addSeen(it.Get(taskField(it)))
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
	for _, line := range linesUnder(editsHeading, summary) {
		b.addEdit(line)
	}
	for _, line := range linesUnder(changedHeading, summary) {
		b.addEdit(withOutcome(line, "changed"))
	}
	for _, line := range linesUnder(usedHeading, summary) {
		b.used.add(line, line)
	}
	for _, line := range linesUnder(commandsHeading, summary) {
		b.addCommand(line)
	}
	for _, line := range linesUnder(actionsHeading, summary) {
		b.addAction(line)
	}
}

// addCall takes a call and its output, which is nil if it has none.
func (b *ledgerBuilder) addCall(call, output *responses.Item) {
	tool := cmp.Or(call.Get("name").Str(), strings.TrimSuffix(call.Type, "_call"))
	arguments := callArguments(call)
	b.addUsed(arguments)

	if changes := fileChanges(tool, arguments); len(changes) > 0 {
		answer := answerOf(output)
		for _, change := range changes {
			b.addEdit(withOutcome(change, answer))
		}
		return
	}
	commands := commandsIn(arguments)
	for at, command := range slices.Backward(commands) {
		if b.wantsCommand(command) {
			b.addCommand(withOutcome(command, commandOutcome(output, at)))
		}
	}
	isAction := len(commands) == 0 && call.Type != responses.ComputerCall && !readingTools[strings.ToLower(tool)]
	if isAction && b.wantsAction(tool) {
		b.addAction(withOutcome(tool+" "+jsonOnOneLine(arguments, maxCommandLength), answerOf(output)))
	}
}

// addEdit lists a file with each of its newest different answers, so that a refused edit does not hide one that worked.
func (b *ledgerBuilder) addEdit(line string) {
	file := editedFile(line)
	if b.answersOf[file] < maxAnswersPerFile && b.edits.add(line, line) {
		b.answersOf[file]++
	}
}

// editedFile returns the path in a line about an edit.
func editedFile(line string) string {
	path, _, _ := strings.Cut(line, outcomeMark)
	return strings.TrimSuffix(path, deletedMark)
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
	edited := map[string]bool{}
	named := map[string]bool{}
	for _, line := range b.edits.lines {
		edited[editedFile(line)] = true
		named[baseName(editedFile(line))] = true
	}
	b.used.lines = slices.DeleteFunc(b.used.lines, func(path string) bool { return edited[path] })
	for _, path := range b.used.lines {
		named[baseName(path)] = true
	}
	start := b.edits.String() + b.used.String()
	end := b.commands.String() + b.actions.String()
	others := newLedgerSection(seenHeading, " ", size-len(start)-len(end))
	for _, name := range b.seen.lines {
		if !named[name] {
			others.add(name, name)
		}
	}
	return start + others.String() + end
}
