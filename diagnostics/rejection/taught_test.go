package rejection

import (
	"regexp"
	"testing"
)

func TestPatternOfARejectionTeachesIt(t *testing.T) {
	for _, w := range readWordings(t) {
		pattern := Read(w.status, []byte(w.body)).Pattern()
		if pattern == "" {
			continue
		}
		taught := Wordings{{Match: regexp.MustCompile(pattern), Reason: ContainerExpired}}
		if r := taught.Read(w.status, []byte(w.body)); r.Reason != ContainerExpired || r.Fingerprint != "" {
			t.Errorf("line %d: %s does not match %q", w.line, pattern, r.Message)
		}
	}
}

func TestTaughtWordingSeesOnlyTheInnermostMessage(t *testing.T) {
	taught := Wordings{{Match: regexp.MustCompile(`^sceau`), Reason: InvalidEncryptedContent}}
	for body, want := range map[string]Reason{
		`{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"sceau perime\"}"}}}`: InvalidEncryptedContent,
		`{"error":{"message":"sceau: rate limit reached"}}`:                                                   InvalidEncryptedContent,
		`{"message":"sceau perime","error":{"message":"Rate limit reached"}}`:                                 RateLimit,
		`{"error":{"message":"Le guichet est ferme."},"input":"sceau perime"}`:                                Unknown,
	} {
		if got := taught.Read(400, []byte(body)).Reason; got != want {
			t.Errorf("%s is %s, want %s", body, got, want)
		}
	}
}
