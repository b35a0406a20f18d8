package kept_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/kept"
)

// restarted returns the keeper of a new process that has the same lasting shelf.
func restarted(t *testing.T, lasting store.Shelf) kept.Keeper {
	return kept.Keeper{Cache: kept.NewCache(1 << 26), Charge: free, Owner: "a", Lasting: lasting, Interim: newShelf(t).MemoryShelf}
}

func wantKept(t *testing.T, k kept.Keeper, want bool, ids ...string) {
	t.Helper()
	for _, id := range ids {
		_, byParent := expand(t, k, request(t, id, user("next")))
		_, byItem := expand(t, k, request(t, "", reference(id)))
		_, byGet := k.Response(t.Context(), id)
		if (byParent == nil) != want || (byItem == nil) != want || (byGet == nil) != want {
			t.Errorf("%s: got %v, %v and %v; want it kept: %v", id, byParent, byItem, byGet, want)
		}
	}
}

func TestOnlyWhatAClientReliesOnOutlastsARestart(t *testing.T) {
	lasting := newShelf(t)
	k := restarted(t, lasting)
	answer(t, k, request(t, "", user("alone")), "unnamed")
	answer(t, k, request(t, "", user("a")), "ancestor")
	answer(t, k, request(t, "", user("a"), said("ancestor"), user("b")), "parent")
	answer(t, k, request(t, "", user("a"), said("ancestor"), user("c")), "fork")
	answer(t, k, request(t, "", user("d")), "referenced")
	if lasting.calls > 0 {
		t.Errorf("turns that name nothing made %d calls to the store", lasting.calls)
	}
	answer(t, k, request(t, "parent", user("e")), "child")
	answer(t, k, request(t, "", user("d"), reference("referenced"), user("f")), "referring")
	answer(t, k, request(t, "", user("g")).With("store", "true"), "asked")
	answer(t, k, request(t, "child", user("h")).With("store", "false"), "private")

	wantKept(t, k, true, "unnamed", "fork")
	if _, err := k.InputItems(t.Context(), "fork", nil); err != nil {
		t.Errorf("a chain over both shelves is not listed: %v", err)
	}
	k = restarted(t, lasting)
	wantKept(t, k, true, "ancestor", "parent", "child", "referenced", "referring", "asked")
	wantKept(t, k, false, "unnamed", "fork", "private")
}

type fullShelf struct {
	store.Shelf
	full bool
}

func (s *fullShelf) Write(ctx context.Context, owner string, nodes []store.Node) error {
	if s.full {
		return errors.New("full")
	}
	return s.Shelf.Write(ctx, owner, nodes)
}

func TestAChainGoesOnInMemoryWhileTheStoreFailsAndIsStoredAfterwards(t *testing.T) {
	lasting := &fullShelf{Shelf: newShelf(t)}
	k := restarted(t, lasting)
	k.AtOnce = true
	answer(t, k, request(t, "", user("a")), "1")
	lasting.full = true
	answer(t, k, request(t, "1", user("b")), "2")
	answer(t, k, request(t, "2", user("c")), "3")
	lasting.full = false
	answer(t, k, request(t, "3", user("d")), "4")
	got, err := expand(t, restarted(t, lasting), request(t, "4", user("e")))
	if want := []string{"a", "said 1", "b", "said 2", "c", "said 3", "d", "said 4", "e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestAnIDThatEachShelfHasForAnotherResponseIsAMiss(t *testing.T) {
	k := restarted(t, newShelf(t))
	answer(t, k, request(t, "", user("a")).With("store", "true"), "1")
	answer(t, k, request(t, "", user("b")), "1")
	if _, err := look(t, k, request(t, "1", user("c")), true).Expand(true); err == nil {
		t.Error("one of the two was taken")
	}
}

func TestDeletionReachesBothShelves(t *testing.T) {
	k := restarted(t, newShelf(t))
	answer(t, k, request(t, "", user("a")), "1")
	answer(t, k, request(t, "", user("b")).With("store", "true"), "2")
	if err := errors.Join(k.Delete(t.Context(), "1"), k.Delete(t.Context(), "2")); err != nil {
		t.Fatal(err)
	}
	wantKept(t, k, false, "1", "2")
}
