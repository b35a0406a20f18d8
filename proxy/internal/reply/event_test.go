package reply_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

func TestAFieldIsSetHoweverAnEventIsSpelled(t *testing.T) {
	const want = `{"delta":"}","sequence_number":0,"type":"response.output_text.delta"}`
	for name, data := range map[string]string{
		"compact":       `{"type":"response.output_text.delta","delta":"}"}`,
		"with spaces":   ` { "type": "response.output_text.delta", "delta": "}" } `,
		"on many lines": "{\"type\":\"response.output_text.delta\",\r\ndata: \"delta\":\"}\"\r\ndata: }",
		"null":          `{"type":"response.output_text.delta","sequence_number":null,"delta":"}"}`,
		"escaped key":   `{"type":"response.output_text.delta","sequence\u005fnumber":-1,"delta":"}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			var written string
			numbering := &reply.Numbering{Repairs: reply.Repairs{}}
			err := numbering.EditEvent(split("data: " + data + "\n\n")[0], func(e *responses.Event) { written += string(e.AppendSSE(nil)) })
			equal(t, "error", err, nil)
			got := gjson.ParseBytes(split(written)[0].Data)
			equal(t, "valid", gjson.Valid(got.Raw), true)
			equal(t, "members", got.Get("@keys.#").Int(), 3)
			equal(t, "event", got.Get("{delta,sequence_number,type}").Raw, want)
		})
	}
}
