package responses

import "strconv"

// The event types that code refers to by name.
const (
	EventCreated    = "response.created"
	EventQueued     = "response.queued"
	EventInProgress = "response.in_progress"
	EventItemDone   = "response.output_item.done"
	EventCompleted  = "response.completed"
	EventIncomplete = "response.incomplete"
	EventFailed     = "response.failed"
	EventError      = "error"
	EventKeepalive  = "keepalive"
)

// An EventMaker makes the events of one response, numbered in order.
type EventMaker struct {
	ID, Model string
	CreatedAt int64
	Sequence  int // the next event's number
}

func (m *EventMaker) event(eventType, fields string) string {
	m.Sequence++
	return "event: " + eventType + "\ndata: {\"type\":\"" + eventType + `","sequence_number":` +
		strconv.Itoa(m.Sequence-1) + fields + "}\n\n"
}

func (m *EventMaker) response(status, output, failure, usage string) string {
	return `{"id":` + Quote(m.ID) + `,"object":"response","created_at":` + strconv.FormatInt(m.CreatedAt, 10) +
		`,"status":"` + status + `","model":` + Quote(m.Model) + `,"output":` + output +
		`,"error":` + failure + `,"incomplete_details":null,"usage":` + usage + defaultSettings + `}`
}

// defaultSettings are the other fields that the Open Responses schema requires of a response.
const defaultSettings = `,"completed_at":null,"previous_response_id":null,"instructions":null,"tools":[],"tool_choice":"auto",` +
	`"parallel_tool_calls":true,"max_tool_calls":null,"text":{"format":{"type":"text"}},"reasoning":null,"truncation":"disabled",` +
	`"max_output_tokens":null,"temperature":1,"top_p":1,"top_logprobs":0,"presence_penalty":0,"frequency_penalty":0,` +
	`"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null`

// Opening returns response.created and response.in_progress.
func (m *EventMaker) Opening() string {
	response := `,"response":` + m.response("in_progress", "[]", "null", "null")
	return m.event(EventCreated, response) + m.event(EventInProgress, response)
}

// Keepalive returns the one event that keeps every known client waiting. It
// may only follow the opening.
func (m *EventMaker) Keepalive() string { return m.event(EventKeepalive, "") }

// Completed returns the JSON of a response whose output is one item.
func (m *EventMaker) Completed(item string, usage Usage) string {
	return m.response("completed", Array(item), "null", usage.JSON())
}

// Completion returns the events that deliver one item and end the response.
func (m *EventMaker) Completion(item string, usage Usage) string {
	fields := `,"output_index":0,"item":` + item
	return m.event("response.output_item.added", fields) + m.event(EventItemDone, fields) +
		m.event(EventCompleted, `,"response":`+m.Completed(item, usage))
}

// Failure returns an error event, with its fields both flat and nested since
// clients read one or the other, and then response.failed.
func (m *EventMaker) Failure(e Error) string {
	return m.event(EventError, ","+e.fields()+`,"error":`+e.object()) + m.Failed(e)
}

// Failed returns response.failed.
func (m *EventMaker) Failed(e Error) string {
	return m.event(EventFailed, `,"response":`+m.response("failed", "[]", e.object(), "null"))
}
