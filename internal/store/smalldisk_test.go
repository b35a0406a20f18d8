package store

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

// smallDiskVariable names the directory at which a child finds its small disk.
const smallDiskVariable = "STORE_TEST_SMALL_DISK"

// onSmallDisk runs the calling test again in a child, which has a tmpfs of its
// own with these mount options. Only there is use called.
func onSmallDisk(t *testing.T, options string, use func(dir string)) {
	if dir := os.Getenv(smallDiskVariable); dir != "" {
		use(dir)
		return
	}
	t.Parallel()
	dir := t.TempDir()
	mounted := func(command ...string) *exec.Cmd {
		const script = `mount -t tmpfs -o "$1" tmpfs "$2" && shift 2 && exec "$@"`
		return exec.Command(testenv.Program(t, "unshare"), append([]string{"-Urm", "sh", "-c", script, "sh", options, dir}, command...)...)
	}
	if output, err := mounted("true").CombinedOutput(); err != nil {
		t.Skipf("this user cannot mount a tmpfs: %s", output)
	}
	child := mounted(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), smallDiskVariable+"="+dir, "GORACE=atexit_sleep_ms=0")
	if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v: %s", err, output)
	}
}

// overfill writes more nodes than the disk holds, while one stays in use and checkpoints are made.
func overfill(t *testing.T, dir string, nodes, size int) rack {
	s := open(t, dir)
	r := s.rack(1<<30, long)
	r.write(node("used", ""))
	for at := range nodes {
		r.write(Node{Key: fmt.Sprint(at), Value: strings.Repeat("v", size), Sum: 1})
		r.want("used", true, "USED")
		if at%(nodes/10) == 0 {
			key := fmt.Sprint("checkpoint ", at)
			if won, err := s.Claim(t.Context(), "g", []string{key}, "a", long); !won {
				t.Fatalf("no claim after %d nodes: %v", at, err)
			}
			s.put("g", key, strings.Repeat("c", 50_000), long)
		}
	}
	r.want("0", false)
	r.want(fmt.Sprint(nodes-10), true, strings.Repeat("v", size))
	return r
}

func TestASmallDiskEvictsNodesAndLeavesRoomForCheckpoints(t *testing.T) {
	onSmallDisk(t, "size=6m", func(dir string) {
		r := overfill(t, dir, 300, 60_000)
		before := len(nodePaths(t, dir))
		wantError(t, r.Write(t.Context(), r.owner, chain(1, 6<<20)), "is full", "free some space")
		if after := len(nodePaths(t, dir)); after != before {
			t.Errorf("a write that could never fit left %d of %d nodes", after, before)
		}
	})
}

func TestADiskThatRefusesAWriteEvictsNodes(t *testing.T) {
	onSmallDisk(t, "size=64m,nr_inodes=100", func(dir string) { overfill(t, dir, 300, 60_000) })
}
