package workload

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A support agent has one search tool that it uses often, and a look-up tool
// for each kind of record. Only records hold facts.
const searchTool = "search_articles"

var (
	recordKinds = strings.Fields(`account address appointment booking claim complaint contract coupon credit delivery deposit device
		discount dispute invoice licence order outage payment plan quote refund repair return shipment subscription ticket warranty`)
	recordFields = strings.Fields(`reference approval courier branch handler receipt serial voucher`)
	articleLines = []string{
		"If a customer's $N is $A, ask them to $V it and wait $D minutes.\n",
		"An $A $N can be reported for up to $D days. See article $D.\n",
		"Never $V a $N on a customer's behalf while their $N is $A.\n",
	}
	supportSentences = []string{
		"The $N still shows as $A on my side. ", "Could you $V the $N once more? ", "That was about $D days ago. ",
		"I can see why the $A $N is a worry. ", "We can $V it as soon as the $N arrives. ",
	}
)

func supportTools() []json.RawMessage {
	tools := []json.RawMessage{simulator.Tool(searchTool, "query").JSON()}
	for _, kind := range recordKinds {
		tools = append(tools, simulator.Tool("get_"+kind, "query").JSON())
	}
	return tools
}

// useSupportTool searches the articles, or looks up a record of a few facts and some notes.
func (g *generator) useSupportTool() (call item, output string) {
	call = item{Type: "function_call", Name: searchTool}
	call.Arguments = string(simulator.Object{"query": g.pick(adjectives) + " " + g.pick(nouns)}.JSON())
	size := g.size(g.output, g.maxOutput)
	if g.chance(0.5) {
		return call, g.text(articleLines, size, 0)
	}
	kind := g.pick(recordKinds)
	call.Name = "get_" + kind
	var facts []string
	for range 2 + g.IntN(6) {
		facts = append(facts, fmt.Sprintf("%s %s: %X, dated 2025-%02d-%02d", kind, g.pick(recordFields), g.bytes(4), 1+g.IntN(12), 1+g.IntN(28)))
	}
	g.records = append(g.records, facts)
	notes := g.prose(size / 3)
	if g.chance(0.5) {
		return call, string(simulator.Object{"details": facts, "notes": notes}.JSON())
	}
	return call, notes + "\n" + strings.Join(facts, "\n") + "\n"
}

// quoteFacts returns lines that end an answer: a fact from the newest record,
// and one from any record, however old. It is empty until there is a record.
func (g *generator) quoteFacts() string {
	if len(g.records) == 0 {
		return ""
	}
	newest := g.records[len(g.records)-1]
	earlier := g.records[g.IntN(len(g.records))]
	return "\n- " + g.pick(newest) + "\n- " + g.pick(earlier)
}
