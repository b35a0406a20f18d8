package simulation

import (
	"math/rand/v2"
	"slices"
)

// A family is a kind of server.
type family string

const (
	honest   family = "honest"
	llama    family = "like llama-server"
	ollama   family = "like Ollama"
	gateway  family = "gateway"
	chatOnly family = "only Chat Completions"
)

// A trait is one thing that a server does.
type trait string

const (
	keepsHistory   trait = "keeps history"
	ignoresParent  trait = "ignores a parent"
	claimsToStore  trait = "says store:true"
	checksPairs    trait = "checks calls and outputs"
	reasons        trait = "writes reasoning items"
	plainItemsOnly trait = "rejects all but plain items"
	rejectsUpdates trait = "rejects configuration_update"
	rejectsKinds   trait = "rejects tools that are not functions"
	dropsKinds     trait = "drops tools that are not functions"
	rejectsAwkward trait = "rejects one tool"
	rejectsClash   trait = "rejects effort beside a forced call"
	cutsSilently   trait = "cuts the history silently"
	collidingIDs   trait = "has colliding ids"
	emptyFinal     trait = "has an empty final output"
	newFinalIDs    trait = "has new ids in the final output"
	alwaysStreams  trait = "streams to a JSON client"
	deltasOnly     trait = "has text only in deltas"
	countsZero     trait = "counts 0"
	countsConstant trait = "counts a constant"
	countsUncached trait = "counts only uncached tokens"

	omitsIndex       trait = "gives calls no index"
	repeatsNames     trait = "repeats a call's id and name"
	interleavesCalls trait = "interleaves calls"
)

// A server loses things in silence only where a proxy can know of it: by its family, or by asking.
var families = map[family]struct{ always, sometimes []trait }{
	honest: {
		always:    []trait{keepsHistory, checksPairs},
		sometimes: []trait{reasons, rejectsUpdates, rejectsAwkward, rejectsClash},
	},
	llama: {
		always:    []trait{plainItemsOnly, dropsKinds},
		sometimes: []trait{rejectsAwkward},
	},
	ollama: {
		always: []trait{plainItemsOnly, dropsKinds, ignoresParent, cutsSilently, collidingIDs},
	},
	chatOnly: {
		sometimes: []trait{reasons, rejectsAwkward, rejectsClash, alwaysStreams, countsZero, omitsIndex, repeatsNames, interleavesCalls},
	},
	gateway: {
		always: []trait{ignoresParent},
		sometimes: []trait{
			claimsToStore, checksPairs, reasons, rejectsUpdates, rejectsKinds, rejectsAwkward, rejectsClash,
			emptyFinal, newFinalIDs, alwaysStreams, deltasOnly, countsZero, countsConstant, countsUncached,
		},
	},
}

// A nature is all that a seed draws of a server.
type nature struct {
	family family
	window int // tokens
	traits []trait
}

func drawNature(random *rand.Rand) nature {
	n := nature{family: pick(random, honest, llama, ollama, gateway, gateway, chatOnly, chatOnly), window: pick(random, 4096, 6144, 8192)}
	n.traits = slices.Clone(families[n.family].always)
	for _, t := range families[n.family].sometimes {
		if oneIn(random, 4) {
			n.traits = append(n.traits, t)
		}
	}
	return n
}

func (n nature) has(t trait) bool { return slices.Contains(n.traits, t) }
