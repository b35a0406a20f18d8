package cut

import "github.com/turnmend/turnmend/responses"

// An outputShape is the form of a tool's output or a hosted tool's result.
type outputShape int

const (
	textOutput           outputShape = iota // a string, or JSON of no known form
	partsOutput                             // a list of texts, logs, images and files
	shellOutput                             // stdout, stderr and an outcome for each command
	searchOutput                            // passages from files
	screenshotOutput                        // an object that holds a picture
	framesOutput                            // an object that holds pictures from a video
	generatedImageOutput                    // a picture in base64
)

// partTextKeys are the members of a list's element that hold text.
var partTextKeys = [...]string{"text", "stdout", "stderr", "logs"}

// hasOutput reports whether an item holds an output that can be hidden or shortened.
func hasOutput(it *responses.Item) bool {
	field := outputField(it)
	return field != "" && !it.Get(field).IsEmpty()
}

// outputField names the field that holds an item's output, or is "" if it has none.
func outputField(it *responses.Item) string {
	if it.Type == responses.ImageCall {
		return "result"
	}
	if isUnknownOutput(it) {
		return unknownOutputField(it)
	}
	isToolsResult := it.Kind.Output == "" && !it.IsTask()
	if it.Kind.HoldsState || !isToolsResult {
		return ""
	}
	return it.Kind.Payload
}

// unknownOutputField is "" unless a stub is sure to be valid in the output's place.
func unknownOutputField(it *responses.Item) string {
	if output := it.Get("output"); output.IsString() || output.Get("frames").IsArray() {
		return "output"
	}
	return ""
}

func shapeOfOutput(it *responses.Item) outputShape {
	output := it.Get(outputField(it))
	switch {
	case it.Type == responses.ImageCall:
		return generatedImageOutput
	case it.Kind.Call == responses.ComputerCall && output.IsObject():
		return screenshotOutput
	case isUnknownOutput(it) && output.IsObject():
		return framesOutput
	case !output.IsArray():
		return textOutput
	case it.Type == "shell_call_output":
		return shellOutput
	case it.Type == "file_search_call":
		return searchOutput
	}
	return partsOutput
}

// textOfOutput returns what a model reads in an output.
func textOfOutput(output responses.Value) string {
	if output.IsObject() {
		return output.Raw()
	}
	return responses.Text(output)
}

// holdsText reports whether a list's element is text, and not an attachment.
func holdsText(part responses.Value) bool {
	for _, key := range partTextKeys {
		if part.Get(key).IsString() {
			return true
		}
	}
	return false
}

// textPartFor returns an element that carries a text in an item's list. It does not serve a shell's.
func textPartFor(it *responses.Item, text string) string {
	switch it.Type {
	case "file_search_call":
		return responses.NewObject().Str("text", text).String()
	case "code_interpreter_call":
		return responses.NewObject().Str("type", "logs").Str("logs", text).String()
	}
	return inputText(text)
}

func inputText(text string) string {
	return responses.NewObject().Str("type", "input_text").Str("text", text).String()
}
