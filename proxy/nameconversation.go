package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// nameConversation gives a turn the id of its conversation, and has the requests
// that continue from its reply find the same one. The id is only shown: no decision reads it.
func nameConversation(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.recordConversation()
	compacts := t.kind == diagnostics.KindCompact || t.request.EndsInTrigger()
	answer, err := next(ctx, t)
	if err != nil {
		return nil, err
	}
	names := t.conversationNames()
	id := t.record.conversationID()
	if id == "" || !t.may.send {
		return answer, nil
	}
	if t.socket != nil || !t.request.Get("store").IsFalse() {
		answer.OnEnd(func(end reply.End) { names.link(byResponse, end.ResponseID, id) })
	}
	if compacts {
		answer.OnResponse(func(end reply.End) { names.link(byCompaction, compactionBlobOf(answer, end), id) })
	}
	return answer, nil
}

// recordConversation is called again for a request whose history has been expanded.
func (t *turn) recordConversation() {
	items := len(t.request.Items())
	if t.request.HistoryOnServer() {
		items = 0
	}
	names := t.conversationNames()
	t.record.belongsTo(place{kept: names.known, owner: names.owner, id: names.of(t.request, t.clientHeader), items: items})
}

// What a conversation can be known by.
const (
	byThread     = 't'
	byObject     = 'c' // the provider's, which the request's `conversation` names
	byResponse   = 'r'
	byCompaction = 's'
	byOpening    = 'o'
)

// conversationNames makes the ids of one tenant's conversations on one upstream.
type conversationNames struct {
	key          *tenantKey
	scope, owner string
	known        *diagnostics.Conversations
}

func (c *caller) conversationNames() conversationNames {
	return conversationNames{&c.proxy.tenantKey, c.scope, c.who.owner, c.proxy.monitor.Conversations()}
}

// of returns the id of a request's conversation, or "" if nothing in it tells.
// Only a request that lacks its conversation's opening depends on this process's memory.
func (n conversationNames) of(request *responses.Request, header http.Header) string {
	if thread := codexThread(request, header); thread != "" {
		return n.id(byThread, thread)
	}
	object := request.Get("conversation")
	if name := cmp.Or(object.Get("id").Str(), object.Str()); name != "" {
		return n.id(byObject, name)
	}
	if parent := request.Get("previous_response_id").Str(); parent != "" {
		return cmp.Or(n.linked(byResponse, parent), n.id(byResponse, parent))
	}
	if id := n.linked(byCompaction, lastCompactionBlob(request.Items())); id != "" {
		return id
	}
	opening, hasTask := openingOf(request.Items())
	if opening == "" || !hasTask && request.Get("generate").IsFalse() { // a warm-up may come before the first message
		return ""
	}
	return n.id(byOpening, opening)
}

// codexThread returns Codex's own name for a conversation, which outlasts the summaries that it
// writes itself. Other clients share a cache key among conversations, or change it within one.
func codexThread(request *responses.Request, header http.Header) string {
	if !sanitize.FromCodex(request, header) {
		return ""
	}
	return cmp.Or(header.Get("Thread-Id"), request.Get("prompt_cache_key").Str())
}

// openingOf returns the digests of the items up to the model's answer to the first task. Instructions
// are left out, since clients put the time in them, unless there is no task to go by.
func openingOf(items []*responses.Item) (opening string, hasTask bool) {
	first := slices.IndexFunc(items, (*responses.Item).IsTask)
	hasTask = first >= 0
	var digests []byte
	for at, it := range items {
		isAnswer := it.ByModel() || it.Type == responses.Compaction
		if isAnswer && at > max(first, 0) {
			break
		}
		isSetup := it.IsInstruction() || it.Type == responses.AdditionalTools || it.Type == responses.CompactionTrigger
		if !isSetup || !hasTask {
			digests = appendDigests(digests, it)
		}
	}
	return string(digests), hasTask
}

// appendDigests goes by what a message says, since a client may spell it as a string first and as parts later.
func appendDigests(digests []byte, it *responses.Item) []byte {
	if it.Type != responses.Message {
		digest := new(responses.Hasher).Item(it)
		return append(digests, digest[:]...)
	}
	content := it.Get("content")
	if content.IsString() {
		return binary.BigEndian.AppendUint64(digests, xxh3.HashString(content.Raw()))
	}
	for part := range content.All() {
		said := cmp.Or(part.Get("text").Raw(), part.Get("image_url").Raw(), part.Raw())
		digests = binary.BigEndian.AppendUint64(digests, xxh3.HashString(said))
	}
	return digests
}

func lastCompactionBlob(items []*responses.Item) string {
	for _, it := range slices.Backward(items) {
		if it.Type == responses.Compaction {
			return blobEnd(it)
		}
	}
	return ""
}

// compactionBlobOf returns what lastCompactionBlob will find in the requests that go on from a reply, or "".
func compactionBlobOf(answer *reply.Reply, end reply.End) string {
	output := responses.Read(string(answer.Body)).Get("output")
	if end.Response != nil {
		output = end.Response.Get("output")
	}
	item := reply.CompactionItemOf(output)
	if item == "" {
		return ""
	}
	return blobEnd(responses.NewItem(item))
}

// blobEnd is enough to tell encrypted contents apart, which may be megabytes long.
func blobEnd(it *responses.Item) string {
	blob := it.Blob()
	return blob[max(len(blob)-64, 0):]
}

func (n conversationNames) id(by byte, name string) string {
	sum := n.hash(by, name)
	return diagnostics.ConversationPrefix + hex.EncodeToString(sum[:6])
}

func (n conversationNames) link(by byte, name, id string) {
	if name != "" {
		n.known.Link(n.owner, n.linkKey(by, name), id)
	}
}

func (n conversationNames) linked(by byte, name string) string {
	if name == "" {
		return ""
	}
	id, _ := n.known.Linked(n.linkKey(by, name))
	return id
}

func (n conversationNames) linkKey(by byte, name string) uint64 {
	sum := n.hash(by, name)
	return binary.BigEndian.Uint64(sum[:])
}

func (n conversationNames) hash(by byte, name string) [sha256.Size]byte {
	keyed := append(make([]byte, 0, 256), n.key[:]...)
	keyed = binary.AppendUvarint(keyed, uint64(len(n.scope)))
	keyed = append(keyed, n.scope...)
	keyed = append(keyed, by)
	return sha256.Sum256(append(keyed, name...))
}
