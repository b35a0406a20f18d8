package cut

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// What masks and summaries leave of old tool results.
const (
	recentPerTool Tokens = 1000
	recentShare          = 1.0 / 20
	rareCalls            = 2 // a tool that was called no more often may keep longer results
	pinnedShare          = 1.0 / 6
)

// instructionFile matches the files in which a project tells its agents how to work.
var instructionFile = regexp.MustCompile(`\b(?:AGENTS|CLAUDE|SKILL)\.md\b`)

// A pair is a call and its result, as indexes in a view. A hosted call holds its own result.
type pair struct {
	call, result int
	tool         string
	tokens       Tokens
}

// pairsIn returns the view's pairs, newest first.
func pairsIn(view View) []pair {
	var pairs []pair
	calls := map[string]int{}
	for at, s := range view {
		it := s.Item
		if isCall(it) {
			calls[it.CallID] = at
			continue
		}
		if !hasOutput(it) {
			continue
		}
		if isHosted := it.Kind.Call == "" && !isOutput(it); isHosted {
			pairs = append(pairs, pair{at, at, toolName(it), s.Tokens})
		} else if call, ok := calls[it.CallID]; ok {
			pairs = append(pairs, pair{call, at, toolName(view[call].Item), view[call].Tokens + s.Tokens})
		}
	}
	slices.Reverse(pairs)
	return pairs
}

func toolName(call *responses.Item) string {
	return cmp.Or(call.Get("name").Str(), strings.TrimSuffix(call.Type, "_call"))
}

// sparedPairs returns the head's pairs that stay whole, the most valuable first.
func (p *Plan) sparedPairs(pairs, wholePairs []pair) []pair {
	pinned := p.pinnedPairs(pairs)
	isPinned := map[int]bool{}
	for _, pair := range pinned {
		isPinned[pair.result] = true
	}
	others := slices.DeleteFunc(pairs, func(pair pair) bool { return isPinned[pair.result] })
	return append(pinned, p.recentPairs(others, wholePairs)...)
}

// pinnedPairs returns the instruction files and skills that a tool read, and the results of
// the operator's KeepTools. Of two equal reads, only the newer is kept.
func (p *Plan) pinnedPairs(pairs []pair) []pair {
	var pinned []pair
	room := p.goal.Window.Share(pinnedShare)
	read := map[string]bool{}
	for _, pair := range pairs {
		call := p.view[pair.call].Item
		arguments := call.Get(call.Kind.Payload).Raw()
		kept := slices.Contains(p.goal.KeepTools, pair.tool) || slices.Contains(p.goal.KeepTools, strings.TrimSuffix(call.Type, "_call"))
		isSkill := strings.EqualFold(pair.tool, "skill")
		instructions := pair.call != pair.result && (isSkill || readsInstructions(arguments)) && !read[arguments]
		wanted := kept || instructions
		if !wanted || pair.tokens > room || isHidden(p.view[pair.result].Item) {
			continue
		}
		read[arguments] = true
		if pair.result < len(p.Head) {
			pinned = append(pinned, pair)
			room -= pair.tokens
		}
	}
	return pinned
}

// readsInstructions takes a long call for an edit that only mentions the file.
func readsInstructions(arguments string) bool {
	return len(arguments) < maxReadBytes && instructionFile.MatchString(arguments)
}

// recentPairs returns each tool's newest pairs. A tool that is seldom used often
// gives a fact that is never given again, such as an order's number. Where there
// is not room for all, each tool's newest comes before any tool's second. Last come
// the long results of a rare tool, such as a sub-agent's report, which is dear to get again.
func (p *Plan) recentPairs(pairs, wholePairs []pair) []pair {
	type ranked struct {
		pair
		rank int
	}
	calls := map[string]int{}
	for _, pair := range wholePairs {
		calls[pair.tool]++
	}
	var candidates []ranked
	taken := map[string]int{}
	used := map[string]Tokens{}
	for _, pair := range pairs {
		used[pair.tool] += pair.tokens
		maskable := pair.result < len(p.Head) && !isHidden(p.view[pair.result].Item)
		if maskable && used[pair.tool] <= recentPerTool {
			candidates = append(candidates, ranked{pair, taken[pair.tool]})
		} else if maskable && calls[pair.tool] <= rareCalls {
			candidates = append(candidates, ranked{pair, len(pairs)})
		}
		taken[pair.tool]++
	}
	slices.SortStableFunc(candidates, func(a, b ranked) int { return a.rank - b.rank })
	var recent []pair
	room := p.goal.Window.Share(recentShare)
	for _, c := range candidates {
		if c.tokens <= room {
			recent = append(recent, c.pair)
			room -= c.tokens
		}
	}
	return recent
}
