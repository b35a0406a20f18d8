package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/turnmend/turnmend/internal/keyring"
)

const (
	fileName  = "turnmend.db"
	metaTable = "meta"
	secretRow = "secret"
	lockWait  = time.Second
)

// checkDirectory looks at a store's directory without changing it.
func checkDirectory(dir string, keysGiven bool) error {
	_, err := os.Stat(filepath.Join(dir, fileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return withHint(dir, err)
	}
	if keysGiven {
		return nil
	}
	inUse := err == nil
	_, err = keyring.Load(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if inUse {
		return withHint(dir, errWrongKeys) // a new key file would only hide the loss
	}
	return nil
}

func directoryKeys(dir string) ([][]byte, error) {
	if err := checkDirectory(dir, false); err != nil {
		return nil, err
	}
	keys, err := keyring.LoadOrCreate(dir)
	return keys, withHint(dir, err)
}

// openDirectory writes to an existing file only after it has proved sound,
// of this version, and sealed with one of the ring's keys.
func openDirectory(dir string, ring *keyring.Ring, maxBytes int64) (*local, error) {
	path := filepath.Join(dir, fileName)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createFile(path, ring)
	}
	if err == nil {
		err = verifyFile(path)
	}
	if err != nil {
		return nil, withHint(dir, err)
	}
	d, err := openDisk(path, maxBytes)
	if err != nil {
		return nil, withHint(dir, err)
	}
	l := newLocal(d, maxBytes)
	err = d.update(func(tx *bolt.Tx) error { return load(tx, l, ring) })
	if err == nil {
		err = l.evict(l.index.victims(maxBytes, nil))
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return l, nil
}

// createFile builds a store under another name and links it into place, so
// that neither a crash nor a second process can leave half of one.
func createFile(path string, ring *keyring.Ring) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	drafts, err := os.MkdirTemp(dir, fileName+".new-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	draft := filepath.Join(drafts, fileName)
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, table := range []string{metaTable, valuesTable, expiryTable, claimsTable} {
			if _, err := tx.CreateBucket([]byte(table)); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(metaTable)).Put([]byte(secretRow), seal(ring, keyring.Generate(), secretContext))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	parent, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// load gives l its secret and its index. It drops all claims: the file's lock
// shows that the process which made them is gone.
func load(tx *bolt.Tx, l *local, ring *keyring.Ring) error {
	meta := tx.Bucket([]byte(metaTable))
	if meta == nil {
		return fmt.Errorf("%w (it has no %s table)", errDamaged, metaTable)
	}
	s, resealed, err := openSecret(ring, meta.Get([]byte(secretRow)))
	if err != nil {
		return err
	}
	l.secret = s
	if err := loadIndex(tx, &l.index); err != nil {
		return err
	}
	if resealed != nil {
		if err := meta.Put([]byte(secretRow), resealed); err != nil {
			return err
		}
	}
	if err := tx.DeleteBucket([]byte(claimsTable)); err != nil {
		return fmt.Errorf("%w (%w)", errDamaged, err)
	}
	_, err = tx.CreateBucket([]byte(claimsTable))
	return err
}

func loadIndex(tx *bolt.Tx, x *index) error {
	values := tx.Bucket([]byte(valuesTable))
	expiry := tx.Bucket([]byte(expiryTable))
	if values == nil || expiry == nil {
		return fmt.Errorf("%w (a table is missing)", errDamaged)
	}
	return values.ForEach(func(row, value []byte) error {
		expires := expiry.Get(row)
		if len(row) < len(tag{}) || len(expires) != 8 || value == nil {
			return fmt.Errorf("%w (its tables disagree)", errDamaged)
		}
		at := slot{tag(row), string(row[len(tag{}):])}
		x.set(newEntry(at, len(value), int64(binary.BigEndian.Uint64(expires))))
		return nil
	})
}

// withHint adds to a directory's failure what an operator should do about it.
func withHint(dir string, err error) error {
	const startAgain = "move " + fileName + " away to start empty (checkpoints and lessons are made again)"
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case err == nil:
		return nil
	case is(bolterrors.ErrTimeout):
		return fmt.Errorf("store %s is locked by another process: stop that one, give each its own --store, or share a redis:// store", dir)
	case is(errWrongKeys):
		return fmt.Errorf("store %s was %w: add the key that it last ran with to TURNMEND_KEYS (it may be in %s), restore that file, or %s", dir, err, keyring.FileName, startAgain)
	case is(errNewer):
		return fmt.Errorf("store %s was %w: upgrade, or %s", dir, err, startAgain)
	case is(errDamaged):
		return fmt.Errorf("store %s is %w: restore it from a backup, or %s; keep %s", dir, err, startAgain, keyring.FileName)
	case is(fs.ErrPermission), is(syscall.EROFS):
		return fmt.Errorf("store %s is not writable (%w): let this user write to it, or choose another --store", dir, err)
	case is(syscall.ENOTDIR):
		return fmt.Errorf("store %s is not a directory (%w): choose another --store", dir, err)
	case is(bolterrors.ErrMaxSizeReached):
		return fmt.Errorf("store %s is full (%w): restart to let the file grow, or %s", dir, err, startAgain)
	case outOfSpace(err):
		return fmt.Errorf("store %s is full (%w): free some space on its disk, or choose another --store", dir, err)
	}
	return fmt.Errorf("store %s: %w", dir, err)
}
