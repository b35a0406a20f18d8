package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// nodesPerScript and bytesPerScript bound the work of one read, as
	// keysPerScript does. A longer chain takes several scripts.
	nodesPerScript = 10_000
	bytesPerScript = 16 << 20
	// readAllowance is the size that a read's timeout allows for: following the
	// links takes time before the first byte comes back.
	readAllowance = 1 << 20
	// redisNodeOverhead is about what Redis takes for a node's key and its rows in the index.
	redisNodeOverhead = 384
)

// A node is a Redis key of its own, which expires. The index is a sorted set of
// the nodes by last use, and a hash of their sizes with a total. It does not
// expire, so the volatile eviction policies leave it alone.
//
// The scripts' own arguments start at ARGV[4]. Offsets are those of a record.
const (
	nodesPreamble = `
local used, sizes = KEYS[1], KEYS[2]
local prefix, now, lifetime = ARGV[1], ARGV[2], ARGV[3]
local header = 33
local function hasHeader(record) return #record >= header and (record:byte(1) == 1 or record:byte(1) == 2) end
local function forget(id)
	local size = tonumber(redis.call('HGET', sizes, id)) or 0
	redis.call('DEL', prefix .. id)
	redis.call('ZREM', used, id)
	redis.call('HDEL', sizes, id)
	if size > 0 then redis.call('HINCRBY', sizes, 'total', -size) end
	return size
end`

	// This is walk in Lua. It returns ids and records in turn. Renewing may fail,
	// since a full server can still be read.
	fetchScript = nodesPreamble + `
local stepsLeft, bytesLeft = tonumber(ARGV[4]), tonumber(ARGV[5])
local noParent = string.rep(string.char(0), 16)
local reply, asked, parents, renewed = {}, {}, {}, {}
local function renew()
	if #renewed > 0 then redis.pcall('ZADD', used, 'XX', unpack(renewed)) end
	renewed = {}
end
local function visit(id, values)
	local record = redis.call('GETRANGE', prefix .. id, '0', values > 0 and '-1' or '33')
	local present = #record > header and hasHeader(record)
	reply[#reply + 1] = (present and values == 0) and 'l' .. id or 'v' .. id
	reply[#reply + 1] = record
	bytesLeft = bytesLeft - #record
	if not present then return noParent end
	redis.pcall('PEXPIRE', prefix .. id, lifetime)
	renewed[#renewed + 1] = now
	renewed[#renewed + 1] = id
	if #renewed >= 1000 then renew() end
	return record:sub(18, header)
end
for i = 6, #ARGV, 2 do
	local id, values = ARGV[i], tonumber(ARGV[i + 1])
	while id ~= noParent and (asked[id] or -1) < values and stepsLeft > 0 and bytesLeft > 0 do
		if (asked[id] or 0) == 0 then parents[id] = visit(id, values) end
		asked[id] = values
		stepsLeft = stepsLeft - 1
		id, values = parents[id], math.max(values - 1, 0)
	end
end
renew()
return reply`

	// Nodes leave a tenth of maxmemory free, and make room only among themselves,
	// so that Redis never evicts a checkpoint for them.
	putScript = nodesPreamble + `
local room, overhead, incoming = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
if redis.call('EXISTS', used) == 0 then redis.call('DEL', sizes) end
local function total() return tonumber(redis.call('HGET', sizes, 'total')) or 0 end
local info = redis.pcall('INFO', 'memory')
if type(info) == 'string' then
	local most = tonumber(info:match('\nmaxmemory:(%d+)')) or 0
	local taken = tonumber(info:match('\nused_memory:(%d+)')) or 0
	if most > 0 then room = math.min(room, total() + 0.9 * most - taken) end
end
if incoming > room then return redis.error_reply('OOM no room is left for kept responses') end

for i = 7, #ARGV, 2 do
	local id, record = ARGV[i], ARGV[i + 1]
	local old = redis.call('GETRANGE', prefix .. id, 0, header - 1)
	if hasHeader(old) and old:sub(2, 17) ~= record:sub(2, 17) then
		record = string.char(1) .. string.rep(string.char(0), header - 1)
	end
	redis.call('SET', prefix .. id, record, 'PX', lifetime)
	local size = #record + overhead
	redis.call('HINCRBY', sizes, 'total', size - (tonumber(redis.call('HGET', sizes, id)) or 0))
	redis.call('HSET', sizes, id, size)
	redis.call('ZADD', used, now, id)
end

-- After a cap is lowered, each write frees its own size and a thousand nodes at least.
local excess, freed, count = total() - room, 0, 0
while freed < incoming or count < 1000 do
	local oldest = redis.call('ZRANGE', used, 0, 0, 'WITHSCORES')
	if #oldest == 0 or freed >= excess and tonumber(oldest[2]) > now - 1000 * lifetime then break end
	freed = freed + forget(oldest[1])
	count = count + 1
end
return 1`

	eraseScript = nodesPreamble + `
for i = 4, #ARGV do
	if #redis.call('GETRANGE', prefix .. ARGV[i], 0, header) ~= header then forget(ARGV[i]) end
end
return 1`
)

