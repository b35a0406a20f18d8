package simulator

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

// wordings tells, for each reason in the corpus, that a request was rejected for it.
// The reason is the one that a client gets from turnmend. To the client, a response
// or item is not found where the provider keeps none and rejects the very reference.
var wordings = map[string][]string{
	"missing_required_reasoning_item":  {"required 'reasoning' item"},
	"reasoning_without_following_item": {"required following item"},
	"item_not_found":                   {"not found.", `unknown input item type: \"item_reference\"`},
	"previous_response_not_found":      {"previous_response_id"},
	"item_not_persisted":               {"not persisted"},
	"item_from_other_account":          {"different Azure", "does not belong"},
	"missing_tool_output":              {"No tool output"},
	"orphan_tool_output":               {"No tool call"},
	"duplicate_item":                   {"Duplicate"},
	"invalid_item_id":                  {".id'"},
	"invalid_call_id":                  {".call_id'"},
	"item_too_large":                   {"string too long"},
	"invalid_item":                     {"array too long", "not an array", "expected an object", "exactly one of", "variant", "validation errors"},
	"invalid_encrypted_content":        {"could not be verified", "Could not decrypt"},
	"unsupported_parameter":            {"not supported", "Unsupported parameter"},
	"previous_response_unsupported":    {"previous_response_id"},
	"unknown_item_field":               {"Unknown parameter"},
	"missing_item_field":               {"Missing"},
	"invalid_content_part":             {"'output_text' and 'refusal'"},
	"invalid_tool_name":                {"does not match pattern"},
	"unsupported_item_type":            {"Cannot determine type", "unknown input item type", "Supported values"},
	"tool_choice_without_tools":        {"no tools"},
	"unmet_provider_requirement":       {`"detail"`},
	"invalid_attachment":               {"base64"},
	"context_length_exceeded":          {"context window"},
}

type corpusCase struct {
	Name, Provider, Reason string
	Request                Object
	Expand                 struct {
		Path   string
		Length int `json:"repeat_to_length"`
	}
	Knows struct {
		NeedsReasoning     []string `json:"needs_reasoning"`
		UnknownIDs         []string `json:"unknown_ids"`
		ForeignIDs         []string `json:"foreign_ids"`
		BadBlobs           []string `json:"bad_blobs"`
		InChain            []string `json:"already_in_chain"`
		NoEncryptedContent bool     `json:"no_encrypted_content"`
		ReasoningNeedsID   bool     `json:"reasoning_needs_id"`
	} `json:"provider_knows"`
}

func (c corpusCase) knowledge() Knowledge {
	k := Knowledge{
		NeedsReasoning: map[string]string{}, UnknownIDs: c.Knows.UnknownIDs, ForeignIDs: c.Knows.ForeignIDs, BadBlobs: c.Knows.BadBlobs,
		InChain: c.Knows.InChain, NoEncryptedContent: c.Knows.NoEncryptedContent, ReasoningNeedsID: c.Knows.ReasoningNeedsID,
	}
	for _, id := range c.Knows.NeedsReasoning {
		k.NeedsReasoning[id] = "rs_lost"
	}
	return k
}

// body grows the string at a path such as input[0].content[0].text.
func (c corpusCase) body() []byte {
	if c.Expand.Path != "" {
		steps, at := strings.Split(c.Expand.Path, "."), c.Request
		for _, step := range steps[:len(steps)-1] {
			field, index, _ := strings.Cut(step, "[")
			at = at.List(field)[index[0]-'0']
		}
		at[steps[len(steps)-1]] = strings.Repeat("x", c.Expand.Length)
	}
	return c.Request.JSON()
}

func TestRejectsReportedHistoriesForTheirReason(t *testing.T) {
	corpus := []byte(`{"name":"orphan","provider":"openai","reason":"orphan_tool_output","request":` + string(Body(nil, Output("c", "ok"))) + "}\n")
	for _, path := range testenv.Shared(t, "rejections/histories.jsonl") {
		more, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		corpus = append(corpus, more...)
	}
	for line := range bytes.Lines(corpus) {
		var c corpusCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			s := serve(t, Options{Dialect: strings.Replace(c.Provider, "meta", "unique-call-ids", 1)})
			s.Know(c.knowledge())
			status, body := s.post("/responses", c.body())
			for _, wording := range wordings[c.Reason] {
				if status >= http.StatusBadRequest && strings.Contains(body, wording) {
					return
				}
			}
			t.Errorf("got %d %.300s, want %s", status, body, c.Reason)
		})
	}
}
