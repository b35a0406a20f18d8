package main

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

var statements = regexp.MustCompile(`[\w ]*the (\w+) service [\w ]+ named \w+\.`)

// reader is a model that answers from what it is shown. Its notes are what write makes of the plants that it sees.
func reader(t *testing.T, write func(request, plants string) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/responses" || r.Header.Get("Authorization") != "Bearer sk-probe" {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body)
		var all, last string
		for item := range responses.Read(string(body)).Get("input").All() {
			last = responses.Text(item.Get("content")) + responses.Text(item.Get("output"))
			all += last + "\n"
		}
		reply := write(last, strings.Join(statements.FindAllString(all, -1), "\n"))
		if strings.HasSuffix(last, answerBriefly) {
			reply = "I do not know."
			for _, found := range statements.FindAllStringSubmatch(all, -1) {
				if strings.Contains(last, "the "+found[1]+" service") {
					reply = found[0]
				}
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"status":"completed","output":[%s]}`, responses.NewMessage("assistant", reply).Raw())
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func faithful(request, plants string) string {
	return plants + "\n" + strings.Join(regexp.MustCompile(`(?m)^## .+`).FindAllString(request, -1), "\nThe review of the code goes on, file by file.\n") + "\nReview the rest of the files before Friday."
}

func tallies(t *testing.T, upstream string) (all [methodCount]tally) {
	t.Helper()
	s, err := parse([]string{"-upstream", upstream, "-model", "m", "-length", "3"}, "sk-probe")
	if err != nil {
		t.Fatal(err)
	}
	result, err := try(newConversation(1, s), s, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	for method := range all {
		all[method] = tallyOf([]trial{result}, method)
	}
	return all
}

func TestFaithfulNotesKeepWhatTruncationLoses(t *testing.T) {
	t.Parallel()
	got := tallies(t, reader(t, faithful))
	if got[whole].right != 12 || got[clientSummary].right != 12 || got[clientSummary].summaries == 0 || got[truncation].lost < 6 {
		t.Errorf("got %+v", got)
	}
	ours := got[turnmend]
	if ours.summaries == 0 || ours.misshapen > 0 || ours.refused > 0 || ours.right-ours.rightByKind["Tools' facts"] != 9 {
		t.Errorf("turnmend: got %+v, want all but what a mask hides", ours)
	}
}

func TestTurnmendIsHeldToTheWindow(t *testing.T) {
	t.Parallel()
	got := tallies(t, reader(t, func(_, _ string) string { return strings.Repeat("Bread needs flour. ", 20) }))
	if got[turnmend].right > 0 || got[turnmend].misshapen != got[turnmend].summaries || got[turnmend].refused < 12 || got[clientSummary].lost < 6 {
		t.Errorf("with no usable summary, got %+v", got)
	}
}

func TestReportAndErrors(t *testing.T) {
	t.Parallel()
	args := []string{"-upstream", reader(t, faithful), "-model", "m", "-seeds", "2", "-plants", "4", "-length", "1.2"}
	var out strings.Builder
	err := run(args, "sk-probe", &out, io.Discard)
	if err != nil || !strings.Contains(out.String(), "| Whole history | 8 of 8 | 68 to 100% | 2 | 2 | 2 | 2 | 0 | 0 | 0 | 0 |") || !strings.Contains(out.String(), "pairing 2 conversations") {
		t.Errorf("got %v and\n%s", err, &out)
	}
	if err := run(args, "sk-other", io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("a wrong key gave %v", err)
	}
	if err := run(args[2:], "", io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "-upstream") {
		t.Errorf("no upstream gave %v", err)
	}
}

func TestEachAnswerStandsOnce(t *testing.T) {
	for seed := -2; seed < 20; seed++ {
		c := newConversation(seed, settings{window: 2000, length: 2, plants: len(services)})
		var text strings.Builder
		for _, it := range c.items {
			text.WriteString(it.Raw())
		}
		for _, p := range c.plants {
			if n := strings.Count(text.String(), p.answer); n != 1 {
				t.Errorf("seed %d: %s stands %d times", seed, p.answer, n)
			}
		}
		if size := sizeOf(c.items); size < 3000 || size > 5800 {
			t.Errorf("seed %d: the size is %d", seed, size)
		}
	}
}

func TestAListOfGuessesIsWrong(t *testing.T) {
	for reply, want := range map[string]bool{"**Otter**.": true, "otter, the otter": true, "otter or maple": false, "spotter": false, "": false} {
		if got := (plant{answer: "otter"}).isAnsweredBy(reply); got != want {
			t.Errorf("%q: got %t", reply, got)
		}
	}
}

func TestIntervals(t *testing.T) {
	low, high := wilson(81, 263) // Newcombe's example, in Statistics in Medicine 17
	mean, margin := meanAndMargin([]float64{1, 2, 3, 4, 5})
	for _, pair := range [][2]float64{{low, 0.2553}, {high, 0.3662}, {mean, 3}, {margin, 1.963}, {student95(30), 2.042}} {
		if math.Abs(pair[0]-pair[1]) > 0.005 {
			t.Errorf("got %f, want %f", pair[0], pair[1])
		}
	}
}
