package reply

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/turnmend/turnmend/responses"
)

// A Completer is the editor that fills in what strict clients need and a server
// has left out, by the Open Responses schema. It changes nothing that is there
// and right, renames no event, and holds none back.
type Completer struct {
	// OwnIDs gives the response and its items random ids in the place of the provider's.
	OwnIDs bool

	repairs   Repairs
	echo      echo
	id        string // of the response, as JSON
	createdAt string

	items []*streamedItem // in the order of their announcing
	byID  map[string]*streamedItem
	kept  int // bytes of finished items
}

// NewCompleter returns the editor for the reply to a request. It keeps nothing of the request's memory.
func NewCompleter(request *responses.Request, repairs Repairs) *Completer {
	return &Completer{repairs: repairs, echo: echoOf(request), createdAt: strconv.FormatInt(time.Now().Unix(), 10)}
}

// EditBody implements Editor.
func (c *Completer) EditBody(whole *Reply) {
	body := parse(view(whole.Body))
	isResponse := body.Get("object").Str() == "response" || !body.Get("object").Exists() && body.Get("output").Exists()
	if whole.Status != 200 || !isResponse {
		return
	}
	if edited := c.response(body, impliedStatus(body)); edited != body.Raw() {
		whole.Body = []byte(edited)
	}
}

// EditEvent implements Editor.
func (c *Completer) EditEvent(event responses.Event, emit func(responses.Event)) error {
	name, isOfResponse := strings.CutPrefix(event.Type, "response.")
	switch {
	case event.Type == responses.EventError:
		emit(c.errorEvent(event))
	case !isOfResponse || event.IsError():
		emit(event)
	case isOpening(event) || event.Terminal():
		c.responseEvent(event, emit)
	case name == "output_item.added" || name == "output_item.done":
		c.itemEvent(event, emit)
	case strings.Contains(name, "."):
		c.innerEvent(event, name, emit)
	default:
		emit(event)
	}
	return nil
}

// errorEvent gives a flat error its nested form too, since clients read one or the other.
func (c *Completer) errorEvent(event responses.Event) responses.Event {
	data := patch{Value: parse(view(event.Data))}
	given := data.Get("error")
	if !data.Get("type").Exists() || given.Exists() && !given.IsObject() {
		return event
	}
	nested := given
	if !given.Exists() {
		nested = parse("{}")
	}
	data.set("error", withDefaults(nested, field{"type", `"server_error"`}, field{"message", cmp.Or(data.Get("message").Raw(), `""`)},
		field{"code", cmp.Or(data.Get("code").Raw(), "null")}, field{"param", cmp.Or(data.Get("param").Raw(), "null")}))
	return c.changed(event, data, eventFields)
}

// changed returns the event with a patch's changes, and counts them as one repair.
func (c *Completer) changed(event responses.Event, data patch, rule string) responses.Event {
	if len(data.changes) == 0 || !data.IsObject() {
		return event
	}
	if rule != "" {
		c.repairs[rule]++
	}
	return newEvent(event.Type, data.String())
}

func (c *Completer) responseEvent(event responses.Event, emit func(responses.Event)) {
	data := patch{Value: parse(view(event.Data))}
	response := data.Get("response")
	if !response.IsObject() {
		emit(event)
		return
	}
	status := statusInProgress
	if event.Terminal() {
		status = responses.Quote(strings.Replace(strings.TrimPrefix(event.Type, "response."), "done", "completed", 1))
	}
	edited := c.response(response, status)
	if event.Type == responses.EventCreated {
		c.echo = c.echo.neededBy(response)
	}
	if event.Type == responses.EventCompleted {
		c.finishItems(edited, response, emit)
	}
	data.set("response", edited)
	emit(c.changed(event, data, ""))
}

// response returns a response object's JSON with all that it lacks. Status is for one that has none.
func (c *Completer) response(given responses.Value, status string) string {
	response := patch{Value: given}
	if c.id == "" && c.OwnIDs {
		c.id = responses.Quote(newResponseID())
	}
	if c.id == "" {
		c.id = responses.Quote(cmp.Or(given.Get("id").Str(), newResponseID()))
	}
	if responses.Quote(given.Get("id").Str()) != c.id {
		response.set("id", c.id)
	}
	response.fill(field{"object", `"response"`}, field{"created_at", c.createdAt}, field{"status", status}, field{"output", "[]"},
		field{"completed_at", "null"}, field{"incomplete_details", "null"}, field{"error", "null"}, field{"usage", "null"})
	c.echo.fill(&response)
	if usage := given.Get("usage"); usage.IsObject() {
		response.set("usage", completeUsage(usage))
	}
	if len(response.changes) > 0 {
		c.repairs[responseFields]++
	}
	response.set("output", c.output(given.Get("output"), status))
	return response.String()
}

// output returns a response's output, with the ids that its items were streamed under.
func (c *Completer) output(given responses.Value, status string) string {
	if given.IsEmpty() {
		return c.rebuiltOutput(given, status)
	}
	streamed := c.matchStreamed(given)
	at := -1
	return responses.MapArray(given, func(v responses.Value) string {
		at++
		return c.item(v, streamed[at], statusCompleted)
	})
}

func (c *Completer) rebuiltOutput(given responses.Value, status string) string {
	var finished []string
	for _, it := range c.items {
		if it.finished != "" && status != statusFailed {
			finished = append(finished, it.finished)
		}
	}
	if len(finished) > 0 && c.kept <= maxReplyBody {
		c.repairs[finalOutput]++
		return responses.Array(finished...)
	}
	if given.IsArray() {
		return given.Raw()
	}
	return "[]"
}

// matchStreamed returns the streamed item, or nil, for each of a final output.
// vLLM gives them new ids there, so they go by their places if the types agree.
func (c *Completer) matchStreamed(output responses.Value) []*streamedItem {
	var byID []*streamedItem
	sameTypes := true
	for v := range output.All() {
		at := len(byID)
		sameTypes = sameTypes && at < len(c.items) && c.items[at].itemType == v.Get("type").Str()
		byID = append(byID, cmp.Or(c.byID[v.Get("id").Str()], c.byID[v.Get("call_id").Str()]))
	}
	for at, it := range byID {
		if sameTypes && len(byID) == len(c.items) && (it == nil || c.items[at].givenID == it.givenID) {
			byID[at] = c.items[at]
		}
	}
	return byID
}

// item returns an item's JSON with all that it lacks, and with the ids that it was announced under.
func (c *Completer) item(given responses.Value, streamed *streamedItem, status string) string {
	item := patch{Value: given}
	completeItem(&item, status)
	ids := []field{{"id", ""}, {"call_id", ""}}
	if streamed != nil {
		ids = []field{{"id", streamed.id}, {"call_id", streamed.callID}}
	} else if given.Get("id").IsEmpty() || c.OwnIDs {
		ids[0].value = c.newItemID(given)
	}
	if given.Get("type").Str() == responses.FunctionCall && given.Get("call_id").IsEmpty() && ids[1].value == "" {
		ids[1].value = cmp.Or(ids[0].value, given.Get("id").Str())
	}
	rule := itemFields
	for _, id := range ids {
		if has := given.Get(id.key).Str(); id.value != "" && has != id.value {
			item.set(id.key, responses.Quote(id.value))
			if has != "" {
				rule = itemID
			}
		}
	}
	if len(item.changes) > 0 && given.IsObject() {
		c.repairs[rule]++
	}
	return item.String()
}
