package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

const (
	oldImageNote = "[turnmend: an image stood here. It was left out, since the provider takes only so many in one request.]"
	noImageNote  = "[turnmend: an image stood here. It was left out, since this model cannot see images.]"
	imageIDNote  = "[turnmend: an image stood here. It was left out, since this server keeps no files.]"
	noFileNote   = "[turnmend: a file stood here. It was left out, since this model cannot read files.]"
	noAudioNote  = "[turnmend: a sound recording stood here. It was left out, since this server takes none.]"
	noVideoNote  = "[turnmend: a video stood here. It was left out, since this server takes none.]"
)

func textPart(text string) string { return responses.TextPart("input_text", responses.Quote(text)) }

// newestUser returns the index of the newest user message, or -1. Its attachments
// are never evicted: the user sees the rejection, and can attach them again.
func (p *pass) newestUser() int {
	for at, it := range slices.Backward(p.items) {
		if it.IsUser() {
			return at
		}
	}
	return -1
}

// newestStep returns the index after the model's last item.
func (p *pass) newestStep() int {
	for at, it := range slices.Backward(p.items) {
		if it.ByModel() {
			return at + 1
		}
	}
	return 0
}

// evict puts a note in the place of each attachment of a type that choose picks,
// oldest first, in the items before end.
func (p *pass) evict(partType, note string, end int, choose func(part responses.Value) bool) {
	newest := p.newestUser()
	calls := map[string]int{}
	for at, it := range p.items[:end] {
		if it.Type == responses.ComputerCall {
			calls[it.CallID] = at
		}
		isScreenshot := partType == "input_image" && it.Kind.Call == responses.ComputerCall
		if call, ok := calls[it.CallID]; ok && isScreenshot {
			if choose(it.Get("output")) { // such an output can hold nothing but a picture
				p.replace(call, asFunctionCall(p.items[call]))
				p.replace(at, it.Rewritten(functionOutput(it.CallID, responses.Quote(note))))
			}
			continue
		}
		if field := partsField(it); field != "" && at != newest {
			p.replace(at, it.EditParts(field, func(part responses.Value) string {
				if part.Get("type").Str() == partType && choose(part) {
					return textPart(note)
				}
				return part.Raw()
			}))
		}
	}
}

func every(responses.Value) bool { return true }

func evictAllImages(p *pass) { p.evict("input_image", noImageNote, len(p.items), every) }

func evictImagesByID(p *pass) {
	p.evict("input_image", imageIDNote, len(p.items), responses.IsImageByID)
}

func evictAllFiles(p *pass) { p.evict("input_file", noFileNote, len(p.items), every) }

func evictAllAudio(p *pass) { p.evict("input_audio", noAudioNote, len(p.items), every) }

func evictAllVideo(p *pass) { p.evict("input_video", noVideoNote, len(p.items), every) }

// evictOldImages brings a request under the limits that the provider has stated.
// It frees a fifth of a limit at a time, so that the prefix changes seldom.
func evictOldImages(p *pass) {
	images, bytes := 0, 0
	for i := range p.Remedies {
		extraImages, extraBytes := p.excess(&p.Remedies[i])
		if extraImages > 0 || extraBytes > 0 {
			p.credit.standing = withID(p.credit.standing, p.Remedies[i].ID)
		}
		images = max(images, extraImages)
		bytes = max(bytes, extraBytes)
	}
	if images == 0 && bytes == 0 {
		return
	}
	p.evict("input_image", oldImageNote, p.newestStep(), func(part responses.Value) bool {
		frees := len(part.Raw()) - len(oldImageNote)
		if images <= 0 && (bytes <= 0 || frees <= 0) {
			return false
		}
		images--
		bytes -= frees
		return true
	})
}

// excess returns how much must go for the request to be within a remedy's limits.
func (p *pass) excess(r *Remedy) (images, bytes int) {
	if most := r.MaxImages; most > 0 {
		images = roundUp(p.countImages()-most, most/5)
	}
	if most := r.MaxBytes; most > 0 {
		bytes = roundUp(p.size()-most/20*19, most/5) // a relay may spell the request longer
	}
	return images, bytes
}

func roundUp(excess, step int) int {
	step = max(step, 1)
	return max((excess+step-1)/step*step, 0)
}

func (p *pass) countImages() (count int) {
	for _, it := range p.items {
		if it.Kind.Call == responses.ComputerCall {
			count++
		}
		for part := range it.Get(partsField(it)).All() {
			if part.Get("type").Str() == "input_image" {
				count++
			}
		}
	}
	return count
}

func (p *pass) size() (bytes int) {
	for _, piece := range p.current().Pieces() {
		bytes += len(piece)
	}
	return bytes
}
