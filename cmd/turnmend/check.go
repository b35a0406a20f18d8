package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

type checkCommand struct {
	Profile        config.Profile   `default:"generic" placeholder:"NAME" help:"The kind of provider: ${profiles}. Default: ${default}."`
	IDs            config.IDPolicy  `name:"ids" default:"${ids}" placeholder:"auto|strip|keep" help:"When items lose their ids. Default: ${ids}."`
	RulesOff       []config.Rule    `placeholder:"RULE" help:"Rules to leave out."`
	RequireTools   []config.Name    `placeholder:"TOOL" help:"Tools that a turn must offer."`
	DropTools      []config.Name    `placeholder:"TYPE" help:"Types of tool to remove."`
	Summary        bool             `help:"Treat it as a summary request, as the header X-Turnmend-Purpose would."`
	SummaryPattern []config.Pattern `sep:"none" placeholder:"REGEXP" help:"A pattern that marks a summary request. It can be repeated."`
	JSON           bool             `name:"json" help:"Print the findings as JSON."`
	Fix            bool             `help:"Write the mended request. If that goes to standard output, the findings go to standard error."`
	requestFiles
}

func (*checkCommand) Help() string {
	return `The exit status is 0 if the request needs nothing, 1 if there are findings, also with --fix, and 2 on failure.

Examples:

	turnmend check --profile azure request.json
	turnmend check --fix request.json --output request.json
	turnmend check --json --require-tools query_orders < request.json.gz`
}

// A report is what check found. Its JSON is for other programs.
type report struct {
	Profile  string           `json:"profile"`
	Kind     diagnostics.Kind `json:"kind"`
	Items    int              `json:"items"`
	Findings []finding        `json:"findings"`
}

type finding struct {
	Index       *int   `json:"index"` // in the input; null for the request as a whole
	Type        string `json:"type,omitempty"`
	Rule        string `json:"rule"`
	Explanation string `json:"explanation"`
	Fixable     bool   `json:"fixable"`
}

func (c *checkCommand) Run(term terminal) error {
	if c.Output != "" && !c.Fix {
		return errors.New("--output takes the mended request: add --fix")
	}
	request, err := c.read(term)
	if err != nil {
		return err
	}
	mended, r := c.check(request)
	findingsTo := term.out
	if c.Fix {
		if err := c.write(term, mended); err != nil {
			return err
		}
		if c.toStandardOutput() {
			findingsTo = term.err
		}
	}
	if c.JSON {
		err = writeJSON(findingsTo, r)
	} else {
		err = r.print(findingsTo, c.Fix)
	}
	if err == nil && len(r.Findings) > 0 {
		return errFindings
	}
	return err
}

// check does what the proxy does to a request that it has no lessons or checkpoint for.
func (c *checkCommand) check(request *responses.Request) (*responses.Request, report) {
	header := http.Header{}
	if c.Summary {
		header.Set("X-Turnmend-Purpose", "summary")
	}
	verdict := proxy.NewChecker(c.upstream()).Check(request, header)
	r := report{Profile: string(c.Profile), Kind: verdict.Kind, Items: len(request.Items()), Findings: []finding{}}
	for _, refusal := range verdict.Refusals {
		r.Findings = append(r.Findings, finding{Rule: refusal.Rule, Explanation: refusal.Explanation})
	}
	docs := map[string]string{}
	for _, rule := range sanitize.Rules() {
		docs[rule.Name] = rule.Doc
	}
	slices.SortStableFunc(verdict.Repairs, func(a, b sanitize.Finding) int { return cmp.Compare(a.Item, b.Item) })
	for _, repair := range verdict.Repairs {
		f := finding{Rule: repair.Rule, Explanation: docs[repair.Rule], Fixable: true}
		if repair.Item >= 0 {
			f.Index = &repair.Item
			f.Type = fmt.Sprintf("%.64s", request.Items()[repair.Item].Type)
		}
		r.Findings = append(r.Findings, f)
	}
	return verdict.Request, r
}

func (c *checkCommand) upstream() proxy.Upstream {
	u := proxy.Upstream{
		IDs: sanitize.IDPolicy(c.IDs), RulesOff: config.Strings(c.RulesOff),
		RequireTools: config.Strings(c.RequireTools), DropTools: config.Strings(c.DropTools),
	}
	u.Profile, _ = responses.ProfileNamed(string(c.Profile)) // the flag's type has checked the name
	for _, pattern := range c.SummaryPattern {
		u.SummaryPatterns = append(u.SummaryPatterns, pattern.Regexp)
	}
	return u
}

func (r report) print(to io.Writer, fixed bool) error {
	w := bufio.NewWriter(to)
	fixable := 0
	for _, f := range r.Findings {
		place := "request"
		if f.Index != nil { // the type is the file's text
			place = strings.TrimSpace(fmt.Sprintf("input[%d] %s", *f.Index, strings.Trim(strconv.Quote(f.Type), `"`)))
		}
		fmt.Fprintf(w, "%s: %s\n    %s\n", place, f.Rule, f.Explanation)
		if f.Fixable {
			fixable++
		}
	}
	fmt.Fprintf(w, "%s in a %s request of %s, for the %s profile.", count(len(r.Findings), "finding"), r.Kind, count(r.Items, "item"), r.Profile)
	switch {
	case fixable > 0 && fixed:
		fmt.Fprintf(w, " Mended %d.", fixable)
	case fixable > 0:
		fmt.Fprintf(w, " --fix mends %d.", fixable)
	}
	fmt.Fprintln(w)
	return w.Flush()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
