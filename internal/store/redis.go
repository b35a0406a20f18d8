package store

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnmend/turnmend/internal/keyring"
)

// keysPerScript bounds the work of one script. Redis serves nobody else while
// one runs, and their calls would time out and trip the breaker. A longer list
// of keys takes several scripts.
const keysPerScript = 1000

// Each script is atomic. None returns nil.
const (
	// Keys are read in batches, newest first: a call from Lua costs more
	// than a lookup.
	lastScript = `
for top = #KEYS, 1, -64 do
	local bottom = math.max(top - 63, 1)
	if redis.call('EXISTS', unpack(KEYS, bottom, top)) > 0 then
		for i = top, bottom, -1 do
			local value = redis.call('GET', KEYS[i])
			if value then return {tostring(i - 1), value} end
		end
	end
end
return {}`
	writeScript = `
local kept = redis.call('GET', KEYS[1])
if kept and kept ~= '' and (ARGV[3] == '' or kept:sub(1, #ARGV[3]) ~= ARGV[3]) then return kept end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return ''`
	discardScript = `
if redis.call('GETRANGE', KEYS[1], 0, #ARGV[1] - 1) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])`
	// PTTL does not count as a use for LRU eviction, so a byte is read first.
	touchScript = `
redis.call('GETRANGE', KEYS[1], 0, 0)
if redis.call('PTTL', KEYS[1]) >= tonumber(ARGV[1]) then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])`
	refuseIfClaimed = `
for _, owner in ipairs(redis.call('MGET', unpack(KEYS))) do
	if owner and owner ~= ARGV[1] then return 0 end
end`
	unclaimedScript = refuseIfClaimed + `
return 1`
	claimScript = refuseIfClaimed + `
redis.call('SET', KEYS[#KEYS], ARGV[1], 'PX', ARGV[2])
return 1`
	renewScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
	releaseScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])`
	// The secret is set to ARGV[1] if it is missing or is ARGV[2].
	secretScript = `
