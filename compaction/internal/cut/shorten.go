package cut

import (
	"slices"
	"strconv"

	"github.com/turnmend/turnmend/responses"
)

const (
	// minShortened is the least that is left of a text: less would be only the note of the cut.
	minShortened  Tokens = 40
	cutNoteTokens Tokens = 20

	cutPartsOpening = "[turnmend: parts of this output cut here to fit: "
)

// shortenOutput returns an item whose output keeps its start and end in about a
// size, or the item itself if it fits or has no output. A picture is hidden.
// The item's other fields stay, however large they are.
func shortenOutput(it *responses.Item, limit Tokens) *responses.Item {
	if !hasOutput(it) {
		return it
	}
	size := EstimateItem(it)
	isStub := isHidden(it) && shapeOfOutput(it) == textOutput
	if size <= limit || isStub {
		return it
	}
	field := outputField(it)
	output := it.Get(field)
	room := max(limit-EstimateItem(it.Without(field)), minShortened)
	var raw string
	switch shapeOfOutput(it) {
	case screenshotOutput, framesOutput, generatedImageOutput:
		return hideOutput(it)
	case textOutput:
		raw = responses.Quote(responses.CutMiddle(textOfOutput(output), room.bytes()))
	default:
		raw = shortenParts(it, slices.Collect(output.All()), room-cutNoteTokens)
	}
	shortened := it.With(field, raw)
	if EstimateItem(shortened) >= size {
		return it
	}
	return shortened
}

// shortenParts returns a list of the first and last parts that fit, with a note between them.
func shortenParts(it *responses.Item, parts []responses.Value, room Tokens) string {
	var head, tail []string // the tail is in reverse

	// Whole parts get up to half of the room at each end.
	headRoom := room / 2
	for len(parts) > 0 {
		size := estimatePart(parts[0].Raw())
		if size > headRoom {
			break
		}
		head = append(head, parts[0].Raw())
		headRoom -= size
		parts = parts[1:]
	}
	tailRoom := room / 2
	for len(parts) > 0 {
		last := parts[len(parts)-1].Raw()
		size := estimatePart(last)
		if size > tailRoom {
			break
		}
		tail = append(tail, last)
		tailRoom -= size
		parts = parts[:len(parts)-1]
	}

	// The next part at each end is cut to what is left.
	room = headRoom + tailRoom
	if len(parts) > 1 {
		last, fits := shortenPart(parts[len(parts)-1], tailRoom)
		if fits {
			tail = append(tail, last)
			room -= estimatePart(last)
			parts = parts[:len(parts)-1]
		}
	}
	if len(parts) > 0 {
		first, fits := shortenPart(parts[0], room)
		if fits {
			head = append(head, first)
			parts = parts[1:]
		}
	}
	if len(parts) > 0 {
		head = append(head, cutPartsNote(it, parts))
	}
	slices.Reverse(tail)
	return responses.Array(append(head, tail...)...)
}

func estimatePart(raw string) Tokens {
	holder := responses.NewObject().Str("type", "function_call_output").Raw("output", responses.Array(raw))
	return EstimateItem(responses.NewItem(holder.String()))
}

// shortenPart cuts the middle from a part's texts, and reports whether it then fits.
func shortenPart(part responses.Value, room Tokens) (string, bool) {
	if estimatePart(part.Raw()) <= room {
		return part.Raw(), true
	}
	shortened := responses.Edit(part)
	var keys []string
	for _, key := range partTextKeys {
		if part.Get(key).TextSize() > 0 {
			keys = append(keys, key)
			shortened.Str(key, "")
		}
	}
	left := (room - estimatePart(shortened.String())).bytes()
	if len(keys) == 0 || left < len(keys)*minShortened.bytes() {
		return "", false
	}
	// The shorter text goes first, and leaves the longer what it does not need.
	slices.SortStableFunc(keys, func(a, b string) int { return part.Get(a).TextSize() - part.Get(b).TextSize() })
	for at, key := range keys {
		text := responses.CutMiddle(part.Get(key).Str(), left/(len(keys)-at))
		shortened.Str(key, text)
		left -= len(text)
	}
	return shortened.String(), true
}

// cutPartsNote returns the part that stands for those that were cut.
func cutPartsNote(it *responses.Item, cut []responses.Value) string {
	note := cutPartsOpening + strconv.Itoa(len(cut)) + "]"
	if shapeOfOutput(it) != shellOutput {
		return textPartFor(it, note)
	}
	// A shell's element needs an outcome.
	return responses.NewObject().Str("stdout", note).Str("stderr", "").Raw("outcome", tellingOutcome(cut).Raw()).String()
}

// tellingOutcome returns the outcome that stands for several commands: a failure
// among them must not read as a success.
func tellingOutcome(commands []responses.Value) responses.Value {
	return commands[max(slices.IndexFunc(commands, shellCommandFailed), 0)].Get("outcome")
}

func shellCommandFailed(command responses.Value) bool {
	outcome := command.Get("outcome")
	return outcome.Get("type").Str() == "timeout" || outcome.Get("exit_code").Int() != 0
}
