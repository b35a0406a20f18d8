package store

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	nodesDir  = "responses"
	draftName = "draft"
	fileBlock = 4096 // the least that a file takes on most file systems

	// Nodes leave a tenth of their disk to checkpoints, within these bounds.
	minReserve = 2 * claimRoom
	maxReserve = 16 << 20
)

// nodeFiles is the storage of a directory's shelf: a file for each record, whose
// time of modification is its last use. In bbolt, a deleted record would stay
// readable in a free page.
//
// A write is not synced, because a turn waits for it. It outlasts the process,
// and one that a power cut spoils reads as absent.
type nodeFiles struct {
	storeDir string
	lifetime time.Duration
}

func (f *nodeFiles) dir() string { return filepath.Join(f.storeDir, nodesDir) }

func (f *nodeFiles) path(at slot) string {
	return filepath.Join(f.dir(), hex.EncodeToString([]byte(at.key)))
}

// load makes the directory if it is missing, and calls add for each record in it.
func (f *nodeFiles) load(add func(at slot, size int, expires int64)) error {
	if err := os.MkdirAll(f.dir(), 0o700); err != nil {
		return withHint(f.storeDir, err)
	}
	if err := removeIfPresent(filepath.Join(f.dir(), draftName)); err != nil {
		return withHint(f.storeDir, err)
	}
	files, err := os.ReadDir(f.dir())
	if err != nil {
		return withHint(f.storeDir, err)
	}
	for _, file := range files {
		id, err := hex.DecodeString(file.Name())
		if err != nil || len(id) != len(tag{}) || !file.Type().IsRegular() {
			continue
		}
		info, err := file.Info()
		if err != nil {
			return withHint(f.storeDir, err)
		}
		add(nodeSlot(tag(id)), int(info.Size()), info.ModTime().Add(f.lifetime).UnixMilli())
	}
	return nil
}

func (f *nodeFiles) read(at slot) ([]byte, error) {
	data, err := os.ReadFile(f.path(at))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, withHint(f.storeDir, err)
}

// commit is atomic only for each change, which is enough for nodes.
func (f *nodeFiles) commit(changes ...change) error {
	for _, c := range changes {
		if err := f.apply(c); err != nil {
			return withHint(f.storeDir, err)
		}
	}
	return nil
}

func (f *nodeFiles) apply(c change) error {
	switch {
	case c.table == valuesTable && c.data == nil:
		return removeIfPresent(f.path(c.at))
	case c.table == valuesTable:
		return f.replace(f.path(c.at), c.data)
	case c.data != nil:
		used := time.UnixMilli(int64(binary.BigEndian.Uint64(c.data))).Add(-f.lifetime)
		return os.Chtimes(f.path(c.at), used, used)
	}
	return nil // an expiry goes with its file
}

// replace writes a file so that no reader, and no kill, finds half of it.
func (f *nodeFiles) replace(path string, data []byte) error {
	draft := filepath.Join(f.dir(), draftName)
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		_ = os.Remove(draft) // if this fails too, the next write replaces it
		return err
	}
	return os.Rename(draft, path)
}

// spare returns the disk's free bytes less the reserve, which may be below zero.
// A disk that does not tell its size has no end.
func (f *nodeFiles) spare() int64 {
	const endless = 1 << 60
	var disk syscall.Statfs_t
	if err := syscall.Statfs(f.dir(), &disk); err != nil || disk.Blocks == 0 {
		return endless
	}
	bytesIn := func(blocks uint64) int64 { return int64(min(float64(blocks)*float64(disk.Bsize), endless)) }
	return bytesIn(disk.Bavail) - min(max(bytesIn(disk.Blocks)/10, minReserve), maxReserve)
}

// diskIsFull reports whether deleting other files could mend a failed write.
func diskIsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// sync makes the deletions so far outlast a power cut.
func (f *nodeFiles) sync() error {
	dir, err := os.Open(f.dir())
	if err != nil {
		return withHint(f.storeDir, err)
	}
	return withHint(f.storeDir, errors.Join(dir.Sync(), dir.Close()))
}

func (*nodeFiles) checkRoom() error { return nil }
func (*nodeFiles) close() error     { return nil }

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