local stored = redis.call('GET', KEYS[1])
if stored and stored ~= ARGV[2] then return stored end
redis.call('SET', KEYS[1], ARGV[1])
return ARGV[1]`
)

// The two namespaces within a group.
const (
	valueSpace = "v"
	claimSpace = "c"
)

// remote is the backend of a store that replicas share through Redis.
type remote struct {
	breaker
	ring   *keyring.Ring
	secret atomic.Pointer[secret]
}

func openRedis(u *redisURL, ring *keyring.Ring, firstKey []byte, onError func(string, error)) (*remote, error) {
	// Replicas with the same key propose the same secret, so one that starts
	// just after a flush agrees with the others before they have noticed.
	proposal, err := hkdf.Key(sha256.New, firstKey, nil, secretContext+u.prefix, keyring.KeySize)
	if err != nil {
		return nil, err
	}
	r := &remote{ring: ring}
	r.secret.Store(&secret{key: proposal})
	r.url = u
	r.probe = r.syncSecret
	r.onError = onError
	return r, r.start()
}

// syncSecret is the breaker's probe. It puts our secret back if Redis has lost it,
// adopts the one that is there if not, and moves it to the newest key.
func (r *remote) syncSecret(ctx context.Context, client redis.UniversalClient) error {
	if cluster, ok := client.(*redis.ClusterClient); ok {
		// Ping every shard. Otherwise the probe could pass while one is down, and
		// callers would wait for that one again.
		ping := func(ctx context.Context, master *redis.Client) error { return master.Ping(ctx).Err() }
		if err := cluster.ForEachMaster(ctx, ping); err != nil {
			return err
		}
	}
	key := []string{r.url.secretKey()}
	if !r.url.cluster {
		// An unused key in another slot, which any node of a cluster refuses.
		key = append(key, r.url.prefix+":other")
	}
	stored, err := client.Eval(ctx, secretScript, key, seal(r.ring, r.secret.Load().key, secretContext), "").Text()
	if err != nil {
		return err
	}
	agreed, resealed, err := openSecret(r.ring, []byte(stored))
	if err != nil {
		return err
	}
	r.secret.Store(agreed)
	if resealed != nil {
		return client.Eval(ctx, secretScript, key, resealed, stored).Err()
	}
	return nil
}

// tag fails while the circuit is open: the secret may not be agreed yet.
func (r *remote) tag(group string) (tag, error) {
	if err := r.state.Load().err; err != nil {
		return tag{}, err
	}
	return r.secret.Load().tag(group), nil
}

// names returns the Redis keys for keys, and their cost in bytes. The braces
// keep a group in one slot of a cluster.
func (r *remote) names(group tag, space string, keys ...string) (names []string, size int) {
	prefix := r.url.prefix + ":{" + hex.EncodeToString(group[:]) + "}:" + space + ":"
	names = make([]string, len(keys))
	for i, key := range keys {
		names[i] = prefix + key
		size += len(names[i])
	}
	return names, size
}

// evalBool runs a script that answers 0 or 1.
func (r *remote) evalBool(ctx context.Context, script string, group tag, space string, keys []string, args ...any) (bool, error) {
	names, size := r.names(group, space, keys...)
	reply, err := r.eval(ctx, size, script, names, args...)
	if err != nil {
		return false, err
	}
	return reply.Bool()
}

// last asks about the newest keys first, where a checkpoint usually is.
func (r *remote) last(ctx context.Context, group tag, keys []string) (int, []byte, error) {
	for end := len(keys); end > 0; end -= keysPerScript {
		start := max(0, end-keysPerScript)
		i, value, err := r.lastInBatch(ctx, group, keys[start:end])
		if err != nil {
			return -1, nil, err
		}
		if i >= 0 {
			return start + i, value, nil
		}
	}
	return -1, nil, nil
}

func (r *remote) lastInBatch(ctx context.Context, group tag, keys []string) (int, []byte, error) {
	names, size := r.names(group, valueSpace, keys...)
	reply, err := r.eval(ctx, size, lastScript, names)
	if err != nil {
		return -1, nil, err
	}
	found, err := reply.StringSlice()
	if err != nil || len(found) != 2 {
		return -1, nil, err
	}
	i, err := strconv.Atoi(found[0])
	if err != nil || i < 0 || i >= len(keys) {
		return -1, nil, errors.New("the store answered with a key that was not asked for")
	}
	return i, []byte(found[1]), nil
}

func (r *remote) write(ctx context.Context, at slot, value []byte, ttl time.Duration, over []byte) ([]byte, error) {
	names, size := r.names(at.group, valueSpace, at.key)
	reply, err := r.eval(ctx, size+len(value), writeScript, names, value, ttl.Milliseconds(), over)
	if err != nil {
		return nil, err
	}
	kept, err := reply.Text()
	if kept == "" {
		return nil, err
	}
	return []byte(kept), nil
}

func (r *remote) discard(ctx context.Context, at slot, prefix []byte) error {
	_, err := r.evalBool(ctx, discardScript, at.group, valueSpace, []string{at.key}, prefix)
	return err
}

func (r *remote) touch(ctx context.Context, at slot, ttl time.Duration) error {
	_, err := r.evalBool(ctx, touchScript, at.group, valueSpace, []string{at.key}, ttl.Milliseconds())
	return err
}

// claim checks the older keys in batches, then checks the newest and takes the
// last in one script. A rival may claim an older key in between. The outcome is
// as if it had come just afterwards, when its shorter list would have won too.
func (r *remote) claim(ctx context.Context, at slot, keys []string, owner string, lease time.Duration) (bool, error) {
	newest := max(0, len(keys)-keysPerScript)
	for batch := range slices.Chunk(keys[:newest], keysPerScript) {
		free, err := r.evalBool(ctx, unclaimedScript, at.group, claimSpace, batch, owner)
		if err != nil || !free {
			return false, err
		}
	}
	return r.evalBool(ctx, claimScript, at.group, claimSpace, keys[newest:], owner, lease.Milliseconds())
}

func (r *remote) renew(ctx context.Context, at slot, owner string, lease time.Duration) (bool, error) {
	return r.evalBool(ctx, renewScript, at.group, claimSpace, []string{at.key}, owner, lease.Milliseconds())
}

func (r *remote) release(ctx context.Context, at slot, owner string) error {
	_, err := r.evalBool(ctx, releaseScript, at.group, claimSpace, []string{at.key}, owner)
	return err
}
