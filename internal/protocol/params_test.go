package protocol

import "testing"

func TestPublicPathHidesWhatAClientChose(t *testing.T) {
	for path, want := range map[string]string{
		"":                            "",
		"temperature":                 "temperature",
		"reasoning.effort":            "reasoning.effort",
		"text.format.strict":          "text.format.strict",
		"patient_name":                "*",
		"patient.model":               "*",
		"metadata.user":               "metadata.*",
		"reasoning.secret.effort":     "reasoning.*",
		"prompt.variables.id":         "prompt.variables.*",
		"text.format.schema.name.foo": "text.format.schema.*",
	} {
		if got := PublicPath(path); got != want {
			t.Errorf("PublicPath(%q) = %q, want %q", path, got, want)
		}
	}
}
