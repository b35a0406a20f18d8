package proxy_test

import (
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const chatCompletion = `{"choices":[{"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":2}}`

// A chatOnlyServer answers /responses with its handler, and Chat Completions with what rejects returns, or else a completion.
type chatOnlyServer struct {
	responses http.HandlerFunc
	rejects   func(body string) string

	mu     sync.Mutex
	routes []string
	last   string
}

func (s *chatOnlyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := string(must(io.ReadAll(r.Body)))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes = append(s.routes, path.Base(r.URL.Path))
	s.last = body
	switch {
	case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		s.responses(w, r)
	case s.rejects != nil && s.rejects(body) != "":
		answer(http.StatusBadRequest, s.rejects(body))(w, r)
	default:
		answer(http.StatusOK, chatCompletion)(w, r)
	}
}

// taken returns the routes since it was last called, and the last body.
func (s *chatOnlyServer) taken() (routes, last string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	routes = strings.Join(s.routes, " ")
	s.routes = nil
	return routes, s.last
}

func (s *chatOnlyServer) wantRoutes(t *testing.T, want string) {
	t.Helper()
	routes, _ := s.taken()
	equal(t, "the routes", routes, want)
}

func chatAPI() option { return upstream(func(u *proxy.Upstream) { u.API = proxy.APIChat }) }

func TestAMissingRouteIsALessonThatCanBeDeleted(t *testing.T) {
	server := &chatOnlyServer{responses: answer(http.StatusNotFound, `{"detail":"Not Found"}`)}
	r := start(t, server)
	body := request(fields{"tools": []item{{"type": "custom", "name": "exec"}}}, simulator.User("Go"))
	r.turn(body).ok().says("Healed", "endpoint_not_supported")
	routes, last := server.taken()
	equal(t, "the routes", routes, "responses completions")
	equal(t, "the function", gjson.Get(last, "tools.0.function.name").Str, "exec")
	eventually(t, "the lesson", func() bool { return r.metric("lessons_total") == 1 })
	r.turn(body).ok()
	server.wantRoutes(t, "completions")

	learnt, _, _ := r.proxy.Lessons(t.Context())
	equal(t, "the lesson", string(learnt[0].Kind), "chat_only")
	must(r.proxy.DeleteLesson(t.Context(), learnt[0].ID))
	r.turn(body).ok()
	server.wantRoutes(t, "responses completions")
}

func TestAModelThatLacksResponsesTeachesNothingOfAnother(t *testing.T) {
	server := &chatOnlyServer{responses: answer(http.StatusBadRequest, `{"error":{"message":"No.","code":"unsupported_api_for_model"}}`)}
	r := start(t, server)
	r.turn(request(fields{"model": "one"}, simulator.User("Go"))).ok()
	eventually(t, "the lesson", func() bool { return r.metric("lessons_total") == 1 })
	r.turn(request(fields{"model": "one"}, simulator.User("Go"))).ok()
	r.turn(request(fields{"model": "two"}, simulator.User("Go"))).ok()
	server.wantRoutes(t, "responses completions completions responses completions")
}

func TestNothingElseLeadsToChat(t *testing.T) {
	type setup struct {
		message string
		option  option
	}
	each(t, map[string]setup{
		"a missing model": {"model 'm' not found", profile("generic")},
		"report mode":     {"Not Found", reportMode()},
		"api responses":   {"Not Found", upstream(func(u *proxy.Upstream) { u.API = proxy.APIResponses })},
		"a kept history":  {"Not Found", profile("azure")},
	}, func(t *testing.T, c setup) {
		server := &chatOnlyServer{responses: answer(http.StatusNotFound, `{"error":{"message":"`+c.message+`"}}`)}
		start(t, server, c.option).turn(request(nil, simulator.User("Go"))).is(http.StatusNotFound)
		server.wantRoutes(t, "responses")
	})
}

func TestRejectionsInChatsWordsAreHealedOnce(t *testing.T) {
	type fault struct{ while, message string } // the path that exists in a rejected request
	long := strings.Repeat("x", 50)
	history := []item{simulator.User("Go"), simulator.Call(long, "run", "{}"), simulator.Output(long, "OUT"), simulator.User("Stop.")}
	hasLongID := `messages.#(tool_call_id=="` + long + `")`
	each(t, map[string]fault{
		"the cap's name":  {"max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		"the cap's range": {"[max_tokens].#(>8192)", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"},
		"a hint":          {"prompt_cache_key", "prompt_cache_key: property 'prompt_cache_key' is unsupported"},
		"a long id":       {hasLongID, "Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40."},
		"a foreign id":    {hasLongID, "Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9."},
		"an order":        {`[messages.3].#(role=="user")`, "Unexpected role 'user' after role 'tool'"},
	}, func(t *testing.T, c fault) {
		server := &chatOnlyServer{rejects: func(body string) string {
			if gjson.Get(body, c.while).Exists() {
				return `[{"error":{"code":400,"message":"` + c.message + `","status":"INVALID_ARGUMENT"}}]`
			}
			return ""
		}}
		r := start(t, server, chatAPI())
		body := request(fields{"max_output_tokens": 32000, "prompt_cache_key": "k"}, history...)
		r.turn(body).ok()
		server.wantRoutes(t, "completions completions")
		eventually(t, "the lesson", func() bool { return r.metric("lessons_total") == 1 })
		r.turn(body).ok()
		server.wantRoutes(t, "completions")
	})
}

func TestWhatChatCannotTakeIsRefusedOrReported(t *testing.T) {
	server := &chatOnlyServer{}
	r := start(t, server, profile("gemini"))
	hello := request(nil, simulator.User("Go"))
	r.turn(request(fields{"background": true}, simulator.User("Go"))).refused(http.StatusBadRequest, "unsupported_by_chat")
	r.post("/v1/responses/input_tokens", hello).refused(http.StatusBadRequest, "unsupported_by_chat")
	equal(t, "a dry run", r.turn(hello, "X-Turnmend-Dry-Run", "1").json("chat_request.messages.0.content"), "Go")
	server.wantRoutes(t, "")
	foreign := item{"type": "reasoning", "summary": []item{}, "encrypted_content": "gAAAA"}
	r.turn(request(nil, simulator.User("Go"), foreign, item{"role": "assistant", "content": "Hi"}, simulator.User("And?"))).ok().says("Repairs", "foreign_reasoning=1")
}
