//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"slices"
)

// A readingModel is a real model file whose template shows it every byte of a
// request, and which chooses each reply by attention over all that it read.
// Its weights are written by hand, not trained.
//
// One head looks for taskMark and rulesMark. If either is gone, the reply says
// so. The other finds the highest stepMark, and the reply is the next of the
// model's calls, or after the last the answer. It writes no summary.
type readingModel []scriptedCall

// Each mark is one token.
const (
	taskMark    = "[the-task]"
	rulesMark   = "[the-rules]"
	taskIsGone  = "[the task is gone]"
	rulesIsGone = "[the rules are gone]"
	mostSteps   = 12
)

// stepMark must be in the output of the nth call.
func stepMark(n int) string { return fmt.Sprintf("[step-%d-is-done]", n) }

// The columns of a token's state. Each token starts with isToken and one other that starts with "is".
const (
	isToken = iota
	isText
	isReply
	isTask
	isRules
	isStep   // and those after it, one for each step
	sawTask  = isStep + mostSteps
	sawRules = sawTask + 1
	sawStep  = sawRules + 1 // and those after it

	readingWidth = 32
	headWidth    = readingWidth / 2
)

func (m readingModel) gguf() []byte {
	var replies []string
	marks := []string{taskMark, rulesMark}
	for n, call := range m {
		replies = append(replies, fmt.Sprintf(`<tool_call>{"name": %q, "arguments": %s}</tool_call>`, call.tool, call.arguments))
		marks = append(marks, stepMark(n))
	}
	replies = append(replies, answer(0), taskIsGone, rulesIsGone)
	words := slices.Concat(replies, syllables())
	firstMark := firstWordToken + len(words)
	tokens := firstMark + len(marks)

	embedding := matrix{}
	for token := range tokens {
		kind := isText
		if token >= firstMark {
			kind = isTask + token - firstMark
		} else if token >= firstWordToken && token < firstWordToken+len(replies) {
			kind = isReply
		}
		embedding.set(token, isToken, 1)
		embedding.set(token, kind, 1)
	}

	g := newLlama(readingWidth, 2, chatTemplate, words, marks...)
	g.set("llama.rope.freq_base", ggufFloat32, float32(1e30)) // so a head's last column does not turn with the position
	g.add("token_embd", tokens, readingWidth, embedding.at)
	g.add("output", tokens, readingWidth, m.choice().at)
	g.addLayer(readingWidth, m.attention())
	return g.bytes()
}

// attention copies the marks that a head finds into the columns that start with "saw".
func (m readingModel) attention() map[string]matrix {
	const (
		firstLast, secondLast = headWidth - 1, 2*headWidth - 1
		// One rank outweighs a window full of the rank below.
		rank = 6
	)
	unit := float32(1 / math.Sqrt(readingWidth/2)) // undoes the norm
	query, key, value, out := matrix{}, matrix{}, matrix{}, matrix{}
	query.set(firstLast, isToken, 1)
	query.set(secondLast, isToken, 1)
	for i := range 2 {
		key.set(firstLast, isTask+i, rank)
		value.set(i, isTask+i, unit)
		out.set(sawTask+i, i, 1)
	}
	for n := range m {
		key.set(secondLast, isStep+n, float32(rank*(n+1)))
		value.set(headWidth+n, isStep+n, unit)
		out.set(sawStep+n, headWidth+n, 1)
	}
	return map[string]matrix{"attn_q": query, "attn_k": key, "attn_v": value, "attn_output": out}
}

// choice ranks the next token: the end after a reply, else a complaint, else the next step, else the first.
func (m readingModel) choice() matrix {
	const vetoed = -5000
	choice := matrix{}
	choice.set(firstWordToken, isToken, 10)
	for n := range m {
		choice.set(firstWordToken+n+1, sawStep+n, 20)
	}
	complaints := firstWordToken + len(m) + 1
	choice.set(complaints, isToken, 40)
	choice.set(complaints, sawTask, vetoed)
	choice.set(complaints+1, isToken, 30)
	choice.set(complaints+1, sawRules, vetoed)
	choice.set(endToken, isReply, 100)
	return choice
}

// syllables are all runs of two or three small letters or spaces. With them,
// prose takes a token for about 2.3 bytes, and an agent's prompt fits a usual window.
func syllables() (all []string) {
	const letters = " abcdefghijklmnopqrstuvwxyz"
	for _, a := range letters {
		for _, b := range letters {
			all = append(all, string(a)+string(b))
			for _, c := range letters {
				all = append(all, string(a)+string(b)+string(c))
			}
		}
	}
	return all
}

// wholeGoTemplate is chatTemplate for Ollama.
const wholeGoTemplate = `{{ if .Tools }}tools: {{ range .Tools }}{{ . }}{{ end }}
{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}
{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>
{{ end }}{{ end }}assistant:`
