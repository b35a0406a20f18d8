package store

import (
	"cmp"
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

	// unpolled means nothing to a regular file, and spares the four calls with which package os would try it.
	unpolled = syscall.O_NONBLOCK

	// Nodes leave a tenth of their disk to checkpoints, within these bounds.
	minReserve = 2 * claimRoom
	maxReserve = 16 << 20
)

// nodeFiles is the storage of a directory's shelf: a file for each record, whose
// time of modification is its last use. In bbolt, a deleted record would stay
// readable in a free page.
//
// A write is not synced, because a turn waits for it. It outlasts the process,
// and one that a power cut spoils, or that never ends, reads as absent.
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
		return f.write(f.path(c.at), c.data)
	case c.data != nil:
		used := time.UnixMilli(int64(binary.BigEndian.Uint64(c.data))).Add(-f.lifetime)
		return os.Chtimes(f.path(c.at), used, used)
	}
	return nil // an expiry goes with its file
}

// write makes a new file in place, since no reader looks for it yet. It replaces
// an old one so that no reader, and no kill, finds half of it.
func (f *nodeFiles) write(path string, data []byte) error {
	err := create(path, data)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	draft := filepath.Join(f.dir(), draftName)
	if err := removeIfPresent(draft); err != nil {
		return err
	}
	if err := create(draft, data); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// create writes a file that must not exist yet.
func create(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unpolled, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path) // if this fails too, what is left does not open
	}
	return err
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
