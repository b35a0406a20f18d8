package compaction

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// The ledger's sections. It is built by code, since a summary forgets names.
const (
	usedHeading     = "\n\n[turnmend: files named in tool calls, newest first]\n"
	seenHeading     = "\n\n[turnmend: other files that were seen, newest first]\n"
	commandsHeading = "\n\n[turnmend: commands that were run, newest first]\n"

	maxCommands      = 20
	maxCommandLength = 120
)

// ledger lists the files and commands of a history in about size bytes.
func ledger(items []*responses.Item, size int) string {
	var used, seen, commands []string // newest first, with repeats
	for _, it := range slices.Backward(items) {
		if it.IsCall() {
			arguments := callArguments(it)
			used = appendPaths(used, arguments)
			commands = appendCommands(commands, arguments)
			continue
		}
		if it.Type == responses.Message {
			// A sealed item brings an earlier ledger with it.
			text := responses.Text(it.Get("content"))
			if it.Role == "assistant" && strings.HasPrefix(text, summaryHeading) {
				used = append(used, section(text, usedHeading)...)
				commands = append(commands, section(text, commandsHeading)...)
			}
			if !it.IsInstruction() {
				seen = slices.AppendSeq(seen, paths(text))
			}
			continue
		}
		if it.Kind.Payload != "" && !it.Kind.HoldsState {
			seen = appendPaths(seen, it.Get(it.Kind.Payload))
		}
	}

	listedCommands := firstDistinct(commands, size/8, nil)
	listedCommands = listedCommands[:min(len(listedCommands), maxCommands)]
	listedPaths := firstDistinct(used, size/4, nil)
	named := map[string]bool{}
	for _, path := range listedPaths {
		named[baseName(path)] = true
	}
	others := slices.Concat(used, seen)
	for at, path := range others {
		others[at] = baseName(path)
	}
	text := list(usedHeading, listedPaths, "\n")
	end := list(commandsHeading, listedCommands, "\n")
	return text + list(seenHeading, firstDistinct(others, size-len(text)-len(end), named), " ") + end
}

// callArguments returns a call's payload, parsed if it is a function's JSON in a string.
func callArguments(call *responses.Item) responses.Value {
	payload := call.Get(call.Kind.Payload)
	if call.Type != responses.FunctionCall {
		return payload
	}
	arguments, err := responses.ParseValue(payload.Str())
	if err != nil {
		return payload
	}
	return arguments
}

// appendPaths adds the paths in every string of a value.
func appendPaths(found []string, v responses.Value) []string {
	found = slices.AppendSeq(found, paths(v.Str()))
	for member := range v.All() {
		if key := member.Key(); key != "image_url" && key != "file_data" {
			found = appendPaths(found, member)
		}
	}
	return found
}

func appendCommands(found []string, arguments responses.Value) []string {
	add := func(command string) {
		command = command[:min(len(command), 4*maxCommandLength)]
		command = strings.Join(strings.Fields(command), " ")
		if len(command) > maxCommandLength {
			command = strings.ToValidUTF8(command[:maxCommandLength], "") + "…"
		}
		if command != "" {
			found = append(found, command)
		}
	}
	for _, command := range [...]responses.Value{arguments.Get("cmd"), arguments.Get("command")} {
		words := []string{command.Str()}
		for word := range command.All() {
			words = append(words, word.Str())
		}
		add(strings.Join(words, " "))
	}
	for command := range arguments.Get("commands").All() {
		add(command.Str())
	}
	return found
}

// firstDistinct returns as many different entries as fit in a size, leaving out those in skip.
func firstDistinct(entries []string, size int, skip map[string]bool) []string {
	var distinct []string
	taken := map[string]bool{}
	for _, e := range entries {
		if taken[e] || skip[e] {
			continue
		}
		size -= len(e) + 1
		if size < 0 {
			break
		}
		distinct = append(distinct, e)
		taken[e] = true
	}
	return distinct
}

func list(heading string, entries []string, separator string) string {
	if len(entries) == 0 {
		return ""
	}
	return heading + strings.Join(entries, separator)
}

func section(text, heading string) []string {
	_, rest, found := strings.Cut(text, heading)
	if !found {
		return nil
	}
	lines, _, _ := strings.Cut(rest, "\n\n")
	return strings.Split(lines, "\n")
}
