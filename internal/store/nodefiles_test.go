package store

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func nodePaths(t *testing.T, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, nodesDir, "*"))
	must(t, err)
	return paths
}

func TestAShelfLeavesTheRestOfADirectoryAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s := open(t, dir)
	if files, err := os.ReadDir(dir); len(files) != 2 {
		t.Fatalf("without a shelf the directory holds %v, %v", files, err)
	}
	before := readFile(t, dir)
	s.rack(roomy, long).write(chain(3, 0)...)
	if !bytes.Equal(readFile(t, dir), before) {
		t.Errorf("%s was written to", fileName)
	}
	must(t, s.Close())
	open(t, dir).wantLast("tenant", []string{"first"}, 0, "first value")
}

func TestNodeFilesArePrivateAndErased(t *testing.T) {
	dir := t.TempDir()
	r := open(t, dir).rack(roomy, long)
	r.write(Node{Key: "resp_1", Value: "a conversation", Sum: 7}, Node{Key: "resp_2", Parent: "resp_1", Value: "a conversation", Sum: 7})
	sums := map[string]bool{}
	for _, path := range nodePaths(t, dir) {
		data, err := os.ReadFile(path)
		must(t, err)
		sums[string(data[sumOffset:parentOffset])] = true
		for _, plain := range []string{r.owner, "resp_", "a conversation"} {
			if bytes.Contains(data, []byte(plain)) {
				t.Errorf("a file holds %q", plain)
			}
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%v, %v; want mode 0600", info, err)
		}
	}
	if len(sums) != 2 {
		t.Errorf("two nodes with equal content have %d stored sums", len(sums))
	}
	r.delete("resp_1", "resp_2")
	if left := nodePaths(t, dir); len(left) > 0 {
		t.Errorf("%q outlived a Delete", left)
	}
}

func TestAHalfWrittenNodeIsAbsentUntilItIsWrittenAgain(t *testing.T) {
	for _, size := range []int64{0, int64(recordHeader) - 1, int64(recordHeader) + 10} {
		dir := t.TempDir()
		s := open(t, dir)
		s.rack(roomy, long).write(node("a", ""))
		must(t, s.Close())
		must(t, os.Truncate(nodePaths(t, dir)[0], size))
		r := open(t, dir).rack(roomy, long)
		r.want("a", false)
		r.write(node("a", ""))
		r.want("a", true, "A")
	}
}

func TestExpiredNodesLeaveAnIdleDirectory(t *testing.T) {
	dir := t.TempDir()
	open(t, dir).rack(roomy, 200*time.Millisecond).write(node("a", ""))
	eventually(t, "the file is erased", func() bool { return len(nodePaths(t, dir)) == 0 })
}

func TestLastUseAndALowerCapCountAfterARestart(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	r := s.rack(roomy, long)
	r.write(node("read", ""), node("idle", ""))
	time.Sleep(50 * time.Millisecond) // a file's clock is coarse
	r.read("read", 0)
	must(t, s.Close())
	r = open(t, dir).rack(2*fileBlock-1, long)
	eventually(t, "one file is left", func() bool { return len(nodePaths(t, dir)) == 1 })
	r.want("read", true, "READ")
}

func TestAKillLosesNoNode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := child("shelver", dir)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	written := 0
	for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() == "<nil>"; {
		written++
		if written == 50 {
			must(t, cmd.Process.Kill())
		}
	}
	_ = cmd.Process.Kill() // in case a write failed first
	wantError(t, cmd.Wait(), "killed")
	got := open(t, dir).rack(roomy, long).read(strconv.Itoa(written-1), All)
	if written < 50 || !got.Whole || len(got.Values) != written {
		t.Errorf("%d of %d nodes are left", len(got.Values), written)
	}
}

// Never regenerate the fixture: a new version gets a new one.
func TestNodeFilesVersion1OpensForEver(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	must(t, os.CopyFS(filepath.Join(dir, nodesDir), os.DirFS("testdata/responses-v1")))
	wantVersion1(open(t, dir).rack(roomy, long))
}
