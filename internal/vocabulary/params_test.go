package vocabulary

import "testing"

func TestPublicItemPathHidesWhatAClientChose(t *testing.T) {
	for path, want := range map[string]string{
		"function_call": "function_call", "content.parsed": "content.parsed", "content.patient.text": "content.*", "patient": "*",
	} {
		if got := PublicItemPath(path); got != want {
			t.Errorf("PublicItemPath(%q) = %q, want %q", path, got, want)
		}
	}
}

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
