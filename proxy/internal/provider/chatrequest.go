package provider

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// chatTarget returns the URL of Chat Completions beside that of /responses, with the same query.
func chatTarget(target *url.URL) *url.URL {
	beside := *target
	for _, path := range [...]*string{&beside.Path, &beside.RawPath} {
		if at := strings.LastIndex(*path, "/responses"); at >= 0 {
			*path = (*path)[:at] + "/chat/completions"
		}
	}
	return &beside
}

func (c Client) decodeChat(answer *http.Response, request Request) (*reply.Reply, error) {
	request.Chat = true
	request.Owner = request.Translated.Owner
	r, err := c.Decode(answer, request.Body.Get("stream").IsTrue(), request.Expected)
	if err == nil && r.Rejection != nil {
		request.pointBack(r.Rejection)
	}
	return r, err
}

// pointBack makes a rejection of the Chat request point into the request that it was made from.
func (r Request) pointBack(rejected *rejection.Rejection) {
	rejected.Item = -1
	for at, path := range rejected.Paths {
		path = r.Translated.Locate(path, r.Body)
		rejected.Paths[at] = path
		if len(path) < 2 || path[0] != "input" || rejected.Item >= 0 {
			continue
		}
		if item, err := strconv.Atoi(path[1]); err == nil {
			rejected.Item = item
			rejected.Field = strings.Join(path[2:], ".")
		}
	}
	rejected.Param = strings.Join(r.Translated.Locate(strings.Split(rejected.Param, "."), r.Body), ".")
}
