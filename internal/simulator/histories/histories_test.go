package histories

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

func validate(h History) error { return simulator.Validate(h.Body(), "openai", h.Knowledge) }

func TestValidHistoriesAndTheirContinuationsAreAccepted(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		first := Valid(Options{Padding: 50}).Draw(t, "history")
		next := Continued(first).Draw(t, "continued")
		for _, h := range []History{first, next} {
			if err := validate(h); err != nil {
				t.Fatal(err)
			}
			if h.Items[len(h.Items)-1].FromModel() {
				t.Fatal("it ends with a model's item")
			}
			if texts, markers := len(h.Texts()), len(marker.FindAll(h.Body(), -1)); texts != markers {
				t.Fatalf("%d texts for %d markers", texts, markers)
			}
		}
		if n := len(first.Items); !reflect.DeepEqual(next.Items[:n], first.Items) || !next.Items[n].FromModel() {
			t.Fatal("the continuation is not the history and then a reply")
		}
	})
}

func TestDamageLeavesItsSourceAndAddsNoText(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		valid := Valid(Options{}).Draw(t, "history")
		before := valid.Body()
		damaged := Damaged(valid).Draw(t, "damaged")
		if !bytes.Equal(valid.Body(), before) || validate(valid) != nil {
			t.Fatal("the source changed")
		}
		if damaged.Items[len(damaged.Items)-1].FromModel() {
			t.Fatal("it ends with a model's item")
		}
		for _, text := range damaged.Texts() {
			if !slices.Contains(valid.Texts(), text) {
				t.Fatalf("%v is new", text)
			}
		}
	})
}

func TestEveryTypeAndHarmOccurs(t *testing.T) {
	types, done, rejected := map[string]bool{}, map[string]bool{}, 0
	const runs = 400
	for seed := range runs {
		valid := Valid(Options{MinTurns: 4}).Example(seed)
		for _, it := range valid.Items {
			types[it.Type()] = true
		}
		damaged := Damaged(valid).Example(seed)
		for _, name := range damaged.Damage {
			done[name] = true
		}
		if validate(damaged) != nil {
			rejected++
		}
	}
	const documented = 30 // but for compaction_trigger
	if len(types) != documented || len(done) != len(harms) || rejected < runs/3 {
		t.Errorf("%d types %v\nharms %v\n%d rejected", len(types), types, done, rejected)
	}
}

func TestRespellingKeepsTheValue(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		body := Valid(Options{}).Draw(t, "history").Body()
		value, err := simulator.ParseItem(Respelled(body).Draw(t, "respelled"))
		if err != nil || !bytes.Equal(value.JSON(), body) {
			t.Fatalf("got %s, %v", value.JSON(), err)
		}
	})
}
