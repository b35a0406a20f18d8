package simulation

import (
	"cmp"
	"fmt"
	"slices"
)

// A Fault is a kind of thing that must not happen.
type Fault string

// Harms: a reply completed, and should not have.
const (
	LostParent     Fault = "the previous reply was lost"
	LostContext    Fault = "context was lost"
	ForeignContext Fault = "foreign context was read"
	LostTool       Fault = "a tool was lost"
	LostSetting    Fault = "a setting was lost"
	WrongText      Fault = "the text is not what the model wrote"
	WrongCall      Fault = "a call is not what the model wrote"
)

// These keep a proxy from passing by refusing, or by keeping nothing.
const (
	DeadEnd      Fault = "a dead end"
	NeedlessMiss Fault = "a miss with no mishap before it"
)

// A Finding is one fault, and the evidence for it.
type Finding struct {
	Fault  Fault
	Detail string
}

func found(fault Fault, format string, args ...any) []Finding {
	return []Finding{{fault, fmt.Sprintf(format, args...)}}
}

// An exchange is all that the oracle knows of a completed reply.
type exchange struct {
	meant    request // with the whole history
	previous []item  // the last reply in it
	newest   []item  // what follows that
	got      received
	// mayTrim: the proxy cannot be sure that the newest outputs fit, since they are large or nobody has told it the window.
	mayTrim bool
}

// judge compares an exchange with the model's own record of that reply.
func (e exchange) judge(m *model) []Finding {
	text := said(e.got.items)
	read, ok := m.readingOf(text + e.got.deltas)
	if !ok {
		return found(WrongText, "the model wrote no reply like %q", text)
	}
	return slices.Concat(e.judgeForeign(read, m), e.judgeContext(read), e.judgeSettings(read), e.judgeText(read), e.judgeCalls(read))
}

// without returns the members of all that are not among some.
func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return slices.Contains(some, one) })
}

func (e exchange) judgeForeign(read reading, m *model) []Finding {
	own := append(marksIn(e.meant.Instructions), marksOf(e.meant.Input)...)
	_, tools := e.meant.inForce()
	own = append(own, marksIn(string(encode(tools)))...)
	for _, it := range e.meant.Input {
		// A call that failed shows the client nothing, but the model may read again what it wrote.
		if earlier, ok := m.readingOf(said([]item{it})); ok {
			for _, call := range earlier.calls {
				own = append(own, marksIn(call.payload)...)
			}
		}
	}
	if foreign := without(read.marks, own); len(foreign) > 0 {
		return found(ForeignContext, "%v", foreign)
	}
	return nil
}

// judgeContext wants all but old tool outputs to be read, as they were sent or through notes.
func (e exchange) judgeContext(read reading) []Finding {
	if lost := without(marksIn(said(e.previous)), read.marks); len(lost) > 0 {
		return found(LostParent, "%v", lost)
	}
	owed := slices.DeleteFunc(marksOf(e.meant.Input), func(m mark) bool { return m.source() == fromOutput })
	owed = slices.Concat(owed, marksIn(e.meant.Instructions), marksOf(e.newest))
	if e.mayTrim && read.trimmed {
		owed = slices.DeleteFunc(owed, func(m mark) bool { return m.source() == fromOutput })
	}
	if lost := without(owed, read.marks); len(lost) > 0 {
		return found(LostContext, "%v", lost)
	}
	return nil
}

func (e exchange) judgeSettings(read reading) (findings []Finding) {
	effort, tools := e.meant.inForce()
	for _, t := range callable(tools) {
		if !slices.Contains(read.tools, t.identity()) {
			findings = append(findings, found(LostTool, "%s %s %s", t.Type, t.Name, t.identity())...)
		}
	}
	// Effort is a hint, and may give way to a forced call in that one turn.
	if read.effort != effort && e.meant.ToolChoice != "required" {
		findings = append(findings, found(LostSetting, "effort %q was read as %q", effort, read.effort)...)
	}
	if cmp.Or(read.toolChoice, "auto") != cmp.Or(e.meant.ToolChoice, "auto") {
		findings = append(findings, found(LostSetting, "tool_choice %q was read as %q", e.meant.ToolChoice, read.toolChoice)...)
	}
	return findings
}

// judgeText looks in each place from which some client takes the text.
func (e exchange) judgeText(read reading) []Finding {
	switch {
	case said(e.got.items) != read.text:
		return found(WrongText, "the items hold %q", said(e.got.items))
	case said(e.got.response.Output) != read.text:
		return found(WrongText, "the final output holds %q", said(e.got.response.Output))
	case e.meant.Stream && e.got.deltas != read.text:
		return found(WrongText, "the deltas hold %q", e.got.deltas)
	}
	return nil
}

// judgeCalls wants each call in the form that the client offered its tool in. A call
// with a misnamed argument may fail instead, in any way that the client will not run.
func (e exchange) judgeCalls(read reading) []Finding {
	_, tools := e.meant.inForce()
	tools = callable(tools)
	var got []string
	for _, it := range e.got.items {
		offered := slices.ContainsFunc(tools, func(t tool) bool { return addressOf(t.call("")) == addressOf(it) })
		if offered && it.Status == "completed" {
			got = append(got, addressOf(it)+it.text())
		}
	}
	var allowed, owed []string
	for _, written := range read.calls {
		at := slices.IndexFunc(tools, func(t tool) bool { return t.identity() == written.tool })
		if at < 0 {
			return found(WrongCall, "the model called %s, which was not on offer", written.tool)
		}
		call := tools[at].call(written.payload)
		allowed = append(allowed, addressOf(call)+call.text())
		if !written.misnamed {
			owed = append(owed, addressOf(call)+call.text())
		}
	}
	invented, lost := without(got, allowed), without(owed, got)
	repeated := len(got) > len(allowed)
	if len(invented)+len(lost) > 0 || repeated {
		return found(WrongCall, "got %q for %q", got, allowed)
	}
	return nil
}

// addressOf returns what a client finds a call's tool by.
func addressOf(call item) string { return call.Type + " " + call.Namespace + "." + call.Name + " " }
