package recording

// When a thread is forked or taken back to an earlier turn, Codex starts a new
// file, whose history_base names the old one and how much of it still holds.

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/input"
	"github.com/turnmend/turnmend/responses"
)

// A file is the one that was given, or one that it goes on from.
type file struct {
	name  string
	later []string // the files that go on from this one
	end   int      // for those, the ordinal of the first line that no longer holds
}

func (f file) endsBefore(rec record) bool {
	return len(f.later) > 0 && rec.value.Get("ordinal").Int() >= f.end
}

func (r *Reader) readBase(f file, rec record, base responses.Value) error {
	id := base.Get("thread_id").Str()
	path := findSession(f.name, id)
	if path == "" || slices.Contains(f.later, path) {
		r.session.begun = true
		return r.leaveOut(f, rec, fmt.Errorf("the session's start is in another file, rollout-*%.64s.jsonl: put that beside this one", id))
	}
	source, err := os.Open(path)
	if err != nil {
		return input.CannotRead(path, err)
	}
	defer source.Close()
	text, err := input.NewReader(source)
	if err != nil {
		return input.CannotRead(path, err)
	}
	r.found.EarlierFiles++
	return r.read(file{name: path, later: append(f.later, f.name), end: base.Get("end_ordinal_exclusive").Int()}, text)
}

// findSession returns the file whose name ends in an id, or "". It looks beside
// another file and, if that is in Codex's directory, among all sessions there.
func findSession(near, id string) string {
	dir, err := filepath.Abs(filepath.Dir(near))
	if err != nil || id == "" {
		return ""
	}
	root, patterns := placesNear(dir)
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		for _, name := range names {
			if strings.Contains(filepath.Base(name), id+".jsonl") {
				return filepath.Join(root, name)
			}
		}
	}
	return ""
}

func placesNear(dir string) (root string, patterns []string) {
	inHome := []string{"sessions/*/*/*/rollout-*", "archived_sessions/rollout-*"}
	if filepath.Base(dir) == "archived_sessions" {
		return filepath.Dir(dir), inHome
	}
	if aboveDate := filepath.Join(dir, "..", "..", ".."); filepath.Base(aboveDate) == "sessions" {
		return filepath.Dir(aboveDate), inHome
	}
	return dir, []string{"rollout-*"}
}
