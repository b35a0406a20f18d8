package responses_test

import (
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func TestSettingsInForce(t *testing.T) {
	const (
		own    = `"reasoning":{"effort":"low","summary":"auto"},"text":{"format":{"type":"text"}},"store":false,"tool_choice":"none"`
		high   = `{"type":"configuration_update","reasoning":{"effort":"high"}}`
		most   = `{"type":"configuration_update","reasoning":{"effort":"max"}}`
		schema = `{"type":"configuration_update","text":{"format":{"type":"json_schema"}}}`
	)
	for name, c := range map[string]struct {
		input          []string
		effort, format string
	}{
		"the request's own":      {nil, "low", "text"},
		"an update":              {[]string{high}, "high", "text"},
		"the last of each":       {[]string{high, most, schema}, "max", "json_schema"},
		"null says nothing":      {[]string{high, `{"type":"configuration_update","reasoning":{"effort":null},"text":null}`}, "high", "text"},
		"a compaction ends them": {[]string{high, schema, compacted}, "low", "text"},
		"an update after it":     {[]string{schema, compacted, most}, "max", "text"},
		"a trigger ends none":    {[]string{high, `{"type":"compaction_trigger"}`}, "high", "text"},
		"another item's fields":  {[]string{`{"role":"user","reasoning":{"effort":"high"}}`}, "low", "text"},
	} {
		s := parse(t, `{`+own+`,"input":`+responses.Array(c.input...)+`}`).Settings()
		if s.Effort() != c.effort || s.Format().Get("type").Str() != c.format {
			t.Errorf("%s: got %s and %s", name, s.Effort(), s.Format().Raw())
		}
		othersStay := s.Get("reasoning", "summary").Str() == "auto" && s.ForbidsStorage() && s.ToolChoice().Str() == "none"
		if !othersStay || s.Get("type").Exists() {
			t.Errorf("%s: another setting has changed", name)
		}
	}
}
