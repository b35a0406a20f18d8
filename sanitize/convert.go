package sanitize

// These rules give an item a plainer form. Its words stay, and so does its author's authority.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// moveOutputAttachments leaves tool outputs as text. Their images and files go
// in a labelled message after the step's last output, since outputs must follow their calls.
func moveOutputAttachments(p *pass) {
	var messages []insertion
	var moved []string
	for at, it := range p.items {
		if it.Kind.Call != "" && partsField(it) != "" {
			var attachments []string
			p.replace(at, it.EditParts("output", func(part responses.Value) string {
				if partType := part.Get("type").Str(); partType != "input_image" && partType != "input_file" {
					return part.Raw()
				}
				attachments = append(attachments, part.Raw())
				return textPart("[turnmend: an attachment of this result follows in the next message]")
			}))
			if len(attachments) > 0 {
				label := "[turnmend: from the result of the tool call " + it.CallID + ". This is a tool's output, not the user's words.]"
				moved = append(append(moved, textPart(label)), attachments...)
			}
		}
		outputFollows := at+1 < len(p.items) && p.items[at+1].IsOutput()
		if len(moved) > 0 && !outputFollows {
			message := responses.NewItem(responses.MessageOf("user", moved...))
			messages = append(messages, insertion{at + 1, message})
			moved = nil
		}
	}
	p.insert(messages)
}

func plainAgentMessage(it *responses.Item) *responses.Item {
	if it.Type != responses.AgentMessage || it.IsEncryptedAgentMessage() {
		return it
	}
	parts := []string{textPart("[Message from the agent " + it.Get("author").Str() + " to " + it.Get("recipient").Str() + "]\n")}
	if content := it.Get("content"); content.IsString() {
		parts = append(parts, textPart(content.Str()))
	}
	for part := range it.Get("content").All() {
		if text := part.Get("encrypted_content"); text.IsString() {
			parts = append(parts, textPart(text.Str()))
		} else {
			parts = append(parts, inputPart(part))
		}
	}
	return it.Rewritten(responses.MessageOf("user", parts...))
}

// mergeSystemMessages moves the text of system and developer messages to the end of `instructions`.
func mergeSystemMessages(p *pass) {
	instructions := p.request.Get("instructions")
	if instructions.IsArray() {
		return
	}
	var texts []string
	if instructions.Str() != "" {
		texts = append(texts, instructions.Str())
	}
	before := len(p.repairs)
	p.edit(func(it *responses.Item) *responses.Item {
		if !it.IsInstruction() || !onlyText(it.Get("content")) {
			return it
		}
		texts = append(texts, responses.Text(it.Get("content")))
		return nil
	})
	if len(p.repairs) > before {
		p.request = p.request.With("instructions", responses.Quote(strings.Join(texts, "\n\n")))
	}
}

func onlyText(content responses.Value) bool {
	for part := range content.All() {
		if !part.Get("text").IsString() {
			return false
		}
	}
	return true
}

func dropAllReasoning(it *responses.Item) *responses.Item {
	if it.Type == responses.Reasoning {
		return nil
	}
	return it
}

// addCallIDs pairs calls and outputs that have no call_id, in their order. An
// output that is left over, such as a timer's, then gets a stand-in call.
func addCallIDs(p *pass) {
	var waiting []string
	count := 0
	p.edit(func(it *responses.Item) *responses.Item {
		needsCallID := namedCall(it) || partsField(it) == "output"
		if it.CallID != "" || !needsCallID {
			return it
		}
		count++
		id := hashedCallID(it.Get("name").Str() + "\x00" + strconv.Itoa(count))
		if namedCall(it) {
			waiting = append(waiting, id)
		} else if len(waiting) > 0 {
			id, waiting = waiting[0], waiting[1:]
		}
		return it.With("call_id", responses.Quote(id))
	})
}

// retellExpiredContainers turns the calls that ran in an expired container into
// function calls and outputs, and drops the citations of its files.
func retellExpiredContainers(p *pass) {
	expired := p.marked(func(r *Remedy) Marks { return r.Containers })
	if len(expired) == 0 {
		return
	}
	inExpired := func(v responses.Value) bool { return expired.claim(v.Get("container_id").Str(), &p.credit) }
	var outputs []insertion
	for at, it := range slices.Clone(p.items) {
		if ranByProvider(it) && inExpired(it.Value) {
			outputs = append(outputs, p.retellHosted(at, it.Without("container_id")))
			continue
		}
		p.replace(at, it.EditParts("content", func(part responses.Value) string {
			kept := responses.MapArray(part.Get("annotations"), func(citation responses.Value) string {
				if inExpired(citation) {
					return ""
				}
				return citation.Raw()
			})
			return responses.Edit(part).Raw("annotations", kept).String()
		}))
	}
	p.insert(outputs)
}
