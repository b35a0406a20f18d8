package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// claimRoom is the free space that a claim asks for: enough for a checkpoint.
const claimRoom = 256 << 10

// disk is the storage of a store in a directory: one bbolt file.
type disk struct {
	db  *bolt.DB
	dir string
	// fault is set once bbolt has panicked, which can leave its locks held.
	fault atomic.Pointer[error]
}

func openDisk(path string, maxBytes int64) (*disk, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Growing the memory map would stop readers. So it starts with room to
	// spare, which costs only address space, and the file stays inside it.
	limit := int(min(max(3*min(maxBytes, 1<<40), 2*info.Size())+64<<20, math.MaxInt))
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:         lockWait,
		InitialMmapSize: limit,
		MaxSize:         limit,
		NoStatistics:    true,
	})
	if err != nil {
		return nil, err
	}
	db.AllocSize = 1 << 20
	return &disk{db: db, dir: filepath.Dir(path)}, nil
}

func (d *disk) read(at slot) (value []byte, err error) {
	err = d.guard(d.db.View, func(tx *bolt.Tx) error {
		value = bytes.Clone(tx.Bucket([]byte(valuesTable)).Get([]byte(at.String())))
		return nil
	})
	return value, err
}

func (d *disk) commit(changes ...change) error {
	if len(changes) == 0 {
		return nil
	}
	return d.update(func(tx *bolt.Tx) (err error) {
		for _, c := range changes {
			table := tx.Bucket([]byte(c.table))
			row := []byte(c.at.String())
			if c.data == nil {
				err = table.Delete(row)
			} else {
				err = table.Put(row, c.data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *disk) update(f func(*bolt.Tx) error) error { return d.guard(d.db.Update, f) }

// guard runs a transaction. A file that is cut or overwritten while it is
// mapped gives an error, from then on, where bbolt would end the process.
func (d *disk) guard(transact func(func(*bolt.Tx) error) error, f func(*bolt.Tx) error) (err error) {
	if fault := d.fault.Load(); fault != nil {
		return *fault
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			fault := withHint(d.dir, fmt.Errorf("%w (a page could not be read)", errDamaged))
			d.fault.Store(&fault)
			err = fault
		}
	}()
	return withHint(d.dir, transact(f))
}

// checkRoom writes a scratch file. A claim's own row proves too little: it
// fits in pages that bbolt has freed even when the disk is full.
func (d *disk) checkRoom() error {
	path := filepath.Join(d.dir, fileName+".room")
	defer os.Remove(path)
	return withHint(d.dir, os.WriteFile(path, make([]byte, claimRoom), 0o600))
}

func (d *disk) close() error {
	if fault := d.fault.Load(); fault != nil {
		return *fault // closing could wait for ever
	}
	return d.db.Close()
}

// outOfSpace reads the error's text as well, since bbolt does not wrap the
// cause of a failure to grow its file.
func outOfSpace(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}, func(full error) bool {
		return errors.Is(err, full) || strings.Contains(err.Error(), full.Error())
	})
}
