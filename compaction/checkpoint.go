package compaction

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/klauspost/compress/flate"

	"github.com/turnmend/turnmend/responses"
)

const (
	checkpointGroup   = "checkpoints" // in the store, followed by a scope
	checkpointVersion = 1
	maxUnpacked       = 64 << 20
)

// A checkpoint is what stands for a prefix of a history.
type checkpoint struct {
	method  Method
	entries []entry
	bytes   int // its share of memory
}

// An entry is a synthetic item, which we wrote or edited, or else the index of
// one of the client's. The client's are not stored: they go upstream as it sends them now.
type entry struct {
	item  *responses.Item
	index int
}

const syntheticIndex = -1

func (e entry) isSynthetic() bool { return e.index == syntheticIndex }

// encodeCheckpoint writes {"version":1,"method":"mask","items":[0,1,{...},4]}, deflated.
func encodeCheckpoint(method Method, view []sizedItem) []byte {
	items := make([]string, len(view))
	for at, e := range view {
		if e.isSynthetic() {
			items[at] = e.item.Raw()
		} else {
			items[at] = strconv.Itoa(e.index)
		}
	}
	return pack(`{"version":` + strconv.Itoa(checkpointVersion) + `,"method":"` + string(method) + `","items":` + responses.Array(items...) + `}`)
}

// decodeCheckpoint reads a checkpoint for a prefix of length items.
func decodeCheckpoint(value []byte, length int) (*checkpoint, error) {
	stored, err := unpack(value)
	if err != nil {
		return nil, err
	}
	if stored.Get("version").Int() != checkpointVersion {
		return nil, ErrNewerVersion
	}
	c := &checkpoint{method: Mask}
	for _, method := range []Method{Summary, Trim} {
		if stored.Get("method").Str() == string(method) {
			c.method = method
		}
	}
	for element := range stored.Get("items").All() {
		if element.IsObject() {
			c.entries = append(c.entries, entry{responses.NewItem(element.Raw()), syntheticIndex})
			c.bytes += 512
			continue
		}
		index := element.Int()
		if index < 0 || index >= length {
			return nil, errors.New("a checkpoint names an item outside its prefix")
		}
		c.entries = append(c.entries, entry{nil, index})
	}
	c.bytes += len(stored.Raw()) + 16*len(c.entries)
	return c, nil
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
