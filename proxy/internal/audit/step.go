package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// isResult reports whether an item is a tool's output that the client has sent, with or without a call.
func isResult(it *responses.Item) bool { return it.Kind.Call != "" && !it.ByModel() }

// lastStep returns the start of what the model is to answer: the last item, or the newest step if that item answers a call.
func lastStep(items []*responses.Item) int {
	for at, it := range slices.Backward(items) {
		if it.IsOutput() {
			return responses.NewestStep(items)
		}
		if it.Type != responses.CompactionTrigger {
			return at
		}
	}
	return 0
}

// lostOfNewestStep looks for each output since the model's last item, and for its call.
// Ids may have been changed, so an output is known by what it says.
func (c *comparison) lostOfNewestStep() *Loss {
	asked, sent := c.asked.Items(), c.sent.Items()
	start := responses.NewestStep(asked)
	step := asked[start:]
	untouched := slices.Equal(step, sent[max(len(sent)-len(step), 0):])
	if untouched || !slices.ContainsFunc(step, (*responses.Item).IsOutput) {
		return nil
	}
	read := c.summarised()
	calls := map[string]*responses.Item{}
	for _, it := range asked[max(start, read):] {
		if it.IsCall() {
			calls[it.CallID] = it
		}
	}
	var answers, late []*responses.Item
	for _, it := range finalOutputs(asked[max(start, read):]) {
		if calls[it.CallID] != nil {
			answers = append(answers, it)
		} else {
			late = append(late, it)
		}
	}
	// No item of the step can have become more than one output.
	outputs := without(lastResults(sent, len(step)), lastResults(asked[:start], len(step)))
	if loss := lostAnswer(answers, outputs, lastStep(asked) == start); loss != nil {
		return loss
	}
	if loss := c.lostCall(answers, calls, outputs); loss != nil {
		return loss
	}
	return c.lostAnywhere(Output, withoutRepeats(without(late, outputs), asked))
}

// finalOutputs returns the outputs among some items, but for those whose call a later one answers.
func finalOutputs(items []*responses.Item) []*responses.Item {
	var outputs []*responses.Item
	answered := map[string]bool{}
	for _, it := range slices.Backward(items) {
		if it.IsOutput() && !answered[it.CallID] {
			answered[it.CallID] = true
			outputs = append(outputs, it)
		}
	}
	slices.Reverse(outputs)
	return outputs
}

func lastResults(items []*responses.Item, count int) []*responses.Item {
	var results []*responses.Item
	for at := len(items) - 1; at >= 0 && len(results) < count; at-- {
		if isResult(items[at]) {
			results = append(results, items[at])
		}
	}
	slices.Reverse(results)
	return results
}

// lostAnswer lets a note stand for an output, unless the model is to act on its text now. That must keep its start.
func lostAnswer(answers, outputs []*responses.Item, isLast bool) *Loss {
	touched := without(answers, outputs)
	if len(touched) == 0 {
		return nil
	}
	if len(outputs) < len(answers) {
		return lossOf(Output, touched[0])
	}
	var found pool
	found.addItems(without(outputs, answers))
	for _, it := range touched {
		content := contentOf(it)
		noteWillDo := !isLast || !content.IsString()
		if noteWillDo && found.hasNote() {
			continue
		}
		if !found.holds(content) {
			return lossOf(Output, it)
		}
	}
	return nil
}

// lostCall counts the calls that say what was asked of a tool, since a stand-in says nothing.
func (c *comparison) lostCall(answers []*responses.Item, calls map[string]*responses.Item, outputs []*responses.Item) *Loss {
	var owed []*responses.Item
	for _, it := range answers {
		call := calls[it.CallID]
		isFreeForm := call.Type == responses.FunctionCall || call.Type == responses.CustomToolCall
		if isFreeForm && hasArguments(call) {
			owed = append(owed, call)
		}
	}
	unpaired := map[string]bool{}
	for _, it := range outputs {
		unpaired[it.CallID] = true
	}
	var arrived []*responses.Item
	for _, it := range slices.Backward(c.sent.Items()) {
		if len(arrived) == len(owed) {
			return nil
		}
		if it.IsCall() && unpaired[it.CallID] && hasArguments(it) {
			arrived = append(arrived, it)
		}
	}
	if len(arrived) == len(owed) {
		return nil
	}
	return lossOf(Call, without(owed, arrived)[0])
}

func hasArguments(call *responses.Item) bool {
	arguments := call.Get(call.Kind.Payload)
	return !arguments.IsEmpty() && arguments.Raw() != `"{}"`
}

// lostAnywhere looks in the whole send for outputs whose place there is not known.
func (c *comparison) lostAnywhere(kind Kind, owed []*responses.Item) *Loss {
	if len(owed) == 0 {
		return nil
	}
	var found pool
	stubs := map[string]bool{} // by call id, or by the name of an output that has none
	for _, it := range without(c.sent.Items(), c.asked.Items()) {
		if !it.ByModel() {
			found.add(contentOf(it))
		}
		if isResult(it) && strings.Contains(it.Raw(), noteMark) {
			stubs[it.CallID] = true
			stubs[it.Get("name").Str()] = true
		}
	}
	for _, it := range without(owed, c.sent.Items()) {
		if !stubs[cmp.Or(it.CallID, it.Get("name").Str())] && !found.holds(contentOf(it)) {
			return lossOf(kind, it)
		}
	}
	return nil
}