// redisNodes is the nodeBackend that replicas share. All its keys are in one
// slot of a cluster, so that a script can follow links and keep the cap.
type redisNodes struct {
	remote   *remote
	limit    int64
	lifetime time.Duration
}

func (r *remote) openNodes(limit int64, lifetime time.Duration, _ func(string, error)) (nodeBackend, error) {
	return &redisNodes{remote: r, limit: limit, lifetime: lifetime}, nil
}

func (n *redisNodes) eval(ctx context.Context, size int, script string, args []any) (*redis.Cmd, error) {
	prefix := n.remote.url.prefix + ":{responses}:"
	common := []any{prefix + "n:", time.Now().UnixMicro(), n.lifetime.Milliseconds()}
	return n.remote.eval(ctx, size, script, []string{prefix + "used", prefix + "sizes"}, append(common, args...)...)
}

func (n *redisNodes) fetch(ctx context.Context, requests []nodeRequest, found *fetched) error {
	args := []any{nodesPerScript, bytesPerScript}
	for _, request := range requests[:min(len(requests), nodesPerScript)] {
		args = append(args, request.id[:], request.values)
	}
	reply, err := n.eval(ctx, readAllowance, fetchScript, args)
	if err != nil {
		return err
	}
	rows, err := reply.StringSlice()
	if err != nil {
		return err
	}
	if len(rows) == 0 || len(rows)%2 != 0 {
		return errStrangeReply
	}
	for at := 0; at < len(rows); at += 2 {
		// A name is "l" for a link or "v" for a value, and then the id.
		name := rows[at]
		if len(name) != 1+len(tag{}) {
			return errStrangeReply
		}
		if node := found.node(tag([]byte(name[1:]))); node.lacks(1) {
			found.set(node, record(rows[at+1]), name[0] == 'l')
		}
	}
	return nil
}

var errStrangeReply = errors.New("the store's answer is not a list of nodes")

func (n *redisNodes) put(ctx context.Context, ids []tag, records []record) error {
	var size int64
	var pairs []any
	for at, r := range records {
		if len(r) > maxRedisValueBytes {
			return errOverCap(int64(len(r)), maxRedisValueBytes)
		}
		size += int64(len(r) + redisNodeOverhead)
		pairs = append(pairs, ids[at][:], []byte(r))
	}
	if size > n.limit {
		return errOverCap(size, n.limit)
	}
	_, err := n.eval(ctx, int(size), putScript, append([]any{n.limit, redisNodeOverhead, size}, pairs...))
	return err
}

func (n *redisNodes) erase(ctx context.Context, ids []tag) error {
	args := make([]any, len(ids))
	for at := range ids {
		args[at] = ids[at][:]
	}
	_, err := n.eval(ctx, len(ids)*redisNodeOverhead, eraseScript, args)
	return err
}

func (*redisNodes) close() error { return nil }
