package cut

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	// stubOpening starts a history's first stub. What the output reported follows, and then "]".
	stubOpening = "[turnmend: output hidden here to save space; its source is untouched. Repeat a read if needed, never an action"
	// laterStubOpening starts the others.
	laterStubOpening = "[turnmend: output hidden"

	minHiddenBytes = 500  // a stub would save next to nothing on shorter text
	maxStubBytes   = 6000 // released stubs list file names, and can be this long
)

var releasedStub = regexp.MustCompile(`^\[turnmend: (\d+ bytes|an attachment) removed[;\]]`)

// hideOutput returns an item with a stub in the place of its output, or the
// item itself if there is nothing worth hiding.
func hideOutput(it *responses.Item) *responses.Item {
	if !hasOutput(it) || isHidden(it) {
		return it
	}
	field := outputField(it)
	output := it.Get(field)
	switch shapeOfOutput(it) {
	case screenshotOutput:
		return it.With(field, hidePicture(output))
	case framesOutput:
		return it.With(field, responses.Edit(output).Raw("frames", responses.MapArray(output.Get("frames"), hidePicture)).String())
	case generatedImageOutput:
		return it.With(field, responses.Quote(hiddenPicture))
	case shellOutput:
		return hideShellOutput(it)
	case searchOutput:
		if len(output.Raw()) < minHiddenBytes {
			return it
		}
		return it.With(field, responses.Array(textPartFor(it, stubOpening+"]")))
	case partsOutput:
		return hideParts(it)
	}
	text := textOfOutput(output)
	if len(text) < minHiddenBytes {
		return it
	}
	stub := stubOpening + readReport(text).String() + "]"
	if len(stub) >= len(text) {
		return it
	}
	return it.With(field, responses.Quote(stub))
}

func explainsStubs(it *responses.Item) bool {
	return isHidden(it) && strings.Contains(it.Raw(), stubOpening)
}

func withoutExplanation(stub *responses.Item) *responses.Item {
	field := outputField(stub)
	return stub.With(field, strings.Replace(stub.Get(field).Raw(), stubOpening, laterStubOpening, 1))
}

// hidePicture returns a screenshot or a frame with the picture that reads HIDDEN.
func hidePicture(holder responses.Value) string {
	if !holder.IsObject() {
		return holder.Raw()
	}
	return responses.Edit(holder).Delete("file_id").Str("image_url", hiddenScreenshot).String()
}

func isHiddenPicture(holder responses.Value) bool {
	return holder.Get("image_url").HasPrefix(hiddenScreenshot)
}

// hideParts collapses a list of parts to one stub. Short text beside an attachment stays.
func hideParts(it *responses.Item) *responses.Item {
	field := outputField(it)
	text := responses.Text(it.Get(field))
	if len(text) >= minHiddenBytes {
		return it.With(field, responses.Array(textPartFor(it, stubOpening+readReport(text).String()+"]")))
	}
	for part := range it.Get(field).All() {
		if holdsText(part) {
			continue
		}
		stub := textPartFor(it, stubOpening+"]")
		if text == "" {
			return it.With(field, responses.Array(stub))
		}
		return it.With(field, responses.Array(textPartFor(it, text), stub))
	}
	return it
}

// hideShellOutput keeps an element for each command, so that each keeps its outcome.
func hideShellOutput(it *responses.Item) *responses.Item {
	if len(responses.Text(it.Get("output"))) < minHiddenBytes {
		return it
	}
	opening := stubOpening
	return it.EditParts("output", func(command responses.Value) string {
		if !command.IsObject() {
			return command.Raw()
		}
		text := command.Get("stderr").Str() + "\n" + command.Get("stdout").Str()
		stub := opening + outputReport{errorLine: firstErrorLine(text)}.String() + "]"
		if len(stub) >= len(text) && len(text) < minHiddenBytes {
			return command.Raw()
		}
		opening = laterStubOpening
		return responses.Edit(command).Str("stdout", stub).Str("stderr", "").String()
	})
}

// isHidden reports whether an item's output is a stub of any release, or the hidden picture.
func isHidden(it *responses.Item) bool {
	if !hasOutput(it) {
		return false
	}
	output := it.Get(outputField(it))
	switch shapeOfOutput(it) {
	case screenshotOutput:
		return isHiddenPicture(output)
	case framesOutput:
		return slices.ContainsFunc(slices.Collect(output.Get("frames").All()), isHiddenPicture)
	case generatedImageOutput:
		return output.HasPrefix(hiddenPicture)
	case textOutput:
		return isStubValue(output)
	}
	// A list is hidden if it has a stub, and otherwise only short text.
	found := false
	for part := range output.All() {
		if !holdsText(part) {
			return false
		}
		for _, key := range partTextKeys {
			text := part.Get(key)
			if isStubValue(text) {
				found = true
			} else if text.TextSize() >= 2*minHiddenBytes { // twice, since the size is only near
				return false
			}
		}
	}
	return found
}

func isStubValue(v responses.Value) bool {
	if !v.HasPrefix("[turnmend: ") || v.TextSize() > maxStubBytes {
		return false
	}
	text := v.Str()
	if !strings.HasSuffix(text, "]") || strings.Contains(text, "\n") {
		return false
	}
	return strings.HasPrefix(text, laterStubOpening) || releasedStub.MatchString(text)
}
