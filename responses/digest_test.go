package responses_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator/histories"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

func digest(raw string) responses.Digest {
	hasher := responses.Hasher{Seed: 7}
	return hasher.Item(responses.NewItem(raw))
}

func TestDigestIgnoresSpelling(t *testing.T) {
	testenv.Property(t, func(rt *rapid.T) {
		body := histories.Valid(histories.Options{}).Draw(rt, "history").Body()
		respelled := parse(t, string(histories.Respelled(body).Draw(rt, "respelled"))).Items()
		for at, it := range parse(t, string(body)).Items() {
			if digest(it.Raw()) != digest(respelled[at].Raw()) {
				rt.Fatalf("%s and %s differ", it.Raw(), respelled[at].Raw())
			}
		}
	})
}

func TestDigestTellsContentFromBookkeeping(t *testing.T) {
	const message = `{"role":"assistant","content":[{"type":"output_text","text":"a"}]}`
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{message, `{"type":"message","id":"msg_1","status":"completed","role":"assistant","internal_x":1,
			"content":[{"text":"a","type":"output_text","annotations":[],"parsed":1}]}`, true},
		{message, `{"role":"user","content":[{"type":"output_text","text":"a"}]}`, false},
		{`{"type":"reasoning","content":null,"summary":[]}`, `{"type":"reasoning"}`, true},
		{`{"id":"msg_1"}`, `{"type":"item_reference","id":"msg_1"}`, true},
		{`{"id":"msg_1"}`, `{"id":"msg_2"}`, false},
		{`{"type":"mcp_approval_request","id":"a"}`, `{"type":"mcp_approval_request","id":"b"}`, false},
		{`{"type":"x","a":["1","2"]}`, `{"type":"x","a":["2","1"]}`, false},
		{`{"type":"x","a":"1","b":"2"}`, `{"type":"x","a":"2","b":"1"}`, false},
		{`{"type":"x","a":[["1"],["2","3"]]}`, `{"type":"x","a":[["1","2"],["3"]]}`, false},
		{`{"type":"x","a":{"metadata":1}}`, `{"type":"x","a":{"metadata":2}}`, false},
		{`{"type":"x","a":"\\u0041"}`, `{"type":"x","a":"\u0041"}`, false},
		{`{"type":"x","a":"\\u0041\/"}`, `{"type":"x","a":"\u005cu0041/"}`, true},
	} {
		if (digest(c.a) == digest(c.b)) != c.same {
			t.Errorf("%s and %s: want same=%v", c.a, c.b, c.same)
		}
	}
}

// Checkpoints are stored under digests, so a change here would orphan them all.
func TestDigestIsStable(t *testing.T) {
	got := fmt.Sprintf("%x", digest(`{"role":"user","content":[{"type":"input_text","text":"caf\u00e9\n"}],"n":[1,{}]}`))
	if want := "5f2f56bd3d801e93f2a18e4a58ca03bd"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
