package compaction

import (
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// FuzzDecodeCheckpoint tries its input both as it is and deflated.
func FuzzDecodeCheckpoint(f *testing.F) {
	f.Add(`{"version":1,"method":"summary","items":[0,{"role":"assistant","content":"Notes."},2]}`)
	f.Add(`{"version":2,"method":"mask","summarised":true,"window":128000,"model":"1x7","made_from":9,"items":[1]}`)
	f.Add(`{"version":2,"model":"\"","items":[]}`)
	f.Add(`{"version":2,"items":[3,-1,"x"]}`)
	f.Add(`{"version":3}`)
	reasoning := responses.NewItem(`{"type":"reasoning","summary":[],"signature":"s"}`)
	whole := cut.NewView([]*responses.Item{reasoning, reasoning, reasoning})
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range [][]byte{[]byte(text), pack(text)} {
			c, err := decodeCheckpoint(value, len(whole))
			if err != nil {
				continue
			}
			view := checkpointView(whole, c, len(whole), c.madeFrom)
			again, err := decodeCheckpoint(encodeCheckpoint(origin{method: c.method}, view), len(whole))
			if err != nil || again.method != c.method || len(again.entries) != len(c.entries) {
				t.Fatalf("%q came back as %+v, %v", text, again, err)
			}
		}
	})
}
