package compaction

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

const (
	checkpointGroup   = "checkpoints" // in the store, followed by a scope
	checkpointVersion = 2
	maxUnpacked       = 64 << 20
)

// A form is what a provider may object to in a checkpoint. Forms combine as a set.
type form uint8

const (
	masked     form = 1 << iota // it only hides or trims outputs
	summarised                  // it holds a summary
	released                    // version 1, which does not say what it was made for
	unreadable                  // damaged, harmful, or of a newer version
)

// A checkpoint is what stands for a prefix of a history. It never changes.
type checkpoint struct {
	origin
	entries []entry

	stored    []byte
	bytes     int          // its share of memory
	refreshed atomic.Int64 // when it was last renewed in the store, in Unix seconds
}

// An origin is what a checkpoint was made by, and for.
type origin struct {
	method   Method // of the latest cut
	form     form
	window   countedTokens // 0 if none was known
	model    string        // a hash of its name
	madeFrom int           // items in the history, which may be longer than the prefix
	builtOn  int           // entries of the checkpoint that a mask went on from; 0 for none
}

func hashOfModel(name string) string { return strconv.FormatUint(xxh3.HashString(name), 36) }

// An entry is a synthetic item, which we wrote or edited, or else the index of
// one of the client's. The client's are not stored: they go upstream as it sends them now.
type entry struct {
	item  *responses.Item
	index int
}

// encodeCheckpoint writes this, deflated. Version 1 has only the method and the items.
// A reader may ignore built_on, and early writers of version 2 left it out.
//
//	{"version":2,"method":"mask","summarised":false,"window":128000,"model":"1x7","made_from":9,"built_on":2,"items":[0,1,{...},4]}
func encodeCheckpoint(o origin, view cut.View) []byte {
	items := make([]string, len(view))
	for at, e := range view {
		if e.IsSynthetic() {
			items[at] = e.Item.Raw()
		} else {
			items[at] = strconv.Itoa(e.Index)
		}
	}
	stored := responses.NewObject().
		Int("version", checkpointVersion).
		Str("method", string(o.method)).
		Bool("summarised", o.form == summarised).
		Int("window", int(o.window)).
		Str("model", o.model).
		Int("made_from", o.madeFrom).
		Int("built_on", o.builtOn).
		Raw("items", responses.Array(items...))
	return pack(stored.String())
}

// openCheckpoint reads a checkpoint as the store holds it.
func openCheckpoint(value []byte, p prefix) (*checkpoint, error) {
	packed, err := p.secret.unlock(value)
	if err != nil {
		return nil, err
	}
	return decodeCheckpoint(packed, p.length)
}

// decodeCheckpoint reads a checkpoint for a prefix of length items.
func decodeCheckpoint(value []byte, length int) (*checkpoint, error) {
	stored, err := unpack(value)
	if err != nil {
		return nil, err
	}
	if version := stored.Get("version").Int(); version < 1 || version > checkpointVersion {
		return nil, ErrNewerVersion
	}
	c := &checkpoint{origin: decodeOrigin(stored, length), stored: value}
	for element := range stored.Get("items").All() {
		if element.IsObject() {
			c.entries = append(c.entries, entry{item: responses.NewItem(element.Raw())})
			c.bytes += 512
			continue
		}
		index := element.Int()
		if index < 0 || index >= length {
			return nil, errors.New("a checkpoint names an item outside its prefix")
		}
		c.entries = append(c.entries, entry{index: index})
	}
	c.bytes += len(value) + len(stored.Raw()) + 16*len(c.entries)
	return c, nil
}

func decodeOrigin(stored responses.Value, length int) origin {
	o := origin{
		method: Mask, form: masked, window: countedTokens(stored.Get("window").Int()),
		model: stored.Get("model").Str(), madeFrom: max(stored.Get("made_from").Int(), length),
		builtOn: max(stored.Get("built_on").Int(), 0),
	}
	for _, method := range []Method{Summary, Trim} {
		if stored.Get("method").Str() == string(method) {
			o.method = method
		}
	}
	if stored.Get("summarised").IsTrue() {
		o.form = summarised
	}
	if stored.Get("version").Int() == 1 {
		o.form = released
	}
	return o
}

var errTooLarge = errors.New("over 64 MiB when unpacked")

func pack(text string) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a buffer takes every write
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.Bytes()
}

func unpack(packed []byte) (responses.Value, error) {
	text, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxUnpacked+1))
	if err != nil {
		return responses.Value{}, err
	}
	if len(text) > maxUnpacked {
		return responses.Value{}, errTooLarge
	}
	return responses.ParseValue(string(text))
}

// checkpointView returns the view in which a checkpoint stands for the first length
// items of a whole view. The first uncut items were written before it came into use.
func checkpointView(whole cut.View, c *checkpoint, length, uncut int) cut.View {
	view := make(cut.View, 0, len(c.entries)+len(whole)-length)
	for _, e := range c.entries {
		if e.item != nil {
			view = append(view, cut.Synthetic(e.item))
		} else {
			view = append(view, whole[e.index])
		}
	}
	view = append(view, whole[length:]...)
	view.ShowAgain(whole, len(whole)-length)
	view.DropVoidSignatures(uncut)
	return view.SeparateUpdates()
}

// itemsToSend returns the items of a view that starts with the checkpoint, which may be nil.
// The next mask will read the cache up to the end of this one, as this one does up to the end of the last.
func (c *checkpoint) itemsToSend(view cut.View, request *responses.Request) []*responses.Item {
	if c == nil || c.method != Mask {
		return view.Items()
	}
	return view.WithBreakpoints(request.Items(), len(c.entries), c.builtOn).Items()
}

// hidesTask reports whether an earlier release made the checkpoint, and hid a task in it.
func (c *checkpoint) hidesTask() bool {
	return slices.ContainsFunc(c.entries, func(e entry) bool { return e.item != nil && cut.IsHiddenTask(e.item) })
}
