package audit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

const (
	// noteMark starts all that we write to a model in the place of something else.
	noteMark = "[turnmend: "
	// startLength is how much of a text's start shows that a cut text is the same one.
	startLength = 16
	// maxRescans keeps the work linear. Past it, the texts are too far out of order to be judged.
	maxRescans = 32
)

var (
	textKeys        = []string{"text", "refusal", "stdout", "stderr", "encrypted_content"}
	attachmentTypes = []string{"input_image", "image_url", "computer_screenshot", "input_file", "file", "input_audio"}
)

// A pool is the content that a send has in the place of what was touched.
type pool struct {
	texts       []responses.Value
	next        int // in texts, after the last that was claimed whole
	attachments int

	// What follows is worked out only if a text is not found whole and in order.
	decoded bool
	joined  string
	cursor  int             // in joined, after the last text that was found
	starts  map[string]bool // of the texts that say they were cut
	noted   bool
	rescans int
}

func contentOf(it *responses.Item) responses.Value {
	if it.Kind.Call != "" {
		return it.Get("output")
	}
	return it.Get("content")
}

// eachPiece visits the texts and the attachments of a string, a part or a list of parts, while visit returns true.
func eachPiece(content responses.Value, visit func(piece responses.Value) bool) bool {
	if content.IsString() {
		return content.IsEmpty() || visit(content)
	}
	if slices.Contains(attachmentTypes, content.Get("type").Str()) {
		return visit(content)
	}
	for member := range content.All() {
		holdsPieces := content.IsArray() || member.Key() == "content" || slices.Contains(textKeys, member.Key())
		if holdsPieces && !eachPiece(member, visit) {
			return false
		}
	}
	return true
}

func (p *pool) addItems(items []*responses.Item) {
	for _, it := range items {
		p.add(contentOf(it))
	}
}

func (p *pool) add(content responses.Value) {
	eachPiece(content, func(piece responses.Value) bool {
		if piece.IsString() {
			p.texts = append(p.texts, piece)
		} else {
			p.attachments++
		}
		return true
	})
}

// holds reports whether all of a content is in the pool, or is cut there with a note.
func (p *pool) holds(content responses.Value) bool {
	return eachPiece(content, func(piece responses.Value) bool {
		if piece.IsString() {
			return p.claimWhole(piece) || p.holdsText(piece)
		}
		p.attachments--
		return p.attachments >= 0 || p.hasNote() || p.search(piece.Raw())
	})
}

// claimWhole finds a text that is next in order, but for a label or a separator, without decoding it.
func (p *pool) claimWhole(text responses.Value) bool {
	const lookAhead = 3
	for at := p.next; at < min(p.next+lookAhead, len(p.texts)); at++ {
		if p.texts[at].Raw() == text.Raw() {
			p.next = at + 1
			return true
		}
	}
	return false
}

func (p *pool) holdsText(value responses.Value) bool {
	p.decode()
	text := textOf(value)
	if p.starts[responses.Head(text, startLength)] || p.search(strings.TrimSpace(text)) {
		return true
	}
	escaped := strings.Trim(value.Raw(), `"`) // as it reads where JSON was sent as text
	return escaped != text && p.search(escaped)
}

func (p *pool) hasNote() bool {
	p.decode()
	return p.noted
}

func (p *pool) search(text string) bool {
	p.decode()
	if p.rescans > maxRescans {
		return true
	}
	if at := strings.Index(p.joined[p.cursor:], text); at >= 0 {
		p.cursor += at + len(text)
		return true
	}
	p.rescans++
	at := strings.Index(p.joined, text)
	if at >= 0 {
		p.cursor = at + len(text)
	}
	return at >= 0
}

func (p *pool) decode() {
	if p.decoded {
		return
	}
	p.decoded = true
	p.starts = map[string]bool{}
	texts := make([]string, len(p.texts))
	for at, value := range p.texts {
		text := textOf(value)
		texts[at] = text
		if !strings.Contains(text, noteMark) {
			continue
		}
		p.noted = true
		p.starts[responses.Head(text, startLength)] = true
		if label, rest, found := strings.Cut(text, ": "); found && len(label) < startLength { // as in "failed: "
			p.starts[responses.Head(rest, startLength)] = true
		}
	}
	p.joined = strings.Join(texts, "\n")
}

// textOf reads a byte that is not UTF-8 as it is once it has been quoted again.
func textOf(value responses.Value) string {
	text := value.Str()
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
