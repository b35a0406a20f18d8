package toolmap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A fault says what is wrong with a call's arguments, in words of ours, or is "".
type fault string

const notAnObject fault = "the arguments must be one JSON object"

// parseArguments reads arguments, and mends what has only one meaning: a bare
// control character in a string, and an object that was encoded twice.
func parseArguments(arguments string) responses.Value {
	parsed := responses.Read(arguments)
	if !parsed.Exists() {
		return responses.Read(escapeControls(arguments))
	}
	if inner := responses.Read(parsed.Str()); inner.IsObject() {
		return inner
	}
	return parsed
}

func escapeControls(text string) string {
	var out []byte
	var inString, escaped bool
	for _, b := range []byte(text) {
		isBare := inString && !escaped && b < ' '
		if isBare {
			out = fmt.Appendf(out, `\u%04x`, b)
		} else {
			out = append(out, b)
		}
		if b == '"' && !escaped {
			inString = !inString
		}
		escaped = b == '\\' && !escaped
	}
	return string(out)
}

// startsAsObject tells an attempt at JSON from a block of code.
var startsAsObject = regexp.MustCompile(`^\s*\{\s*("|'|$)`)

// readInput unwraps a custom tool's input. A model that has named the one
// argument otherwise, or has written plain text, has still written the input.
func readInput(arguments string) (string, fault) {
	const wrong = "the only argument must be the string input"
	parsed := parseArguments(arguments)
	if input := parsed.Get("input"); input.IsString() {
		return input.Raw(), ""
	}
	if members := slices.Collect(parsed.All()); parsed.IsObject() && len(members) == 1 && members[0].IsString() {
		return members[0].Raw(), ""
	}
	if parsed.IsString() {
		return parsed.Raw(), ""
	}
	isStructured := parsed.IsObject() || parsed.IsArray() || startsAsObject.MatchString(arguments)
	saysNothing := strings.TrimSpace(arguments) == "" || parsed.Raw() == "null"
	if isStructured || saysNothing {
		return "", wrong
	}
	return responses.Quote(arguments), ""
}

// readSearch leaves the members to the client, whose schema they follow.
func readSearch(arguments string) (string, fault) {
	if parsed := parseArguments(arguments); parsed.IsObject() {
		return parsed.Raw(), ""
	}
	return "", notAnObject
}

// A parameter is one member of a payload.
type parameter struct {
	key      string
	required bool
	must     string                       // what it must be
	read     func(responses.Value) string // returns its JSON, or "" if it is wrong
}

var (
	timeout      = parameter{"timeout_ms", false, "an integer", readInteger}
	shellMembers = []parameter{{"commands", true, "a list of strings", readCommands}, timeout, {"max_output_length", false, "an integer", readInteger}}
	execMembers  = []parameter{
		{"command", true, "a list of strings", readArgv}, {"env", false, "an object of strings", readEnv}, timeout,
		{"working_directory", false, "a string", readString}, {"user", false, "a string", readString}, {"type", false, "exec", oneOf("exec")},
	}
	patchMembers = []parameter{
		{"type", true, "create_file or update_file or delete_file", oneOf("create_file", "update_file", "delete_file")},
		{"path", true, "the name of a file", readPath}, {"diff", false, "a string", readString}, {"move_to", false, "the name of a file", readPath},
	}
)

// readMembers refuses a member that it does not know: a client would ignore it, and so do something else than was meant.
func readMembers(arguments string, parameters []parameter) (*responses.Object, fault) {
	parsed := parseArguments(arguments)
	if !parsed.IsObject() {
		return nil, notAnObject
	}
	payload := responses.Edit(parsed)
	var keys []string
	for _, p := range parameters {
		keys = append(keys, p.key)
		given := parsed.Get(p.key)
		if given.IsNull() && !p.required {
			continue
		}
		raw := p.read(given)
		if raw == "" {
			return nil, fault(p.key + " must be " + p.must)
		}
		payload.Raw(p.key, raw)
	}
	for member := range parsed.All() {
		if !member.IsEmpty() && !slices.Contains(keys, member.Key()) {
			return nil, fault("the only arguments are " + strings.Join(keys, " and "))
		}
	}
	return payload, ""
}

func readShell(arguments string) (string, fault) {
	action, wrong := readMembers(arguments, shellMembers)
	if wrong != "" {
		return "", wrong
	}
	return action.String(), ""
}

func readExec(arguments string) (string, fault) {
	action, wrong := readMembers(arguments, execMembers)
	if wrong != "" {
		return "", wrong
	}
	return action.Str("type", "exec").Fill("env", "{}").String(), ""
}

func readPatch(arguments string) (string, fault) {
	operation, wrong := readMembers(arguments, patchMembers)
	if wrong != "" {
		return "", wrong
	}
	if operation.Get("type").Str() != "delete_file" && operation.Get("diff").IsNull() {
		return "", "diff must be a string"
	}
	return operation.String(), ""
}

func rawIf(isRight bool, v responses.Value) string {
	if isRight {
		return v.Raw()
	}
	return ""
}

func readString(v responses.Value) string { return rawIf(v.IsString(), v) }
func readPath(v responses.Value) string   { return rawIf(v.Str() != "", v) }
func readEnv(v responses.Value) string    { return rawIf(v.IsObject() && holdsOnlyStrings(v), v) }

func oneOf(words ...string) func(responses.Value) string {
	return func(v responses.Value) string { return rawIf(slices.Contains(words, v.Str()), v) }
}

func holdsOnlyStrings(v responses.Value) bool {
	for member := range v.All() {
		if !member.IsString() {
			return false
		}
	}
	return true
}

// readInteger takes a whole number however it is spelled, in quotes too.
func readInteger(v responses.Value) string {
	if v.IsString() {
		v = responses.Read(v.Str())
	}
	return integerOf(v)
}

// readCommands takes one command for a list of one, and a list that was encoded twice for that list.
func readCommands(v responses.Value) string {
	if inner := responses.Read(v.Str()); inner.IsArray() {
		v = inner
	}
	if v.Str() != "" {
		return responses.Array(v.Raw())
	}
	return rawIf(v.IsArray() && !v.IsEmpty() && holdsOnlyStrings(v), v)
}

// readArgv does not guess how a line splits into a program and its arguments.
func readArgv(v responses.Value) string {
	if len(strings.Fields(v.Str())) > 1 && !responses.Read(v.Str()).IsArray() {
		return ""
	}
	return readCommands(v)
}
