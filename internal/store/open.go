package store

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/internal/keyring"
)

const (
	defaultMemoryBytes = 64 << 20
	defaultBytes       = 256 << 20
	// Redis copies a value before it sends the first byte. A much larger one
	// would look like an outage each time that it was read.
	maxRedisValueBytes = 8 << 20
)

// Options are a store's settings. The zero value suits memory and a directory.
type Options struct {
	// Keys encrypt the values: the first seals, all open. Without any, a
	// directory uses its key file, memory uses a throwaway key, and Redis
	// is an error.
	Keys [][]byte
	// MaxBytes caps the total size of the values; the soonest to expire go
	// first. Zero means 64 MiB in memory and 256 MiB in a directory. In Redis
	// it caps one value, at 8 MiB or less, and maxmemory caps the total.
	MaxBytes int64
	// OnError is told of every failure, with op "read", "write" or "claim",
	// from any goroutine. A call whose context ended is not a failure.
	OnError func(op string, err error)
}

// A parsedLocation is a directory, Redis or, with neither, memory.
type parsedLocation struct {
	dir   string
	redis *redisURL
}

// Open opens the store at a location: a directory, "memory:" or a Redis URL.
// A Redis server that is down is not an error: calls fail until it answers.
func Open(location string, o Options) (*Store, error) {
	p, err := parseLocation(location, o)
	if err != nil {
		return nil, err
	}
	s := &Store{keys: o.Keys, maxBytes: cmp.Or(o.MaxBytes, defaultBytes), onError: o.OnError}
	s.durable = p.redis != nil || p.dir != ""
	if s.onError == nil {
		s.onError = func(string, error) {}
	}
	if len(s.keys) == 0 {
		s.keys, err = p.ownKeys()
		if err != nil {
			return nil, err
		}
	}
	keys := s.keys
	if keys == nil {
		keys = [][]byte{keyring.Generate()}
	}
	s.ring, err = keyring.New(keys...)
	if err != nil {
		return nil, err
	}
	switch {
	case p.redis != nil:
		s.maxBytes = min(s.maxBytes, maxRedisValueBytes)
		s.backend, err = openRedis(p.redis, s.ring, keys[0], s.onError)
	case p.dir != "":
		s.backend, err = openDirectory(p.dir, s.ring, s.maxBytes)
	default:
		s.maxBytes = cmp.Or(o.MaxBytes, defaultMemoryBytes)
		s.backend = openMemory(s.maxBytes)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Check finds the mistakes that need no write, lock or connection to find, so
// it can run beside a process that has the store open.
func Check(location string, o Options) error {
	p, err := parseLocation(location, o)
	if err != nil || p.dir == "" {
		return err
	}
	return checkDirectory(p.dir, len(o.Keys) > 0)
}

func (p parsedLocation) ownKeys() ([][]byte, error) {
	if p.dir == "" {
		return nil, nil
	}
	return directoryKeys(p.dir)
}

// notAPath matches a mistyped URL or a bare host:port, which should not
// quietly become a directory, nor be quoted: it may hold a password.
var notAPath = regexp.MustCompile(`(?i)://|^(rediss?|valkeys?|memory)(\+\w+)?:|^[^/]*:\d+(/\d+)?$`)

func parseLocation(location string, o Options) (parsedLocation, error) {
	if o.MaxBytes < 0 {
		return parsedLocation{}, errors.New("the store's size cap is negative")
	}
	if len(o.Keys) > 0 {
		if _, err := keyring.New(o.Keys...); err != nil {
			return parsedLocation{}, fmt.Errorf("TURNMEND_KEYS: %w", err)
		}
	}
	location = strings.TrimSpace(location)
	switch {
	case location == "":
		return parsedLocation{}, errors.New("no store is named: give a directory, memory: or a redis:// URL")
	case location == "memory:":
		return parsedLocation{}, nil
	case !notAPath.MatchString(location):
		return parsedLocation{dir: location}, nil
	}
	u, err := parseRedisURL(location)
	if err != nil {
		return parsedLocation{}, fmt.Errorf("store URL: %w", err)
	}
	if len(o.Keys) == 0 {
		return parsedLocation{}, errors.New("a Redis store needs TURNMEND_KEYS, the same on every replica: make a key with `openssl rand -base64 32`")
	}
	return parsedLocation{redis: u}, nil
}
