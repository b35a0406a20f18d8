// Package chat writes a Responses request as one for Chat Completions.
//
// It takes a request that was mended for [responses.Profile.ForChat], so that
// every tool is a function, and refuses what Chat Completions cannot say. The
// result depends only on the request and the dialect. Strings are copied as
// they were spelled, so a history that grows keeps its prefix byte for byte.
package chat

import (
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// A Dialect says whom a request is written for.
type Dialect struct {
	Has   func(responses.Quirk) bool
	Owner thought.Owner // no other's reasoning is sent
}

// A Request is the body of a POST to /chat/completions.
type Request struct {
	Owner thought.Owner // of the reasoning in its reply
	// LeftOut counts the reasoning items that are not in it: another model's, and those that led to nothing.
	LeftOut int

	pieces []string
	items  []int // for each message, the index of its first item, or noItem
	tools  []int // for each tool, its index in the request's own list
}

const noItem = -1

// Pieces returns the body as strings to be written in order. The long ones share memory with the original.
func (r *Request) Pieces() []string { return r.pieces }

// String returns the body.
func (r *Request) String() string { return strings.Join(r.pieces, "") }

// A translation is the state of one Translate.
type translation struct {
	Dialect
	from *responses.Request
	to   *Request
	out  writer
}

// Translate returns the request in Chat's form. Its error is an [apierror.NotInChat].
func Translate(request *responses.Request, dialect Dialect) (*Request, error) {
	t := translation{Dialect: dialect, from: request, to: &Request{Owner: dialect.Owner}}
	t.out.reserve(len(request.Items()))
	t.out.write(`{"messages":[`)
	if err := t.writeHistory(); err != nil {
		return nil, err
	}
	t.out.write("]")
	if err := t.writeTools(); err != nil {
		return nil, err
	}
	if err := t.writeParams(); err != nil {
		return nil, err
	}
	t.out.write("}")
	t.to.pieces = t.out.finish()
	return t.to, nil
}

func cannotSay(what string) error { return apierror.NotInChat.With(what) }

// cannotSayIn names the item too, by its place in the client's input.
func cannotSayIn(it *responses.Item, what string) error {
	if it.Origin >= 0 {
		what += ", in input[" + strconv.Itoa(it.Origin) + "]"
	}
	return cannotSay(what)
}

// shown quotes a name that the client chose.
func shown(name string) string { return strconv.Quote(responses.Head(name, 64)) }
