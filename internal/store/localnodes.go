package store

import (
	"cmp"
	"context"
	"sync"
	"syscall"
	"time"
)

// sweepsPerLifetime makes a sweep come every hour for a lifetime of 30 days.
const sweepsPerLifetime = 720

// localNodes is the nodeBackend of a store that one process owns. It is a local
// store of its own, so its nodes compete for room only with each other.
type localNodes struct {
	local    *local
	lifetime time.Duration
	block    int // a record takes a multiple of this many bytes
	// ceiling is the cap in force. A disk that refuses a write lowers it until the
	// next sweep. The writer's lock guards it.
	ceiling int64
	stop    context.CancelFunc
	sweeper sync.WaitGroup
}

func nodeSlot(id tag) slot { return slot{key: string(id[:])} }

func (l *local) openNodes(limit int64, lifetime time.Duration, onError func(string, error)) (nodeBackend, error) {
	n := &localNodes{local: newLocal(newMemory(), limit), lifetime: lifetime, block: 1, ceiling: limit}
	if d, onDisk := l.storage.(*disk); onDisk {
		files := &nodeFiles{storeDir: d.dir, lifetime: lifetime}
		n.local.storage = files
		n.block = fileBlock
		err := files.load(func(at slot, size int, expires int64) { n.local.index.set(n.newEntry(at, size, expires)) })
		if err != nil {
			return nil, err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	n.stop = stop
	n.sweeper.Go(func() { n.sweepUntil(ctx, onError) })
	return n, nil
}

func (n *localNodes) newEntry(at slot, size int, expires int64) *entry {
	blocks := (size + n.block - 1) / n.block
	return newEntry(at, blocks*n.block, expires)
}

// sweepUntil erases expired nodes until ctx ends, so that they leave an idle store too.
func (n *localNodes) sweepUntil(ctx context.Context, onError func(string, error)) {
	for ctx.Err() == nil {
		wait := n.lifetime / sweepsPerLifetime
		erased, err := n.sweep(ctx)
		if err != nil && ctx.Err() == nil {
			onError(opWrite, err)
		}
		if err == nil && erased >= sweepLimit {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (n *localNodes) sweep(ctx context.Context) (erased int, err error) {
	if err := n.local.lock(ctx); err != nil {
		return 0, err
	}
	defer n.local.unlock()
	n.ceiling = n.local.maxBytes
	victims := n.local.index.victims(n.local.maxBytes, nil)
	return len(victims), n.local.evict(victims)
}

// read returns a node's record, or nil.
func (n *localNodes) read(at slot) (record, error) {
	if !n.local.index.get(at).live() {
		return nil, nil
	}
	return n.local.storage.read(at)
}

func (n *localNodes) fetch(ctx context.Context, requests []nodeRequest, found *fetched) error {
	err := ctx.Err()
	now := time.Now()
	found.walk(requests, func(node *fetchedNode, values int) bool {
		if err == nil && node.lacks(values) {
			err = n.fetchOne(ctx, found, node, values > 0, now)
		}
		return err == nil
	})
	return err
}

// fetchOne takes a link from memory if it can, so that a turn does not read a file for each turn before it.
func (n *localNodes) fetchOne(ctx context.Context, found *fetched, node *fetchedNode, withValue bool, now time.Time) error {
	e := n.local.index.get(nodeSlot(node.id))
	if !e.liveAt(now) {
		found.set(node, nil, false)
		return nil
	}
	if link := e.link.Load(); link != nil && !withValue {
		found.set(node, *link, true)
	} else {
		stored, err := n.local.storage.read(e.slot)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		found.set(node, stored, false)
		e.link.Store(node.record.link())
	}
	if node.record.present() {
		_ = n.local.renewEntry(ctx, e, now, n.lifetime) // it counts in memory even if the disk refuses
	}
	return nil
}

func (n *localNodes) put(ctx context.Context, ids []tag, records []record) error {
	var size int64
	for i, r := range records {
		size += n.newEntry(nodeSlot(ids[i]), len(r), 0).size
	}
	if size > n.local.maxBytes {
		return errOverCap(size, n.local.maxBytes)
	}
	if err := n.local.lock(ctx); err != nil {
		return err
	}
	defer n.local.unlock()
	if err := n.leaveRoom(size); err != nil {
		return err
	}
	for i, r := range records {
		err := n.putOne(nodeSlot(ids[i]), r)
		if diskIsFull(err) && n.lowerCeiling(size) {
			err = n.putOne(nodeSlot(ids[i]), r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveRoom evicts nodes so that a write of size bytes leaves room for
// checkpoints on the disk. If that cannot be, it fails and evicts nothing.
func (n *localNodes) leaveRoom(size int64) error {
	files, onDisk := n.local.storage.(*nodeFiles)
	if !onDisk {
		return nil
	}
	spare := files.spare()
	if size <= spare && size <= n.ceiling {
		return nil
	}
	room := n.local.index.size + spare - size
	if room < 0 || size > n.ceiling {
		return withHint(files.storeDir, syscall.ENOSPC)
	}
	return n.local.evict(n.local.index.victims(room, nil))
}

// lowerCeiling is for a disk that is full although it shows free space, as one
// with a quota or with no inodes left does. It reports whether a write of size
// bytes fits under the new ceiling.
func (n *localNodes) lowerCeiling(size int64) bool {
	ceiling := max(n.local.index.size-minReserve, n.local.index.size/2)
	if size > ceiling {
		return false
	}
	n.ceiling = ceiling
	return true
}

func (n *localNodes) putOne(at slot, r record) error {
	old, err := n.read(at)
	if err != nil {
		return err
	}
	r = r.over(old)
	e := n.newEntry(at, len(r), time.Now().Add(n.lifetime).UnixMilli())
	// Room is made first, so that a disk which the nodes have filled can take the next.
	if err := n.local.evict(n.local.index.victims(n.ceiling-e.size, n.local.index.get(at))); err != nil {
		return err
	}
	if err := n.local.storage.commit(change{valuesTable, at, r}); err != nil {
		return err
	}
	n.local.index.set(e)
	return nil
}

func (n *localNodes) erase(ctx context.Context, ids []tag) error {
	if err := n.local.lock(ctx); err != nil {
		return err
	}
	defer n.local.unlock()
	for _, id := range ids {
		at := nodeSlot(id)
		r, err := n.read(at)
		if err != nil {
			return err
		}
		e := n.local.index.get(at)
		if e == nil || r.ambiguous() {
			continue
		}
		if err := n.local.evict([]*entry{e}); err != nil {
			return err
		}
	}
	if files, onDisk := n.local.storage.(*nodeFiles); onDisk {
		return files.sync()
	}
	return nil
}

func (n *localNodes) close() error {
	n.stop()
	n.sweeper.Wait()
	return n.local.close()
}
