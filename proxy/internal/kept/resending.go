package kept

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

// maxSteps is how many of a history's last steps are looked for.
const maxSteps = 4

// A resending finds the response that a whole history continues, so that only
// the rest need be stored. That response had a prefix of the history as its input,
// and the next item as its output. The input alone would not do: unrelated
// conversations begin alike, and deleting one must not break the other.
type resending struct {
	hash  string // of the whole input
	steps []step

	parent string // the id of the response that was found
	known  int    // how many items its input had
}

// A step is a place in a history at which the model's items begin.
type step struct {
	at   int
	hash string // of the items before
	mark string // of the first of the model's
}

func resendingOf(items []*responses.Item) resending {
	var starts []int
	for at := len(items) - 1; at > 0 && len(starts) < maxSteps; at-- {
		if items[at].ByModel() && !items[at-1].ByModel() {
			starts = append(starts, at)
		}
	}
	var r resending
	hash := xxh3.New()
	for at, it := range items {
		if slices.Contains(starts, at) {
			r.steps = append(r.steps, step{at, sumOf(hash), cmp.Or(marksOf(it)...)})
		}
		_, _ = hash.WriteString(it.Raw()) // a hash takes every write
	}
	r.hash = sumOf(hash)
	return r
}

func sumOf(hash *xxh3.Hasher) string {
	sum := hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}

// marksOf returns what an output item may be known by when a client sends it back, the surest first.
func marksOf(it *responses.Item) []string {
	var marks []string
	for _, text := range [...]string{it.CallID, it.ID, it.Blob(), responses.Text(it.Get("content")), responses.Text(it.Get("summary"))} {
		if text != "" {
			marks = append(marks, strconv.FormatUint(xxh3.HashString(text), 36))
		}
	}
	return marks
}

// inputValue returns the value of an input's node: the marks of the output, and then the response's id.
func inputValue(id string, output []*responses.Item) string {
	var marks []string
	for _, it := range output[:min(len(output), maxSteps)] {
		marks = append(marks, marksOf(it)...)
	}
	return strings.Join(marks, " ") + "\n" + id
}

func (r *resending) wants() []store.Want {
	var wants []store.Want
	for _, s := range r.steps {
		wants = append(wants, store.Want{Key: inputKey + s.hash, Values: 1})
	}
	return wants
}

// consider takes the answers to wants in their order, so the longest match wins.
func (r *resending) consider(hash string, found store.Found) {
	if !found.Whole || len(found.Values) == 0 {
		return
	}
	marks, id, _ := strings.Cut(found.Values[0], "\n")
	for _, s := range r.steps {
		if s.hash == hash && slices.Contains(strings.Fields(marks), s.mark) {
			r.parent = id
			r.known = s.at
		}
	}
}
