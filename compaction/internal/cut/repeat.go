package cut

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A model that needs an output which we hid calls for it again. This file sees
// that it then gets the output, and keeps it: else it could loop for ever.

const (
	// rereadShare is how much of the window a request may fill for the sake of such outputs.
	rereadShare = 0.8
	// rereadLife is for how many calls they stay, unless the user writes sooner.
	rereadLife = 60

	// maxReadBytes bounds the arguments of a read. A longer call is taken for an edit.
	maxReadBytes = 2000

	maxPointerTokens Tokens = 120
	shownAgainNote          = "\n[turnmend: the earlier result was hidden, so here it is again]\n"
)

// A query is what a call asks for. Calls that repeat each other have the same.
type query struct{ tool, what string }

// queryOf leaves out what goes with a command, such as a time limit or a description.
// It reports false for a pair that is no read.
func queryOf(view View, p pair) (query, bool) {
	call := view[p.call].Item
	raw := call.Get(call.Kind.Payload).Raw()
	if p.call == p.result || len(raw) >= maxReadBytes {
		return query{}, false
	}
	arguments := callArguments(call)
	command := arguments.Get("cmd").Raw() + arguments.Get("command").Raw()
	if command == "" || arguments.Get("path").Exists() { // an editor's command is only its verb
		return query{p.tool, arguments.Raw()}, true
	}
	return query{p.tool, arguments.Get("workdir").Raw() + command}, true
}

// rereadPairs returns the head's pairs by which the model has lately fetched again what we hid, newest first.
func (p *Plan) rereadPairs(pairs, wholePairs []pair) []pair {
	if p.goal.Reason == Asked { // a client that is left with a long history would ask again at once
		return nil
	}
	unseen := recentRepeats(p.whole, wholePairs)
	if len(unseen) == 0 {
		return nil
	}
	newest := map[query]pair{}
	var queries []query
	for _, pair := range pairs {
		q, _ := queryOf(p.view, pair)
		if unseen[q] == 0 || isHidden(p.view[pair.result].Item) {
			continue
		}
		unseen[q]--
		if _, found := newest[q]; !found {
			newest[q] = pair
			queries = append(queries, q)
		}
	}
	var rereads []pair
	room := p.roomWithin(rereadShare)
	for _, q := range queries {
		pair := newest[q]
		maskable := pair.result < len(p.Head) && p.view[pair.result].Tokens >= EstimateBytes(minHiddenBytes)
		if unseen[q] > 0 && maskable && pair.tokens <= room {
			rereads = append(rereads, pair)
			room -= pair.tokens
		}
	}
	return rereads
}

// recentRepeats returns how often a history has made each query that it has lately repeated.
func recentRepeats(whole View, pairs []pair) map[query]int {
	turn := currentTurnStart(whole)
	times := map[query]int{}
	for age, pair := range pairs {
		isRecent := age < rereadLife && pair.call >= turn
		if q, isRead := queryOf(whole, pair); isRead && (isRecent || times[q] > 0) {
			times[q]++
		}
	}
	for q, count := range times {
		if count == 1 {
			delete(times, q)
		}
	}
	return times
}

// pointerWords are how clients answer a second read of a file that has not changed.
var pointerWords = regexp.MustCompile(`(?i)(?:unchanged|not changed|n't changed|not been modified) since|"status":\s*"unchanged"`)

// isPointer reports whether an output only refers to an earlier one.
func isPointer(s Entry) bool {
	if s.Tokens > maxPointerTokens || !holdsOnlyText(s) {
		return false
	}
	text := textOfOutput(s.Item.Get("output"))
	mayMatch := strings.Contains(text, "hanged") || strings.Contains(text, "odified")
	return mayMatch && pointerWords.MatchString(text)
}

func holdsOnlyText(s Entry) bool {
	return s.Content == 0 && takesParts(s.Item) && s.Item.IsOutput()
}

// takesParts reports whether an item's output may be a string or a list of parts.
func takesParts(it *responses.Item) bool {
	return it.Kind.Call == responses.FunctionCall || it.Kind.Call == responses.CustomToolCall
}

// ShowAgain adds the text of an output that the view lacks to the first pointer to it,
// among the view's last items, which are the client's own. The client cannot know
// that the output was hidden. Nothing before the pointer changes, so the cache holds.
func (view View) ShowAgain(whole View, last int) {
	recent := view[len(view)-last:]
	if !slices.ContainsFunc(recent, isPointer) {
		return
	}
	shown := map[int]bool{}
	for _, s := range view {
		shown[s.Index] = true
	}
	targets := pointerTargets(whole)
	for at, s := range recent {
		target, points := targets[s.Index]
		if !points || shown[target] {
			continue
		}
		shown[target] = true
		text := textOfOutput(s.Item.Get("output")) + shownAgainNote + textOfOutput(whole[target].Item.Get("output"))
		recent[at] = sized(s.Item.With("output", responses.Quote(text)), s.Index)
	}
}

// pointerTargets maps the index of each pointer to that of the output which it means.
func pointerTargets(whole View) map[int]int {
	targets := map[int]int{}
	latest := map[query]int{}
	for _, pair := range slices.Backward(pairsIn(whole)) {
		q, isRead := queryOf(whole, pair)
		if !isRead {
			continue
		}
		if !isPointer(whole[pair.result]) {
			latest[q] = pair.result
			continue
		}
		if target, found := latest[q]; found && holdsOnlyText(whole[target]) {
			targets[pair.result] = target
		}
	}
	return targets
}

// withShownTextFixed returns a head whose outputs keep what ShowAgain added when they are stored.
func withShownTextFixed(head, whole View) View {
	fixed := slices.Clone(head)
	for at, s := range fixed {
		if !s.IsSynthetic() && s.Item.IsOutput() && s.Item != whole[s.Index].Item {
			fixed[at].Index = syntheticIndex
		}
	}
	return fixed
}
