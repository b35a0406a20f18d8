package responses_test

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func TestASharedItemIsDetachedOnceWithinItsRoom(t *testing.T) {
	const bare = `{"role":"assistant","content":"Hi"}`
	small := responses.NewItem(`{"id":"msg_1","role":"assistant","content":"Hi"}`)
	large := responses.NewItem(`{"id":"msg_2","role":"assistant","content":"` + strings.Repeat("x", 1<<20) + `"}`)
	if room := responses.Share([]*responses.Item{small, large}); room < len(bare) || room > 4<<10 {
		t.Errorf("the room is %d bytes", room)
	}
	first := small.Detached()
	if first.Raw() != bare || first.HasID || small.ID != "msg_1" {
		t.Errorf("%s became %s", small.Raw(), first.Raw())
	}
	if small.Detached() != first {
		t.Error("a small item was detached twice")
	}
	if once := large.Detached(); once.HasID || once == large.Detached() {
		t.Error("a large item keeps its id, or is held twice")
	}
	moved := *small
	moved.Origin = 7
	if got := moved.Detached().Origin; got != 7 {
		t.Errorf("a copy's origin became %d", got)
	}
}
