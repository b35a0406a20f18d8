package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Settings that are words of a certain form.
type (
	// A Name is a tool's, a model's or a parameter's.
	Name string
	// A Param is a request parameter that may be dropped.
	Param string
	// A Label is an upstream's name in metrics and logs.
	Label string
	// A Header is a request header's name.
	Header string
	// A Token is a secret. It is never printed.
	Token string
	// A Pattern is a regular expression.
	Pattern struct{ *regexp.Regexp }
)

var (
	nameSyntax   = regexp.MustCompile(`^[^\pZ\pC\p{Pi}\p{Pf}"',]+$`)
	labelSyntax  = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	headerSyntax = regexp.MustCompile(`^[\w.-]+$`)
	tokenSyntax  = regexp.MustCompile(`^[!-~]+$`)
)

func match[T ~string](setting *T, text []byte, syntax *regexp.Regexp, want string) error {
	given := strings.TrimSpace(string(text))
	if !syntax.MatchString(given) {
		return fmt.Errorf("%.64q is not %s", given, want)
	}
	*setting = T(given)
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) error {
	return match(n, text, nameSyntax, "one name: write it with no space, comma or quotation mark in it")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Param) UnmarshalText(text []byte) error {
	err := (*Name)(p).UnmarshalText(text)
	if slices.Contains([]Param{"model", "input", "instructions", "tools", "stream", "text", "text.format", "previous_response_id", "conversation"}, *p) {
		return fmt.Errorf("%q cannot be dropped: the request would mean something else", *p)
	}
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Label) UnmarshalText(text []byte) error {
	return match(l, text, labelSyntax, "fit for a metric's label: use up to 64 letters, digits, dots, dashes and underscores")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Header) UnmarshalText(text []byte) error {
	if match(h, text, headerSyntax, "") != nil { // it may have come with its value
		return errors.New("that is not a header's name: write one such as X-Tenant-Id, with no colon or value")
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Token) UnmarshalText(text []byte) error {
	if match(t, text, tokenSyntax, "") != nil {
		return errors.New("the token must be one word of printable ASCII: make one with `openssl rand -hex 32`")
	}
	return nil
}

func (Token) String() string { return "(hidden)" }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	if err == nil && p.MatchString("") && p.MatchString("any text") {
		return fmt.Errorf("%.64q matches every request: write words that only a summary request holds", text)
	}
	return err
}

// A Host is a host's name or address, or a pattern for names.
type Host string

var hostSyntax = regexp.MustCompile(`^(\*|(\*\.)?[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Host) UnmarshalText(text []byte) error {
	return match(h, text, hostSyntax, "a host: write one such as llm.example.com or *.example.com, with no scheme or port")
}
