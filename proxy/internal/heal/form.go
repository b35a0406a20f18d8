package heal

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A form says how a history becomes a send.
type form struct {
	options sanitize.Options // with the remedies so far
	plain   []sanitize.Simplification
}

func (f form) with(remedy sanitize.Remedy) form {
	f.options.Remedies = append(slices.Clone(f.options.Remedies), remedy)
	return f
}

// withoutRemedies leaves out those that match.
func (f form) withoutRemedies(matches func(sanitize.Remedy) bool) form {
	f.options.Remedies = slices.DeleteFunc(slices.Clone(f.options.Remedies), matches)
	return f
}

func (f form) apply(request *responses.Request) Send {
	mended, repairs := sanitize.Mend(request, f.options)
	plain := sanitize.Plainest(mended, f.options, f.plain)
	return Send{Request: plain.Request, Repairs: append(repairs, plain.Repairs...), simplified: plain.Made, remedies: f.options.Remedies}
}

func (f form) dropsParam(name string) bool {
	asHint := slices.Contains(f.plain, sanitize.NoHints) && slices.Contains(sanitize.Hints(), name)
	return asHint || slices.ContainsFunc(f.options.Remedies, func(r sanitize.Remedy) bool { return slices.Contains(r.Params, name) })
}
