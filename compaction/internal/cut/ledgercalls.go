package cut

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxChangesPerCall = 1000

// The names that common agents give their file tools, in lower case.
var (
	writingTools = wordSet(`write write_file writefile write_to_file create_file edit edit_file multiedit multi_edit notebookedit
		str_replace replace replace_in_file search_replace replace_string_in_file insert_edit_into_file apply_diff delete_file`)
	readingTools = wordSet(`read read_file readfile view view_file view_image glob grep grep_files ls list list_dir list_files list_directory`)
	// An editor tool takes one of these as its command.
	editorCommands = wordSet(`create str_replace insert undo_edit`)
)

// callArguments returns a call's payload, parsed if it is JSON in a string.
func callArguments(call *responses.Item) responses.Value {
	if isUnknownCall(call) {
		return responses.Edit(call.Value).Delete("type").Delete("id").Delete("call_id").Delete("status").Value()
	}
	if call.Type != responses.FunctionCall && call.Type != "mcp_call" {
		return call.Get(call.Kind.Payload)
	}
	payload := call.Get("arguments")
	arguments, err := responses.ParseValue(payload.Str())
	if err != nil {
		return payload
	}
	return arguments
}

// fileChanges returns the files that a call sets out to change, as the ledger's lines.
func fileChanges(tool string, arguments responses.Value) []string {
	tool = strings.ToLower(tool)
	path := ""
	for _, key := range [...]string{"path", "file_path", "filePath", "target_file", "notebook_path"} {
		path = cmp.Or(path, clippedLine(arguments.Get(key).Str(), maxPathLength))
	}
	isPatch := tool == "apply_patch" || tool == "patch"
	patchDeletes := isPatch && arguments.Get("type").Str() == "delete_file"
	deletes := tool == "delete_file" || patchDeletes
	writes := isPatch || writingTools[tool] || editorCommands[arguments.Get("command").Str()]
	if path != "" && deletes {
		return []string{path + deletedMark}
	}
	if path != "" && writes {
		return []string{path}
	}
	runsPatch := func(command string) bool { return strings.Contains(command, "apply_patch") }
	if isPatch || slices.ContainsFunc(commandsIn(arguments), runsPatch) {
		return appendPatchedFiles(nil, arguments)
	}
	return nil
}

// appendPatchedFiles adds the files that the patches in a value's strings name.
func appendPatchedFiles(changes []string, v responses.Value) []string {
	for line := range strings.Lines(v.Str()) {
		header, isHeader := strings.CutPrefix(line, "*** ")
		if !isHeader || len(changes) >= maxChangesPerCall {
			continue
		}
		verb, path, _ := strings.Cut(header, ": ")
		switch verb {
		case "Add File", "Update File", "Move to":
			changes = append(changes, clippedLine(path, maxPathLength))
		case "Delete File":
			changes = append(changes, clippedLine(path, maxPathLength)+deletedMark)
		}
	}
	for member := range v.All() {
		changes = appendPatchedFiles(changes, member)
	}
	return changes
}

// commandsIn returns the first commands of a call, each on one short line.
func commandsIn(arguments responses.Value) []string {
	var commands []string
	for command := range arguments.Get("commands").All() {
		if len(commands) == maxCommands {
			break
		}
		commands = append(commands, clippedLine(command.Str(), maxCommandLength))
	}
	for _, command := range [...]responses.Value{arguments.Get("cmd"), arguments.Get("command")} {
		text := command.Str()
		for word := range command.All() {
			if len(text) > maxCommandLength {
				break
			}
			text += " " + word.Str()
		}
		isEditorView := text == "view" && arguments.Get("path").Exists()
		if text != "" && !isEditorView {
			commands = append(commands, clippedLine(text, maxCommandLength))
		}
	}
	return commands
}
