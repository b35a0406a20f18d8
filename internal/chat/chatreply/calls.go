package chatreply

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

const argumentEvents = "response.function_call_arguments"

// calls are a reply's tool calls. Providers do not agree on how a delta says which one it is about.
type calls struct {
	list    []*call
	byIndex map[int]*call // the latest with each
	byID    map[string]*call
	told    int // how many of the list are announced
}

type call struct {
	item
	givenID   string
	callID    string // from its announcing on
	name      []byte
	arguments text
	nesting   nesting
	extra     string // its extra_content
}

// find returns the call that a piece is about, which may be a new one.
func (cs *calls) find(piece, function responses.Value, isWhole bool) *call {
	if cs.byID == nil {
		cs.byID = map[string]*call{}
		cs.byIndex = map[int]*call{}
	}
	id := piece.Get("id").Str()
	index := piece.Get("index")
	c := cs.byIndex[index.Int()]
	if !index.IsNumber() && len(cs.list) > 0 {
		c = cs.list[len(cs.list)-1]
	}
	if known := cs.byID[id]; known != nil && c != nil && c.givenID != id {
		c = known
	}
	if c == nil || isWhole || c.endsBefore(id, function) {
		c = &call{}
		cs.list = append(cs.list, c)
	}
	if index.IsNumber() && len(cs.byIndex) <= maxCalls {
		cs.byIndex[index.Int()] = c
	}
	if id != "" && c.givenID == "" {
		c.givenID = strings.Clone(id)
		cs.byID[c.givenID] = cmp.Or(cs.byID[id], c)
	}
	return c
}

// endsBefore reports whether a piece that is in the call's place starts another call.
func (c *call) endsBefore(id string, function responses.Value) bool {
	name := function.Get("name").Str()
	switch {
	case name == "" || len(c.name) == 0:
		return false
	case id != "" && c.givenID != "" && id != c.givenID:
		return true
	case !c.nesting.isClosed():
		return false
	case id == "" || id != c.givenID || name != string(c.name):
		return true
	}
	arguments := argumentsOf(function)
	return strings.TrimSpace(arguments.Str()) != "" && !c.repeats(arguments)
}

// repeats reports whether a piece has all of the arguments once more.
func (c *call) repeats(arguments responses.Value) bool {
	raw := arguments.Raw()
	return c.nesting.isClosed() && raw[1:len(raw)-1] == string(c.arguments.escaped)
}

// argumentsOf returns a piece's arguments as a string, if it has any.
func argumentsOf(function responses.Value) responses.Value {
	arguments := function.Get("arguments")
	if arguments.IsNull() || arguments.IsString() {
		return arguments
	}
	return responses.Read(responses.Quote(arguments.Raw()))
}

func (c *call) take(e *events, function responses.Value) {
	name := function.Get("name").Str()
	mayGrow := len(c.arguments.escaped) == 0 && name != string(c.name)
	if mayGrow || len(c.name) == 0 {
		c.name = append(c.name, name...)
		e.said += len(name)
	}
	if arguments := argumentsOf(function); hasText(arguments) && !c.repeats(arguments) {
		c.nesting.follow(arguments.Str())
		e.extend(&c.arguments, arguments.Raw())
	}
}

// announceEarly lets the client watch a call being written, once its name is
// whole. A call that interleaves with an earlier one waits, since some clients follow only one at a time.
func (cs *calls) announceEarly(e *events, c *call) {
	isNext := cs.told < len(cs.list) && cs.list[cs.told] == c
	if !isNext || len(c.name) == 0 || len(c.arguments.escaped) == 0 {
		return
	}
	if cs.told == 0 || cs.list[cs.told-1].nesting.isClosed() {
		cs.announceNext(e)
	}
}

func (cs *calls) announceNext(e *events) {
	c := cs.list[cs.told]
	cs.told++
	c.callID = c.givenID
	if cs.byID[c.givenID] != c { // it has none, or another call's
		c.callID = "call_" + rand.Text()
	}
	c.item = e.newItem("fc")
	e.addItem(responses.EventItemAdded, c.item, c.json(inProgress, `""`))
	c.arguments.open(argumentEvents, c.item, "")
	if len(c.arguments.escaped) > 0 {
		e.addAbout(&c.arguments, argumentEvents, ".delta", "delta", c.arguments.json())
	}
}

func (c *call) isHalfWritten() bool {
	return responses.IsUnfinished(responses.Read(c.arguments.json()).Str())
}

// finish ends the arguments, and returns the item.
func (c *call) finish(e *events) string {
	if len(c.arguments.escaped) == 0 {
		e.extend(&c.arguments, `"{}"`)
	}
	arguments := c.arguments.json()
	e.addAbout(&c.arguments, argumentEvents, ".done", "arguments", arguments)
	return c.json(completed, arguments)
}

func (c *call) json(status, arguments string) string {
	return responses.NewObject().Str("id", c.id).Str("type", responses.FunctionCall).Str("status", status).
		Str("call_id", c.callID).Str("name", string(c.name)).Raw("arguments", arguments).String()
}

// signaturesOf returns what a blob must hold of some calls.
func signaturesOf(list []*call) []thought.Call {
	if !slices.ContainsFunc(list, func(c *call) bool { return c.extra != "" }) {
		return nil
	}
	signatures := make([]thought.Call, len(list))
	for at, c := range list {
		signatures[at] = thought.Call{ID: c.callID, Extra: c.extra}
	}
	return signatures
}

// nesting follows the brackets of JSON that comes in pieces, without reading any twice.
type nesting struct {
	depth                      int
	opened, inString, inEscape bool
}

func (n *nesting) isClosed() bool { return n.opened && n.depth <= 0 }

func (n *nesting) follow(piece string) {
	for _, b := range []byte(piece) {
		switch {
		case n.inEscape:
			n.inEscape = false
		case b == '"':
			n.inString = !n.inString
		case n.inString:
			n.inEscape = b == '\\'
		case b == '{' || b == '[':
			n.opened = true
			n.depth++
		case b == '}' || b == ']':
			n.depth--
		}
	}
}
