package kept

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// maxLosses is how often in a row a provider may fail to continue a chain before it is no longer asked.
const maxLosses = 2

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

// ProviderLacks reports whether the request names something that its provider is known not to have.
func (l *Lookup) ProviderLacks() bool {
	for id, known := range l.references {
		unstored := known != nil && known.unstored
		if unstored || isOurs(id) {
			return true
		}
	}
	return isOurs(l.parent) || l.ParentUnstored()
}

// ParentUnstored reports whether the parent is kept, and its provider did not store it.
func (l *Lookup) ParentUnstored() bool { return len(l.chain) > 0 && l.chain[0].Unstored }

// BetterExpanded reports whether a chain that the provider may have is due to be
// compacted, or is one that the provider keeps losing.
func (l *Lookup) BetterExpanded() bool {
	return l.chain.standsAlone() && (l.chain[0].Long || l.chain.keepsGettingLost())
}

func isOurs(id string) bool { return strings.Contains(id, responses.OwnIDMark) }

// Expand returns the request with its whole history in its input, and the bytes
// that were added. With standAlone, all that it names must be kept. Without,
// what we never had is left for the provider to find.
func (l *Lookup) Expand(standAlone bool) (*responses.Request, int, error) {
	request, earlier, err := l.expandParent(standAlone)
	if err != nil {
		return nil, 0, err
	}
	for _, it := range l.request.Items() {
		unresolved := it.Type == responses.ItemReference && l.references[it.ID] == nil
		if unresolved && (standAlone || isOurs(it.ID)) {
			return nil, 0, l.miss(apierror.ItemNotFound, it.ID)
		}
	}
	items := slices.Concat(earlier, l.resolved())
	size := 0
	for at, it := range items {
		if at < len(earlier) || it != l.request.Items()[at-len(earlier)] {
			size += len(it.Raw())
		}
	}
	return request.WithItems(items), size, nil
}

func (l *Lookup) expandParent(standAlone bool) (*responses.Request, []*responses.Item, error) {
	notKept := len(l.chain) == 0 && l.err == nil
	providerMayHave := !standAlone && !isOurs(l.parent)
	if l.parent == "" || notKept && providerMayHave {
		return l.request, nil, nil
	}
	if !l.chain.whole() || standAlone && l.chain.oldest().Foreign {
		return nil, nil, l.miss(apierror.PreviousResponseNotFound, l.parent)
	}
	earlier, output, err := l.chain.history()
	if err != nil {
		return nil, nil, l.miss(apierror.PreviousResponseNotFound, l.parent)
	}
	request := l.request.Without(parentField)
	if oldest := l.chain.oldest(); oldest.Foreign {
		request = request.With(parentField, responses.Quote(oldest.Parent))
	}
	return request, append(earlier, output...), nil
}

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
