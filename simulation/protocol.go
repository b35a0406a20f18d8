package simulation

import (
	"cmp"
	"encoding/json"
	"strings"
)

// The types of item.
const (
	typeMessage      = "message"
	typeAgentMessage = "agent_message"
	typeReasoning    = "reasoning"
	typeReference    = "item_reference"
	typeUpdate       = "configuration_update"
	typeFunctionCall = "function_call"
	typeCustomCall   = "custom_tool_call"
	typePatchCall    = "apply_patch_call"
	outputSuffix     = "_output"
)

// A request is what a client asks, and what a server's codec makes of a body.
type request struct {
	Type         string    `json:"type,omitempty"` // on a socket
	Model        string    `json:"model"`
	Instructions string    `json:"instructions,omitempty"`
	Input        []item    `json:"input"`
	Parent       string    `json:"previous_response_id,omitempty"`
	Tools        []tool    `json:"tools,omitempty"`
	ToolChoice   string    `json:"tool_choice,omitempty"`
	Reasoning    reasoning `json:"reasoning,omitzero"`
	Store        *bool     `json:"store,omitempty"`
	Stream       bool      `json:"stream,omitempty"`
}

func (r request) stores() bool { return r.Store == nil || *r.Store }

// inForce returns the effort and the tools that hold after every update in the input.
func (r request) inForce() (effort string, tools []tool) {
	effort = r.Reasoning.Effort
	tools = append(tools, r.Tools...)
	for _, it := range r.Input {
		effort = cmp.Or(it.Reasoning.Effort, effort)
		for _, added := range it.Tools.Add {
			tools = append(tools, added.Definition)
		}
	}
	return effort, tools
}

type reasoning struct {
	Effort string `json:"effort,omitempty"`
}

type response struct {
	ID     string   `json:"id"`
	Object string   `json:"object"`
	Model  string   `json:"model"`
	Status string   `json:"status"`
	Output []item   `json:"output"`
	Parent string   `json:"previous_response_id,omitempty"`
	Store  *bool    `json:"store,omitempty"`
	Usage  *usage   `json:"usage,omitempty"`
	Error  *refusal `json:"error,omitempty"`
}

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// A refusal is a server's error.
type refusal struct {
	status  int
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Param   string `json:"param,omitempty"`
	Message string `json:"message"`
}

// An item has the fields of every type of item.
type item struct {
	Type      string     `json:"type,omitempty"`
	ID        string     `json:"id,omitempty"`
	Status    string     `json:"status,omitempty"`
	Role      string     `json:"role,omitempty"`
	Author    string     `json:"author,omitempty"`
	Recipient string     `json:"recipient,omitempty"`
	Content   parts      `json:"content,omitzero"`
	Summary   parts      `json:"summary,omitzero"`
	Encrypted string     `json:"encrypted_content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Input     string     `json:"input,omitempty"`
	Operation operation  `json:"operation,omitzero"`
	Output    flatText   `json:"output,omitempty"`
	Reasoning reasoning  `json:"reasoning,omitzero"`
	Tools     toolChange `json:"tools,omitzero"`
}

type operation struct {
	Type string `json:"type"`
	Path string `json:"path"`
	Diff string `json:"diff"`
}

type toolChange struct {
	Add []addedTool `json:"add"`
}

type addedTool struct {
	Definition tool `json:"definition"`
}

func message(role, text string) item {
	partType := "input_text"
	if role == "assistant" {
		partType = "output_text"
	}
	return item{Type: typeMessage, Role: role, Content: parts{{Type: partType, Text: text}}}
}

func (it item) isCall() bool   { return strings.HasSuffix(it.Type, "_call") }
func (it item) isOutput() bool { return strings.HasSuffix(it.Type, outputSuffix) }

// text returns all that a model can read in an item.
func (it item) text() string {
	return it.Content.text() + it.Arguments + it.Input + it.Operation.Diff + string(it.Output)
}

// said returns the text of the messages among items.
func said(items []item) (text string) {
	for _, it := range items {
		if it.Type == typeMessage {
			text += it.text()
		}
	}
	return text
}

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// parts is a list of parts, which may be spelt as one string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(p))
	}
	*p = parts{{Type: "input_text"}}
	return json.Unmarshal(data, &(*p)[0].Text)
}

func (p parts) text() (text string) {
	for _, one := range p {
		text += one.Text
	}
	return text
}

// flatText is a string, which may be spelt as a list of parts.
type flatText string

func (t *flatText) UnmarshalJSON(data []byte) error {
	var list parts
	err := list.UnmarshalJSON(data)
	*t = flatText(list.text())
	return err
}

// encode returns the JSON of one of this package's values, which all have one.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
