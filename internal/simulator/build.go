package simulator

// Message returns a message with one text part of the type that its role takes.
func Message(role, text string) Item {
	part := map[string]any{"type": "input_text", "text": text}
	if role == "assistant" {
		part = map[string]any{"type": "output_text", "text": text, "annotations": []any{}}
	}
	return Item{"type": "message", "role": role, "content": []any{part}}
}

// User returns a user's message.
func User(text string) Item { return Message("user", text) }

// Say returns an assistant's message.
func Say(text string) Item { return Message("assistant", text) }

// Call returns a function call. In a Reply, an empty callID is filled in.
func Call(callID, name, arguments string) Item {
	return Item{"type": "function_call", "call_id": callID, "name": name, "arguments": arguments}
}

// Output returns a function call's output.
func Output(callID, text string) Item {
	return Item{"type": "function_call_output", "call_id": callID, "output": text}
}

// CustomCall returns a custom tool's call. In a Reply, an empty callID is filled in.
func CustomCall(callID, name, input string) Item {
	return Item{"type": "custom_tool_call", "call_id": callID, "name": name, "input": input}
}

// CustomOutput returns a custom tool's output.
func CustomOutput(callID, text string) Item {
	return Output(callID, text).With("type", "custom_tool_call_output")
}

// Reasoning returns a reasoning item. An empty id or blob is left out; in a
// Reply it is filled in.
func Reasoning(id, blob string) Item {
	item := Item{"type": "reasoning", "summary": []any{}}
	if id != "" {
		item["id"] = id
	}
	if blob != "" {
		item["encrypted_content"] = blob
	}
	return item
}

// Reference returns a reference to a stored item.
func Reference(id string) Item { return Item{"type": "item_reference", "id": id} }

// Compaction returns a compaction item that a provider of the dialect can read.
func Compaction(dialect, id string) Item {
	return Item{"type": "compaction", "id": id, "encrypted_content": newBlob(mustDialect(dialect).name, "")}
}

// Tool returns the definition of a function with required string parameters.
func Tool(name string, parameters ...string) Object {
	properties := Object{}
	for _, parameter := range parameters {
		properties[parameter] = Object{"type": "string"}
	}
	return Object{"type": "function", "name": name}.With("parameters", Object{
		"type": "object", "properties": properties, "required": append([]string{}, parameters...), "additionalProperties": false,
	})
}

// Body returns a request with the items as its input. The fields, which may be
// nil, go at the top level, where "model" has a default.
func Body(fields Object, items ...Item) []byte {
	body := Object{"model": "gpt-sim", "input": append([]Item{}, items...)}
	for field, value := range fields {
		body[field] = value
	}
	return body.JSON()
}
