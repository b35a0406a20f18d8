package store

import (
	"cmp"
	"context"
	"sync"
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
	stop     context.CancelFunc
	sweeper  sync.WaitGroup
}

func nodeSlot(id tag) slot { return slot{key: string(id[:])} }

func (l *local) openNodes(limit int64, lifetime time.Duration, onError func(string, error)) (nodeBackend, error) {
	n := &localNodes{local: newLocal(newMemory(), limit), lifetime: lifetime, block: 1}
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

func (n *localNodes) fetch(ctx context.Context, requests []nodeRequest, found fetched) error {
	var err error
	walk(requests, func(request nodeRequest) record {
		if node, known := found[request.id]; known || err != nil {
			return node.record
		}
		at := nodeSlot(request.id)
		r, failure := n.read(at)
		err = cmp.Or(failure, ctx.Err())
		if r.present() {
			_ = n.local.touch(ctx, at, n.lifetime) // it counts in memory even if the disk refuses
		}
		found[request.id] = fetchedNode{record: r}
		return r
	})
	return err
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
	for i, r := range records {
		if err := n.putOne(nodeSlot(ids[i]), r); err != nil {
			return err
		}
	}
	return nil
}

func (n *localNodes) putOne(at slot, r record) error {
	old, err := n.read(at)
	if err != nil {
		return err
	}
	r = r.over(old)
	e := n.newEntry(at, len(r), time.Now().Add(n.lifetime).UnixMilli())
	// Room is made first, so that a disk which the nodes have filled can take the next.
	if err := n.local.evict(n.local.index.victims(n.local.maxBytes-e.size, n.local.index.get(at))); err != nil {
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
