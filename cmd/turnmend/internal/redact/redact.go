// Package redact turns a request into one that has the same faults and none of its text.
//
// Each distinct string is replaced by one that is drawn at random, with the same
// length and punctuation. Nothing is derived from the text and no key exists, so
// once the table of replacements is gone, nothing can undo them.
package redact

import (
	cryptorand "crypto/rand"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// MaxNesting is how often a string may hold JSON whose strings hold JSON again.
// Each level is one more pass over the text.
const MaxNesting = 8

// ErrTooDeep is returned for a request that is over MaxNesting.
var ErrTooDeep = fmt.Errorf("it has JSON inside strings more than %d levels deep", MaxNesting)

// A Result is a redacted request.
type Result struct {
	Body string
	// Unknown lists the names of fields, types and roles that were kept because they
	// look like protocol, though we do not know them. A person should read them.
	Unknown []string
}

// Request redacts a request. All that is not replaced stays as it was written.
func Request(request *responses.Request) (Result, error) {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // it never fails
	return redactWith(seed, request)
}

// A redactor holds the replacements of one request.
type redactor struct {
	random       *rand.Rand
	replacements map[string]string
	taken        map[string]bool // the values of replacements
	unknown      map[string]bool
	nesting      int
	err          error
}

func redactWith(seed [32]byte, request *responses.Request) (Result, error) {
	r := &redactor{
		random:       rand.New(rand.NewChaCha8(seed)),
		replacements: map[string]string{}, taken: map[string]bool{}, unknown: map[string]bool{},
	}
	text := request.String()
	root, err := responses.ParseValue(text)
	if err != nil {
		return Result{}, err
	}
	body := r.document(text, root, inRequest)
	if r.err != nil {
		return Result{}, r.err
	}
	return Result{Body: body, Unknown: slices.Sorted(maps.Keys(r.unknown))}, nil
}

// text returns the replacement of a string, character for character. It does not
// depend on where the string stands, so that equal strings stay equal.
func (r *redactor) text(text string) string {
	if replacement, known := r.replacements[text]; known {
		return replacement
	}
	root, err := responses.ParseValue(text)
	if err != nil {
		return r.draw(text, textShape)
	}
	if r.nesting == MaxNesting {
		r.err = ErrTooDeep
		return ""
	}
	r.nesting++
	defer func() { r.nesting-- }()
	return r.document(text, root, inData)
}

func (r *redactor) number(number string) string {
	if replacement, known := r.replacements[number]; known {
		return replacement
	}
	return r.draw(number, numberShape)
}

// draw picks an unused string that has the text's shape, and is JSON only if the text is.
// One is always left, since only texts of that same kind can have taken the others.
func (r *redactor) draw(text string, shapeOf func(string) shape) string {
	// Only a crowded shape, such as that of one letter, needs more tries than these.
	const choosyTries = 32
	want := shapeOf(text)
	wantJSON := isJSON(text)
	if want.keepsAll() {
		return text
	}
	for try := 0; ; try++ {
		crowded := try >= choosyTries
		candidate := want.fill(text, r.random, crowded)
		if r.taken[candidate] || candidate == text && !crowded {
			continue
		}
		if isJSON(candidate) == wantJSON && slices.Equal(shapeOf(candidate), want) {
			r.replacements[text] = candidate
			r.taken[candidate] = true
			return candidate
		}
	}
}

func isJSON(text string) bool {
	_, err := responses.ParseValue(text)
	return err == nil
}
