package proxy

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

var (
	keptPath = regexp.MustCompile(`/responses/([^/]+)(/input_items)?/?$`)
)

// serveKept answers GET and DELETE of a response for a provider that keeps none, or with an id of ours.
// For any other, it only erases our copy. It returns no reply if the call is to be passed on.
func (p *Proxy) serveKept(call *transport.Call, a arrival) (*reply.Reply, error) {
	match := keptPath.FindStringSubmatch(a.target.Path)
	if match == nil {
		return nil, nil
	}
	a.route, _ = p.discover(call.Context(), a, nil, call.Header, call.JSONHeader())
	memory := p.budget.EmptyBody()
	call.Defer(memory.Release)
	who := p.identityOf(call.Context(), a, call.Header, call.JSONHeader())
	keeper := p.keeper(a.route, who.owner, memory)
	id := match[1]
	if who.formerOwner != "" && keeper.Lasting != nil {
		if _, err := keeper.Response(call.Context(), id); errors.Is(err, apierror.ResponseNotFound) {
			keeper.Owner = who.formerOwner
		}
	}
	listsItems := match[2] != ""
	serves := a.route.Profile.Has(responses.KeepsNoHistory) && !a.route.Report || kept.IsOurs(id)
	if providersID, marked := strings.CutSuffix(id, responses.OwnIDMark); marked && call.Method == http.MethodDelete {
		a.target.Path = strings.Replace(a.target.Path, id, providersID, 1) // it has a copy too
		serves = false
	}
	var body string
	var err error
	switch {
	case keeper.Lasting == nil:
		return nil, nil
	case call.Method == http.MethodDelete && !listsItems:
		body = responses.NewObject().Str("id", id).Str("object", "response.deleted").Bool("deleted", true).String()
		err = keeper.Delete(call.Context(), id)
	case call.Method != http.MethodGet || !serves:
		return nil, nil
	case listsItems:
		body, err = keeper.InputItems(call.Context(), id, a.target.Query())
	case a.target.Query().Get("stream") == "true":
		return nil, apierror.NoStreamingAgain
	default:
		body, err = keeper.Response(call.Context(), id)
	}
	switch {
	case err != nil && !errors.Is(err, apierror.ResponseNotFound):
		return nil, err
	case !serves:
		return nil, nil
	case err != nil && who.expired:
		return nil, apierror.TokenExpired
	case err != nil:
		a.record.refusedAs(rejection.PreviousResponseNotFound)
		return nil, err
	}
	answer := reply.JSON(body)
	a.record.follow(call.Context(), answer)
	return answer, nil
}
