package dataset

import (
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"sort"
	"sync"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// A shard is the records of one output.
type shard struct {
	name   string
	id     string // tells its results in the store from those of any other
	at     int64  // the bytes of the run's input before it
	from   stamp  // what an earlier run did of it
	header []byte // of its input
	origin *origin

	extent // guarded by the queue
}

// base returns the offset of its first record, had this run been given all of them.
func (s *shard) base() int64 { return s.at - s.from.Bytes }

// An extent is what is known of a shard only once it has been read.
type extent struct {
	ended, broken bool
	bytes         int64  // that this run is given
	cut           bool   // short, since its command needed no more
	runs          bool   // there will be a result
	input         string // for the stamp
}

// A queue takes shards from the goroutine that reads to the one that writes.
type queue struct {
	mu     sync.Mutex
	shards []*shard
}

func (q *queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
}

func (q *queue) add(s *shard) { q.update(func() { q.shards = append(q.shards, s) }) }

func (q *queue) drop() { q.update(func() { q.shards[0], q.shards = nil, q.shards[1:] }) }

// first returns a copy of the oldest shard, if there is one.
func (q *queue) first() (s shard, ok bool) {
	q.update(func() {
		if ok = len(q.shards) > 0; ok {
			s = *q.shards[0]
		}
	})
	return s, ok
}

// around returns a copy of the shard that has the record at offset, if there is one.
func (q *queue) around(offset int64) (s shard, ok bool) {
	q.update(func() {
		n := sort.Search(len(q.shards), func(i int) bool { return q.shards[i].at > offset })
		if ok = n > 0; ok {
			s = *q.shards[n-1]
		}
	})
	return s, ok
}

// A draft is the output of a shard, under its partial name.
type draft struct {
	*sink.Output
	name, id string
	origin   *origin
	stamp    stamp // as of the last result, but for the marks
	saved    int64 // the Bytes of the stamp that the file has
	ran      bool
}

func openDraft(s shard, o sink.Options) (*draft, error) {
	if err := os.MkdirAll(filepath.Dir(s.name), 0o777); err != nil {
		return nil, failure.Cannot("write", failure.Name(s.name), err)
	}
	o.Output = partial(s.name)
	out, err := sink.Open(o, nil)
	if err != nil {
		return nil, err
	}
	if s.from.Bytes == 0 {
		unstamp(o.Output)
	}
	if old, err := os.Stat(s.name); err == nil {
		_ = os.Chmod(o.Output, old.Mode().Perm()|0o600) // some file systems have no permissions, and a stamp needs the owner's
	}
	earlier := func() (io.ReadCloser, error) { return compression.OpenFront(o.Output, s.from.Output.Bytes) }
	if err := out.Continue(checkpoint.State{Output: s.from.Output, Plain: s.from.Plain}, earlier); err != nil {
		out.Abandon()
		return nil, err
	}
	return &draft{Output: out, name: s.name, id: s.id, origin: s.origin, stamp: s.from, saved: s.from.Bytes}, nil
}

// deliver writes a result, and accounts for it once it is whole.
func (f *draft) deliver(d sink.Delivery) error {
	if err := f.Deliver(d); err != nil || !d.Last {
		return err
	}
	if d.Failure != nil {
		f.stamp.Failures += d.Size.Records
	} else if f.stamp.Bytes == 0 || d.Status < f.stamp.Status {
		f.stamp.Status = d.Status
	}
	if d.Failure == nil {
		f.stamp.Last = d.Status
	}
	f.stamp.Bytes, f.ran = f.stamp.Bytes+d.Size.Bytes, true
	return nil
}

// save lets a later run go on from here.
func (f *draft) save() (err error) {
	if f.stamp.Output, err = f.Results.Mark(); err == nil {
		err = f.Results.Sync()
	}
	if err != nil {
		return err
	}
	f.stamp.Plain, f.stamp.Source, f.saved = f.Written(), *f.origin.input.Load(), f.stamp.Bytes
	return f.explain(f.stamp.put(partial(f.name)))
}

// show closes the output, and copies it to w, without compression.
func (f *draft) show(w io.Writer) error {
	if err := cmp.Or(f.Results.End(), f.Close(nil)); err != nil || w == nil {
		return err
	}
	text, err := compression.OpenFront(partial(f.name), math.MaxInt64)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, text)
	return cmp.Or(err, text.Close())
}

// commit gives the output its name.
func (f *draft) commit(durable bool) error {
	err := f.Results.End()
	if err == nil {
		f.stamp.Output, err = f.Results.Mark()
	}
	if err == nil && durable {
		err = f.Results.Sync()
	}
	if err = cmp.Or(err, f.Close(nil)); err != nil {
		return err
	}
	info, err := os.Stat(partial(f.name))
	if err == nil {
		f.stamp.Modified = timeOf(info)
		err = f.stamp.put(partial(f.name))
	}
	if err == nil {
		err = rename(partial(f.name), f.name)
	}
	return f.explain(err)
}

func (f *draft) discard() {
	removePartial(f.name)
	f.Abandon()
}

func (f *draft) explain(err error) error {
	if err == nil {
		return nil
	}
	return failure.Cannot("write", failure.Name(f.name), err)
}
