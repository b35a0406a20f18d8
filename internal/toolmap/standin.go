package toolmap

import (
	"encoding/base64"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A note is what the stand-in for a bad call holds. A stand-in has the kind that
// was announced, since the Agents SDKs end a run on a function that they lack.
// They run a call whatever its status, so it must fail by itself: it names a
// program or a file that does not exist, and the client's error repeats that name to the model.
//
// Neither part has a character that means anything to a shell.
type note struct {
	name    string // says what was wrong
	written string // the model's arguments, encoded
}

const (
	namePrefix    = "turnmend_bad_call__"
	writtenPrefix = "turnmend_written_"
)

func noteOf(wrong fault, arguments string) note {
	return note{
		name:    namePrefix + strings.ReplaceAll(string(wrong), " ", "_"),
		written: writtenPrefix + base64.RawURLEncoding.EncodeToString([]byte(arguments)),
	}
}

func (n note) line() string { return responses.Quote(n.name + " " + n.written) }

func inputStandIn(n note) string { return n.line() }

func searchStandIn(n note) string { return responses.NewObject().Str(n.name, n.written).String() }

func shellStandIn(n note) string {
	return responses.NewObject().Raw("commands", responses.Array(n.line())).String()
}

func execStandIn(n note) string {
	command := responses.Array(responses.Quote(n.name), responses.Quote(n.written))
	return responses.NewObject().Str("type", "exec").Raw("command", command).Raw("env", "{}").String()
}

// patchStandIn would fail even if its file were there, since its diff is none.
func patchStandIn(n note) string {
	return responses.NewObject().Str("type", "update_file").Str("path", n.name).Str("diff", n.written).String()
}

// unfinished returns the status of a stand-in. A patch cannot be incomplete.
func (k *kind) unfinished() string {
	if k.tool == "apply_patch" {
		return "in_progress"
	}
	return "incomplete"
}

// writtenIn returns the model's arguments if a payload is a stand-in's. One that only mentions a note is not.
func writtenIn(payload responses.Value) (arguments string, isStandIn bool) {
	if !startsNote(payload) {
		return "", false
	}
	_, after, found := strings.Cut(payload.Raw(), writtenPrefix)
	if !found {
		return "", false
	}
	encoded, _, _ := strings.Cut(after, `"`)
	written, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return "", false
	}
	if !responses.Read(string(written)).IsObject() {
		// Servers parse the arguments of past calls, and refuse a history in which they are no object.
		return responses.NewObject().Str("unparsed_arguments", string(written)).String(), true
	}
	return string(written), true
}

// startsNote reports whether a payload has a note's name where a stand-in does.
func startsNote(payload responses.Value) bool {
	for _, list := range [...]string{"commands", "command"} {
		for first := range payload.Get(list).All() {
			return first.HasPrefix(namePrefix)
		}
	}
	for member := range payload.All() {
		if strings.HasPrefix(member.Key(), namePrefix) {
			return true
		}
	}
	return payload.HasPrefix(namePrefix) || payload.Get("path").HasPrefix(namePrefix)
}
