package heal_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func blankImage(t *testing.T, side int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, side, side))); err != nil {
		t.Fatal(err)
	}
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(data.Bytes())
}

// The messages have the shapes of public reports.
func TestTheFirstRemedyThatEditsIsTheRightOne(t *testing.T) {
	small, large := blankImage(t, 8), blankImage(t, 64)
	viewed := func(id, members string) string {
		return `{"type":"function_call","call_id":"` + id + `","name":"view","arguments":"{}"},` +
			`{"type":"function_call_output","call_id":"` + id + `","output":[{"type":"input_image",` + members + `}]}`
	}
	for name, c := range map[string]struct{ members, param, message, has, lacks string }{
		"an option in plain words": {
			`"tools":[{"type":"image_generation","background":"transparent"}]`, "tools",
			"Transparent background is not supported for this model.", "image_generation", "transparent",
		},
		"levels with only spaces between": {`"reasoning":{"effort":"none"}`, "", "effort must be one of: low medium high", `"low"`, "none"},
		"a missing plain format":          {`"text":{}`, "text.format", "Missing required parameter: 'text.format'.", `{"type":"text"}`, "{}"},
		"a nested function": {
			`"tools":[{"type":"function","function":{"name":"f"}}]`, "tools[0].name",
			"Missing required parameter: 'tools[0].name'.", `"name":"f"`, `"function":{`,
		},
		"a search of no known kind": {
			`"input":[{"type":"web_search_call","id":"ws_1","action":{"type":"other"}}]`, "input[0].action.type",
			"Invalid value: 'other'. Supported values are: 'search' and 'open_page'.", "web_search_call", "action",
		},
		"an image's detail": {`"input":[` + viewed("a", `"image_url":"`+small+`","detail":"original"`) + `]`, "", "image_detail is invalid", small, "original"},
		"the largest image": {
			`"input":[` + viewed("a", `"image_url":"`+large+`"`) + "," + viewed("b", `"image_url":"`+small+`"`) + `]`, "input",
			"The image you provided requires 33174 patches after processing, exceeding the limit of 30000. Please resize the image.", small, large,
		},
		"a path that arrives, and so points at no other `type`": {
			`"text":{"format":{"type":"json_object"}},"tools":[{"type":"custom","name":"run"}]`, "text.format.type",
			"Invalid value for 'text.format.type'.", "custom", "function",
		},
		"a grammar, which is never translated away": {
			`"tools":[{"type":"custom","name":"run","format":{"type":"grammar","syntax":"lark","definition":"?"}}]`, "tools[0].format.definition",
			"Invalid value for 'tools[0].format.definition'.", "custom", "function",
		},
	} {
		sent, err := responses.Parse(`{"model":"m",` + c.members + `}`)
		if err != nil {
			t.Fatal(err)
		}
		got := sent.String()
		for _, remedy := range heal.Remedies(rejectionOf(c.param, c.message), sent, sent) {
			if mended, repairs := sanitize.Mend(sent, sanitize.Options{IDs: sanitize.IDsKeep, Remedies: []sanitize.Remedy{remedy}}); len(repairs) > 0 {
				got = mended.String()
				break
			}
		}
		if !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
