package kept

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// Names reports whether the request names a response or an item.
func (l *Lookup) Names() bool { return l.parent != "" || len(l.references) > 0 }

// CanExpand reports whether Expand would put something in, and lose nothing.
func (l *Lookup) CanExpand() bool {
	if l.parent != "" {
		return l.chain.whole()
	}
	for _, known := range l.references {
		if known != nil {
			return true
		}
	}
	return false
}

// Hidden reports whether an outage of the store may hide something that the request names.
func (l *Lookup) Hidden() bool { return l.err != nil && !l.lacksNothing() }

// ProviderLacks reports whether the request names something that its provider is known not to have.
func (l *Lookup) ProviderLacks() bool {
	for id, known := range l.references {
		unstored := known != nil && known.unstored
		if unstored || IsOurs(id) {
			return true
		}
	}
	parentUnstored := len(l.chain) > 0 && l.chain[0].Unstored
	return IsOurs(l.parent) || parentUnstored
}

// DueForCompaction reports whether the chain is long, and all of it is kept.
func (l *Lookup) DueForCompaction() bool { return l.chain.standsAlone() && l.chain[0].Long }

// IsOurs reports whether we gave a response or an item its id.
func IsOurs(id string) bool { return strings.Contains(id, responses.OwnIDMark) }

// Expand returns the request with its whole history in its input. With
// standAlone, all that it names must be kept. Without, what we lack is left for
// the provider to find. If there is nothing to put in, it is the request itself.
func (l *Lookup) Expand(standAlone bool) (*responses.Request, error) {
	request, earlier, err := l.expandParent(standAlone)
	if err != nil {
		return nil, err
	}
	for _, it := range l.request.Items() {
		unresolved := it.Type == responses.ItemReference && l.references[it.ID] == nil
		if unresolved && (standAlone || IsOurs(it.ID)) {
			return nil, l.miss(apierror.ItemNotFound, it.ID)
		}
	}
	added := l.referencedSize()
	if request == l.request && added == 0 {
		return request, nil
	}
	for _, it := range earlier {
		added += len(it.Raw()) + len(",")
	}
	return request.Expanded(append(earlier, l.resolved()...), added), nil
}

func (l *Lookup) expandParent(standAlone bool) (*responses.Request, []*responses.Item, error) {
	unstored := len(l.chain) > 0 && l.chain[0].Unstored
	providerMayHave := !standAlone && !IsOurs(l.parent) && !unstored
	if l.parent == "" || !l.chain.whole() && providerMayHave {
		return l.request, nil, nil
	}
	if !l.chain.whole() || standAlone && l.chain.oldest().Foreign {
		return nil, nil, l.MissingParent()
	}
	earlier, output := l.chain.history()
	request := l.request.Without(parentField)
	if oldest := l.chain.oldest(); oldest.Foreign {
		request = request.With(parentField, responses.Quote(oldest.Parent))
	}
	return request, append(earlier, output...), nil
}

// MissingParent returns the error for a parent whose history cannot be had.
func (l *Lookup) MissingParent() error { return l.miss(apierror.PreviousResponseNotFound, l.parent) }

func (l *Lookup) miss(cause *apierror.Error, id string) error {
	if l.err != nil {
		return apierror.StoreUnavailable
	}
	return cause.With(id)
}

// resolved returns the request's items, with each reference that is kept replaced by its item.
func (l *Lookup) resolved() []*responses.Item {
	if len(l.references) == 0 {
		return l.request.Items()
	}
	items := slices.Clone(l.request.Items())
	for at, it := range items {
		if known := l.references[it.ID]; known != nil && it.Type == responses.ItemReference {
			inPlace := *known.item
			inPlace.Origin = it.Origin
			items[at] = &inPlace
		}
	}
	return items
}
