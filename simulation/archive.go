package simulation

import (
	"slices"
	"sync"
)

// An archive holds the responses of a server that keeps history. Each account sees only its own.
type archive struct {
	mu        sync.Mutex
	responses map[owned]archived
	items     map[owned]item
}

type owned struct{ account, id string }

type archived struct {
	response response
	history  []item // its input and its output
}

func newArchive() *archive {
	return &archive{responses: map[owned]archived{}, items: map[owned]item{}}
}

func (a *archive) keep(account string, input []item, r response) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.responses[owned{account, r.ID}] = archived{r, slices.Concat(input, r.Output)}
	for _, it := range r.Output {
		a.items[owned{account, it.ID}] = it
	}
}

func (a *archive) find(account, id string) (archived, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, ok := a.responses[owned{account, id}]
	return found, ok
}

// resolve returns the history that a request's parent, references and items stand for.
func (a *archive) resolve(account string, r request) ([]item, *refusal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	parent, found := a.responses[owned{account, r.Parent}]
	if r.Parent != "" && !found {
		return nil, invalid("previous_response_id", "previous_response_not_found", "Previous response with id '%s' not found.", r.Parent)
	}
	history := slices.Concat(parent.history, r.Input)
	for at, it := range history {
		if it.Type != typeReference {
			continue
		}
		if history[at], found = a.items[owned{account, it.ID}]; !found {
			return nil, notFound("Item with id '%s' not found.", it.ID)
		}
	}
	return history, nil
}
