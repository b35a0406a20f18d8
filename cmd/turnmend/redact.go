package main

import (
	"fmt"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/redact"
	"github.com/turnmend/turnmend/responses"
)

// maxNamesShown bounds the list of unknown names on standard error.
const maxNamesShown = 50

type redactCommand struct {
	requestFiles
}

func (*redactCommand) Help() string {
	return `Text, ids, names and data become random characters. The protocol's fields, the model, lengths and punctuation stay, and so do the faults that check finds. Read the result before you publish it.

Examples:

	turnmend redact request.json > public.json
	turnmend redact request.json.gz --output public.json`
}

func (c *redactCommand) Run(term terminal) error {
	request, err := c.read(term)
	if err != nil {
		return err
	}
	result, err := redact.Request(request)
	if err != nil {
		return fmt.Errorf("%s: %w", inputName(c.File), err)
	}
	redacted, err := responses.Parse(result.Body)
	if err != nil {
		return err
	}
	if err := c.write(term, redacted); err != nil {
		return err
	}
	if len(result.Unknown) > 0 {
		fmt.Fprintf(term.err, "Kept the names of unknown fields and types. See that none is private: %s.\n", firstNames(result.Unknown))
	}
	return nil
}

func firstNames(names []string) string {
	if len(names) <= maxNamesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamesShown], ", "), len(names)-maxNamesShown)
}
