package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/recording"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

type checkCommand struct {
	Profile        config.Profile   `default:"generic" placeholder:"NAME" help:"The kind of provider: ${profiles}. Default: ${default}."`
	API            config.API       `name:"api" default:"${api}" placeholder:"auto|responses|chat" help:"With chat, or a profile that speaks only Chat Completions, that request is shown too. Default: ${api}."`
	IDs            config.IDPolicy  `name:"ids" default:"${ids}" placeholder:"auto|strip|keep" help:"When items lose their ids. Default: ${ids}."`
	RulesOff       []config.Rule    `placeholder:"RULE" help:"Rules to leave out."`
	RequireTools   []config.Name    `placeholder:"TOOL" help:"Tools that a turn must offer."`
	DropTools      []config.Name    `placeholder:"TYPE" help:"Types of tool to remove."`
	Summary        bool             `help:"Treat it as a summary request, as the header X-Turnmend-Purpose would."`
	SummaryPattern []config.Pattern `sep:"none" placeholder:"REGEXP" help:"A pattern that marks a summary request. It can be repeated."`
	JSON           bool             `name:"json" help:"Print the findings as JSON."`
	Fix            bool             `help:"Write the mended request. If that goes to standard output, the findings go to standard error."`
	requestFiles

	checker *proxy.Checker
}

func (*checkCommand) Help() string {
	return `The file holds one request, or one on each line (JSON Lines). Of a Codex session file, the last request is checked.

The exit status is 0 if the request needs nothing, 1 if there are findings, also with --fix, and 2 on failure.

Examples:

	turnmend check --profile azure request.json
	turnmend check --fix request.json --output request.json
	turnmend check --json --require-tools query_orders < request.json.gz`
}

// A report is what check found. Its JSON is for other programs.
type report struct {
	Line     int              `json:"line,omitempty"` // in a JSON Lines file
	Profile  string           `json:"profile"`
	Kind     diagnostics.Kind `json:"kind"`
	Items    int              `json:"items"`
	Findings []finding        `json:"findings"`
	// ChatRequest is what an upstream that speaks Chat Completions would get.
	ChatRequest json.RawMessage `json:"chat_request,omitempty"`
}

type finding struct {
	Index       *int   `json:"index"` // in the input; null for the request as a whole
	Type        string `json:"type,omitempty"`
	Param       string `json:"param,omitempty"` // a dotted path, if the finding is not about an item
	Rule        string `json:"rule"`
	Explanation string `json:"explanation"`
	Fixable     bool   `json:"fixable"`
}

func (c *checkCommand) Run(term terminal) error {
	if c.Output != "" && !c.Fix {
		return errors.New("--output takes the mended request: add --fix")
	}
	c.checker = proxy.NewChecker(c.upstream())
	source, err := openInput(term, c.File)
	if err != nil {
		return c.cannotRead(err)
	}
	defer source.Close()
	text, err := input.NewReader(source)
	if err != nil {
		return c.cannotRead(err)
	}
	head, isLines, err := readHead(text, int64(c.MaxBody))
	if err != nil {
		return c.cannotRead(err)
	}
	whole := bufio.NewReader(io.MultiReader(strings.NewReader(head), text))
	switch {
	case recording.IsSession(head):
		return c.checkSession(term, whole)
	case isLines:
		return c.checkLines(term, whole)
	}
	request, err := c.parse(head)
	if err != nil {
		return err
	}
	return c.checkOne(term, request)
}

func (c *checkCommand) cannotRead(err error) error {
	return withLimitHint(input.CannotRead(inputName(c.File), err))
}

func (c *checkCommand) findingsTo(term terminal) io.Writer {
	if c.Fix && c.toStandardOutput() {
		return term.err
	}
	return term.out
}

func (c *checkCommand) checkOne(term terminal, request *responses.Request) error {
	mended, r := c.check(request)
	if c.Fix {
		if err := c.write(term, mended); err != nil {
			return err
		}
	}
	var err error
	if c.JSON {
		err = writeJSON(c.findingsTo(term), r)
	} else {
		err = r.print(c.findingsTo(term), c.Fix)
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
	verdict := c.checker.Check(request, header)
	r := report{Profile: string(c.Profile), Kind: verdict.Kind, Items: len(request.Items()), Findings: []finding{}, ChatRequest: json.RawMessage(verdict.Chat)}
	for _, refusal := range verdict.Refusals {
		r.Findings = append(r.Findings, finding{Rule: refusal.Rule, Explanation: refusal.Explanation})
	}
	docs := ruleDocs()
	slices.SortStableFunc(verdict.Repairs, func(a, b sanitize.Repair) int { return cmp.Compare(a.Item, b.Item) })
	for _, repair := range verdict.Repairs {
		f := finding{Rule: repair.Rule, Explanation: docs[repair.Rule], Fixable: true}
		if repair.Item >= 0 {
			f.Index = &repair.Item
			f.Type = fmt.Sprintf("%.64s", request.Items()[repair.Item].Type)
		} else {
			f.Param = repair.Param
		}
		r.Findings = append(r.Findings, f)
	}
	return verdict.Request, r
}

// ruleDocs returns what each rule does, by its name.
func ruleDocs() map[string]string {
	docs := map[string]string{}
	for _, rule := range sanitize.Rules() {
		docs[rule.Name] = rule.Doc
	}
	return docs
}

func (c *checkCommand) upstream() proxy.Upstream {
	u := proxy.Upstream{
		API: proxy.API(c.API), IDs: sanitize.IDPolicy(c.IDs), RulesOff: config.Strings(c.RulesOff),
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
	r.printFindings(w)
	if len(r.ChatRequest) > 0 {
		fmt.Fprintf(w, "As Chat Completions: %s\n", printableJSON(string(r.ChatRequest)))
	}
	fmt.Fprintf(w, "%s in a %s request of %s, for the %s profile.%s\n",
		count(len(r.Findings), "finding"), r.Kind, count(r.Items, "item"), r.Profile, mendNote(r.fixable(), fixed))
	return w.Flush()
}

func (r report) printFindings(w *bufio.Writer) {
	for _, f := range r.Findings {
		if r.Line > 0 {
			fmt.Fprintf(w, "line %d: ", r.Line)
		}
		fmt.Fprintf(w, "%s: %s\n    %s\n", f.place(), f.Rule, f.Explanation)
	}
}

// place escapes the type and the parameter, which are the file's text.
func (f finding) place() string {
	place := "request " + f.Param
	if f.Index != nil {
		place = fmt.Sprintf("input[%d] %s", *f.Index, f.Type)
	}
	return strings.TrimSpace(strings.Trim(strconv.Quote(place), `"`))
}

func (r report) fixable() int {
	fixable := 0
	for _, f := range r.Findings {
		if f.Fixable {
			fixable++
		}
	}
	return fixable
}

func mendNote(fixable int, fixed bool) string {
	switch {
	case fixable == 0:
		return ""
	case fixed:
		return fmt.Sprintf(" Mended %d.", fixable)
	}
	return fmt.Sprintf(" --fix mends %d.", fixable)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
