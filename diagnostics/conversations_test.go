package diagnostics

import (
	"fmt"
	"slices"
	"testing"
)

func TestAFloodPushesOutOnlyItsOwnConversations(t *testing.T) {
	var c Conversations
	talk := func(owner, id string, turns int) {
		for range turns {
			c.Record(owner, id, &ConversationTurn{Outcome: OK})
		}
	}
	talk("quiet", "begun", 1)
	talk("quiet", "continued", 2)
	c.Link("quiet", 0, "continued")
	talk("one-shots", "long", 2)
	for n := range 2 * keptLinks {
		talk("one-shots", fmt.Sprint("once", n), 1)
		talk("chats", fmt.Sprint("twice", n), 2)
		c.Link("chats", uint64(n+1), "x")
	}
	for id, want := range map[string]bool{"begun": true, "continued": true, "long": true, "once0": false, "twice0": false} {
		if _, found := c.Find(id); found != want {
			t.Errorf("%s is kept: %t", id, found)
		}
	}
	if id, _ := c.Linked(0); id != "continued" {
		t.Errorf("the quiet link leads to %q", id)
	}
	for n := range 3 * KeptConversations {
		talk(fmt.Sprint("owner", n), fmt.Sprint("own", n), 1+n%2)
	}
	sizes := []int{len(c.begun.entries), len(c.continued.entries), len(c.links.entries), len(c.begun.owners), len(c.continued.owners)}
	if slices.Max(sizes[:2]) > KeptConversations || sizes[2] > keptLinks || slices.Max(sizes[3:]) > KeptConversations {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestALongConversationKeepsItsCutsAndItsNewestTurns(t *testing.T) {
	var c Conversations
	for n := 1; n <= 1000; n++ {
		turn := &ConversationTurn{RequestID: fmt.Sprint("r", n), Outcome: OK}
		if n >= 100 {
			turn.Compaction = "mask"
			turn.Covered = n / 100
		}
		c.Record("a", "long", turn)
	}
	long, _ := c.Find("long")
	if len(long.Turns) != KeptTurns || long.Totals.Turns != 1000 || long.Totals.Cuts != 10 {
		t.Fatalf("%d turns are kept of %+v", len(long.Turns), long.Totals)
	}
	for request, want := range map[string]string{"r100": "long", "r101": "", "r941": "long", "r1000": "long"} {
		if got := c.OfRequest(request); got != want {
			t.Errorf("%s is in %q, want %q", request, got, want)
		}
	}
}

func TestOnlyATurnThatCouldHaveGoneWholeSaves(t *testing.T) {
	for name, c := range map[string]struct {
		outcome      Outcome
		healed       string
		window, want int
		rescued      bool
	}{
		"fits":          {OK, "", 1000, 600, false},
		"over":          {OK, "", 800, 0, true},
		"overflowed":    {Healed, "item_not_found, context_length_exceeded", 1000, 0, true},
		"window unsure": {OK, "", 0, 0, false},
		"failed":        {Rejected, "", 1000, 0, false},
	} {
		turn := ConversationTurn{Outcome: c.outcome, Healed: c.healed, Compaction: "mask", TurnSize: TurnSize{Sent: 900, Forwarded: 300, Window: c.window}}
		if turn.Saved() != c.want || turn.Rescued() != c.rescued {
			t.Errorf("%s: saved %d, rescued %t", name, turn.Saved(), turn.Rescued())
		}
	}
}

func BenchmarkRecordTurn(b *testing.B) {
	var c Conversations
	for n := uint64(0); b.Loop(); n++ {
		c.Record("a", "long", &ConversationTurn{Outcome: OK})
		c.Link("a", n, "long")
	}
}
