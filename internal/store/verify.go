package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// verifyFile checks a bbolt file without writing to it.
//
// bbolt follows the offsets in its pages on trust, also in its own check, and
// a wrong one is a fault, an endless loop or a huge allocation that nothing
// can recover from. So the offsets are checked first, with plain reads.
func verifyFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: lockWait})
	if err != nil {
		_, system := errors.AsType[syscall.Errno](err)
		if info, _ := file.Stat(); info != nil && info.Size() == 0 {
			return fmt.Errorf("%w (the file is empty)", errDamaged)
		}
		if system || errors.Is(err, bolterrors.ErrTimeout) {
			return err
		}
		return fmt.Errorf("%w (%w)", errDamaged, err)
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) (err error) {
		if err := checkOffsets(file, tx); err != nil {
			return err
		}
		for range tx.Check() {
			err = fmt.Errorf("%w (its pages disagree)", errDamaged) // bbolt's words would quote keys
		}
		return err
	})
}

// The layout of bbolt's file, version 2.
const (
	pageHeader   = 16 // id uint64, kind uint16, count uint16, overflow uint32
	elementSize  = 16 // branch: pos, key size uint32, child uint64; leaf: flags, pos, key size, value size uint32
	bucketHeader = 16 // root page, sequence uint64; with root 0 a leaf page follows

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
	longFreelist = 0xffff // as a count: the true one is the first element

	metaRoot     = pageHeader + 16
	metaFreelist = pageHeader + 32
	metaTxID     = pageHeader + 48
)

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

// A pageWalk visits each page of a file at most once.
type pageWalk struct {
	file     *os.File
	pageSize uint64
	seen     []bool
	readErr  error
}

func checkOffsets(file *os.File, tx *bolt.Tx) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return fmt.Errorf("%w (the file is cut short)", errDamaged)
	}
	pageSize := uint64(tx.DB().Info().PageSize)
	w := pageWalk{file: file, pageSize: pageSize, seen: make([]bool, uint64(tx.Size())/pageSize)}
	// bbolt has chosen one of two meta pages by checksum; the other may be torn.
	meta := make([]byte, metaTxID+8)
	if w.fill(meta, 0) && u64(meta[metaTxID:]) != uint64(tx.ID()) {
		w.fill(meta, 1)
	}
	metasSound := w.visit(0) && w.visit(1)
	if metasSound && w.freelist(w.read(u64(meta[metaFreelist:]))) && w.tree(w.read(u64(meta[metaRoot:]))) {
		return nil
	}
	return cmp.Or(w.readErr, fmt.Errorf("%w (a page holds garbage)", errDamaged))
}

// visit marks a page as seen, unless it is already or is not in the file.
func (w *pageWalk) visit(id uint64) bool {
	if id >= uint64(len(w.seen)) || w.seen[id] {
		return false
	}
	w.seen[id] = true
	return true
}

// read returns a page with its overflow pages, or nil.
func (w *pageWalk) read(id uint64) []byte {
	header := make([]byte, pageHeader)
	if !w.visit(id) || !w.fill(header, id) || u64(header) != id {
		return nil
	}
	overflow := u32(header[12:])
	for i := range overflow {
		if !w.visit(id + 1 + i) {
			return nil
		}
	}
	if page := make([]byte, (1+overflow)*w.pageSize); w.fill(page, id) {
		return page
	}
	return nil
}

func (w *pageWalk) fill(b []byte, id uint64) bool {
	_, err := w.file.ReadAt(b, int64(id*w.pageSize))
	if _, failed := errors.AsType[*fs.PathError](err); failed {
		w.readErr = err
	}
	return err == nil
}

func (w *pageWalk) freelist(page []byte) bool {
	if page == nil || u16(page[8:]) != freelistPage {
		return false
	}
	count, ids := u16(page[10:]), page[pageHeader:]
	if count == longFreelist {
		count, ids = u64(ids), ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return false
	}
	for i := range count {
		if !w.visit(u64(ids[8*i:])) {
			return false
		}
	}
	return true
}

func (w *pageWalk) tree(page []byte) bool {
	if len(page) < pageHeader {
		return false
	}
	kind := u16(page[8:])
	count := u16(page[10:])
	overruns := pageHeader+count*elementSize > uint64(len(page))
	isBranch := kind == branchPage && count > 0
	inTree := kind == leafPage || isBranch
	if overruns || !inTree {
		return false
	}
	element := w.leafElement
	if kind == branchPage {
		element = w.branchElement
	}
	for i := range count {
		if !element(page[pageHeader+i*elementSize:]) {
			return false
		}
	}
	return true
}

// An element's offsets count from its own start; e runs to the page's end.
func (w *pageWalk) branchElement(e []byte) bool {
	return u32(e[4:]) > 0 && u32(e)+u32(e[4:]) <= uint64(len(e)) && w.tree(w.read(u64(e[8:])))
}

func (w *pageWalk) leafElement(e []byte) bool {
	start := u32(e[4:]) + u32(e[8:])
	end := start + u32(e[12:])
	switch {
	case u32(e[8:]) == 0 || end > uint64(len(e)):
		return false
	case u32(e)&bucketFlag == 0:
		return true
	case end-start < bucketHeader:
		return false
	case u64(e[start:]) != 0:
		return w.tree(w.read(u64(e[start:])))
	}
	inline := e[start+bucketHeader : end]
	return len(inline) >= pageHeader && u16(inline[8:]) == leafPage && w.tree(inline)
}
