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
	checkpointVersion = 1
	maxUnpacked       = 64 << 20
)

// A checkpoint is what stands for a prefix of a history.
type checkpoint struct {
	method  Method
	entries []entry
	bytes   int // its share of memory
}

// An entry is an item of ours, or else the client's item at an index. The
// client's own are not stored: they go upstream as it sends them now.
type entry struct {
	item  *responses.Item
	index int
}

// encodeCheckpoint writes {"version":1,"method":"mask","items":[0,1,{...},4]}, deflated.
func encodeCheckpoint(method Method, pieces []piece) []byte {
	items := make([]string, len(pieces))
	for at, e := range pieces {
		if e.index >= 0 {
			items[at] = strconv.Itoa(e.index)
		} else {
			items[at] = e.item.Raw()
		}
	}
	return pack(`{"version":` + strconv.Itoa(checkpointVersion) + `,"method":"` + string(method) + `","items":` + responses.Array(items...) + `}`)
}

// decodeCheckpoint reads a checkpoint for a prefix of a length.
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
		switch index := element.Int(); {
		case element.IsObject():
			c.entries = append(c.entries, entry{responses.NewItem(element.Raw()), -1})
			c.bytes += 512
		case index < 0 || index >= length:
			return nil, errors.New("a checkpoint names an item outside its prefix")
		default:
			c.entries = append(c.entries, entry{nil, index})
		}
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
