package workload

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

func validate(t *testing.T, body []byte) {
	t.Helper()
	if err := simulator.Validate(body, "openai", simulator.Knowledge{}); err != nil {
		t.Error(err)
	}
}

func TestGeneratedConversationsAreValidAndRepeatable(t *testing.T) {
	for _, style := range Styles() {
		c := Generate(1, style, 40)
		validate(t, c.Request(c.Input(39), true))
		if !reflect.DeepEqual(c, Generate(1, style, 40)) || reflect.DeepEqual(c, Generate(2, style, 40)) {
			t.Errorf("%s does not follow its seed", style)
		}
	}
}

func TestCallsUseFilesThatOutputsShowed(t *testing.T) {
	file := regexp.MustCompile(`internal/\w+/\w+\.\w+`)
	firstSeenIn, reused := map[string]string{}, 0
	for _, raw := range Generate(1, ToolHeavy, 100).Input(99) {
		item, _ := simulator.ParseItem(raw)
		for _, name := range file.FindAllString(item.Text(), -1) {
			if firstSeenIn[name] == "" {
				firstSeenIn[name] = item.Type()
			} else if firstSeenIn[name] == "function_call_output" && item.Type() == "function_call" {
				reused++
			}
		}
	}
	if reused < 20 {
		t.Errorf("only %d calls used such a file", reused)
	}
}

func TestBody(t *testing.T) {
	for _, size := range []int{16_000, 256_000, 1_000_000} {
		for _, o := range []Options{{}, {Repair: true, Stream: true}} {
			body := Body(1, size, o)
			validate(t, body)
			request, _ := simulator.ParseItem(body)
			items := request.List("input")
			if math.Abs(float64(len(body))/float64(size)-1) > 0.02 || request["stream"] != o.Stream {
				t.Errorf("%d %+v: %d bytes, stream %v", size, o, len(body), request["stream"])
			}
			if size == 1_000_000 && (len(items) < 450 || len(items) > 610) {
				t.Errorf("%d items in a megabyte", len(items))
			}
			if broken := items[2].Type() != "reasoning" && items[2].ID() != ""; broken != o.Repair {
				t.Errorf("%d %+v: the first run starts with a %s", size, o, items[2].Type())
			}
		}
	}
}

func TestLoad(t *testing.T) {
	want := Generate(1, ProseHeavy, 5)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(append(encode(want), '\n'))
	for _, turn := range want.Turns {
		_, _ = w.Write(append(encode(turn), '\n'))
	}
	_ = w.Close()
	load := func(data []byte) (Conversation, error) {
		path := filepath.Join(t.TempDir(), "c.jsonl.gz")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return Load(path)
	}
	if got, err := load(zipped.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the conversation changed (%v)", err)
	}
	if _, err := load(zipped.Bytes()[:zipped.Len()-100]); err == nil || !strings.Contains(err.Error(), "turn") {
		t.Errorf("a cut file gave %v", err)
	}
	for _, path := range testenv.Shared(t, "conversations/*.jsonl.gz") {
		c, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		validate(t, c.Request(c.Input(min(30, len(c.Turns)-1)), false))
	}
}
