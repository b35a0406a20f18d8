package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/store"
)

// A runStore is the directory of one run's store. A store's directory takes
// one process, so runs share numbered ones within it, and its keys.
type runStore struct {
	dir  string
	lock *os.File
}

// shareDirectory changes the settings from a store's directory to a free one within it.
func shareDirectory(settings *config.Config, options *store.Options) (_ *runStore, err error) {
	dir := string(settings.Store)
	options.Keys, err = lastingKeys(dir, *options)
	if err != nil {
		return nil, err
	}
	workingDir, _ := os.Getwd() // without it, any store will do
	s, err := takeRunStore(dir, workingDir)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", dir, err)
	}
	settings.Store = config.Location(s.dir)
	return s, nil
}

// lastingKeys returns the keys that serve would use with a directory.
func lastingKeys(dir string, options store.Options) ([][]byte, error) {
	if len(options.Keys) > 0 {
		return options.Keys, nil
	}
	if err := store.Check(dir, options); err != nil {
		return nil, err
	}
	keys, err := keyring.LoadOrCreate(dir)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", dir, err)
	}
	return keys, nil
}

// takeRunStore takes the store that the working directory's sessions are in,
// since agents resume a session where it began. While that one is in use, it
// takes the first that is free.
func takeRunStore(storeDir, workingDir string) (*runStore, error) {
	runs := filepath.Join(storeDir, "runs")
	sum := sha256.Sum256([]byte(workingDir))
	note := filepath.Join(runs, "last", hex.EncodeToString(sum[:16]))
	if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
		return nil, err
	}
	text, _ := os.ReadFile(note) // without it, any store will do
	if last, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		if s, err := lockRunStore(runs, last); s != nil || err != nil {
			return s, err
		}
	}
	for number := 1; ; number++ {
		s, err := lockRunStore(runs, number)
		if err != nil {
			return nil, err
		}
		if s != nil {
			_ = os.WriteFile(note, fmt.Appendln(nil, number), 0o600) // it is only a preference
			return s, nil
		}
	}
}

// lockRunStore returns nil if another run has the store.
func lockRunStore(runs string, number int) (*runStore, error) {
	dir := filepath.Join(runs, strconv.Itoa(number))
	lock, err := os.OpenFile(dir+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return &runStore{dir, lock}, nil
	}
	_ = lock.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
}

func (s *runStore) release() { _ = s.lock.Close() }
