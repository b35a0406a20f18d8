package diagnostics

import (
	"cmp"
	"slices"
	"sync"
)

// What [Conversations] keeps. A credential that floods one of these pushes out only its own.
const (
	// KeptConversations have had several turns. Those with one turn have as much room of their own.
	KeptConversations = 1000
	// KeptTurns is for each conversation.
	KeptTurns = 120

	keptLinks         = 20_000
	keptLearntLessons = 1000
)

// Conversations remembers the turns of one process's recent conversations. Its memory
// is bounded, and it is given no conversation text. It is safe for concurrent use.
type Conversations struct {
	mu               sync.Mutex
	begun, continued recent[string, *Conversation]
	links            recent[uint64, string]
	lessons          fair[learntLesson]
}

type learntLesson struct {
	requestID string
	Lesson
}

// Conversations returns what a conversation's page reads.
func (m *Monitor) Conversations() *Conversations { return &m.conversations }

// Record adds a turn to a conversation. The owner stands for the credential.
func (c *Conversations) Record(owner, id string, turn *ConversationTurn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, found := c.continued.use(id); found {
		known.add(turn)
		return
	}
	if known, found := c.begun.use(id); found {
		known.add(turn)
		c.begun.remove(id)
		c.continued.put(KeptConversations, owner, id, known)
		return
	}
	first := &Conversation{ID: id, Began: turn.Time}
	first.add(turn)
	c.begun.put(KeptConversations, owner, id, first)
}

// Link notes that a request which names something, such as a response, belongs to a conversation. The key is a hash of that name.
func (c *Conversations) Link(owner string, key uint64, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links.put(keptLinks, owner, key, id)
}

// Linked returns the conversation that a key was linked to.
func (c *Conversations) Linked(key uint64) (id string, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.links.use(key)
}

// Learnt notes the lesson that a request has taught, which may be before or after its turn is recorded.
func (c *Conversations) Learnt(requestID string, lesson Lesson) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lessons.add(keptLearntLessons, learntLesson{requestID, lesson}, lesson.Tenant)
}

// Lessons returns the kept lessons by the id of the request that taught them.
func (c *Conversations) Lessons() map[string][]Lesson {
	c.mu.Lock()
	defer c.mu.Unlock()
	byRequest := map[string][]Lesson{}
	for l := range c.lessons.all() {
		byRequest[l.requestID] = append(byRequest[l.requestID], l.Lesson)
	}
	return byRequest
}

// Find returns a conversation by its id. Its turns must not be changed.
func (c *Conversations) Find(id string) (_ Conversation, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := cmp.Or(c.continued.entries[id], c.begun.entries[id])
	if entry == nil {
		return Conversation{}, false
	}
	copied := *entry.value
	copied.Turns = slices.Clone(copied.Turns)
	return copied, true
}

// OfRequest returns the id of the conversation that has kept a request's turn, or "".
func (c *Conversations) OfRequest(requestID string) string {
	if requestID == "" {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	isWanted := func(t *ConversationTurn) bool { return t.RequestID == requestID }
	for _, kept := range [...]*recent[string, *Conversation]{&c.begun, &c.continued} {
		for id, entry := range kept.entries {
			if slices.ContainsFunc(entry.value.Turns, isWanted) {
				return id
			}
		}
	}
	return ""
}
