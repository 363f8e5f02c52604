// Package cached spares a command the records whose results are in a cache. A
// [Lookup] stands behind the input and finds them, and a [Sink] stands before the
// output and stores the others.
package cached

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/cache"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Cache is one run's use of a folder of results. What it stores for a record is
// the status that the command succeeded with, in one byte, and then its output.
type Cache struct {
	name    string
	store   *cache.Store
	pool    *buffer.Pool
	largest int // the size of a result that is stored

	// From Describe:
	command Command
	keyer   *keyer
	header  []byte // of a persistent command's output, as an earlier run stored it

	// needsHeader says that there may be a header, and that no result of this run has shown it either.
	needsHeader atomic.Bool
	asked       bool // a record that was found runs all the same, to show it

	mu       sync.Mutex
	byKey    map[cache.Key]*pending
	byOffset map[int64]*pending
}

// copies is how many times a result may be in memory on its way to the disk, garbage included.
const copies = 8

// pending is a record that is on its way to the command, and perhaps has repeats.
type pending struct {
	key    cache.Key
	number int64
	stored []byte // once it has succeeded
}

// Open opens the cache in dir, and creates it if need be.
func Open(dir string, pool *buffer.Pool) (*Cache, error) {
	c := &Cache{name: "the cache " + failure.Name(dir), pool: pool, byKey: map[cache.Key]*pending{}, byOffset: map[int64]*pending{}}
	c.largest = int(min(cache.MaxResult, pool.Budget()/copies))
	var err error
	if c.store, err = cache.Open(dir); err != nil {
		return nil, failure.Cannot("open", c.name, err)
	}
	return c, nil
}

// Describe must come before any record. It reads the files that the command names.
func (c *Cache) Describe(command Command) {
	c.command, c.keyer = command, newKeyer(command)
	c.adopt(command.Header)
}

// Under gives the header of the records that follow. Before one that differs, all
// earlier records must have been delivered.
func (c *Cache) Under(header []byte) {
	if !bytes.Equal(header, c.command.Header) {
		c.adopt(header)
	}
}

func (c *Cache) adopt(header []byte) {
	c.command.Header = header
	c.keyer.under(header)
	c.header = c.store.Read(c.store.Find([]cache.Key{c.keyer.base}))[0]
	c.asked = false
	c.needsHeader.Store(c.header == nil && c.command.MayPrintHeader)
}

// A Sink stores each successful result, and passes all on.
type Sink struct {
	sink.Sink
	cache *Cache
}

// Before returns a Sink in front of next. Closing it closes c.
func (c *Cache) Before(next sink.Sink) Sink { return Sink{next, c} }

// Finished implements sink.Keeper.
func (s Sink) Finished(d sink.Delivery) error {
	if err := s.cache.keep(d); err != nil {
		return failure.Cannot("write", s.cache.name, err)
	}
	if next, keeps := s.Sink.(sink.Keeper); keeps {
		return next.Finished(d)
	}
	return nil
}

// Close implements sink.Sink.
func (s Sink) Close(why error) error {
	closeStore := s.cache.store.Close
	if errors.Is(why, failure.ErrUntrusted) {
		closeStore = s.cache.store.Revoke
	}
	err := closeStore() // first, since the output may be stuck
	if err != nil {
		err = failure.Cannot("write", s.cache.name, err)
	}
	return cmp.Or(s.Sink.Close(why), err)
}

func (c *Cache) keep(d sink.Delivery) error {
	input, err := join(d.Input.Spans)
	if err != nil {
		return err
	}
	results, err := c.results(d)
	if len(results) > 0 && c.needsHeader.Swap(false) {
		err = c.store.Put(c.keyer.base, d.Header)
	}
	offset := d.Offset
	for rec := range c.command.Format.All(input) {
		var stored []byte
		if len(results) > 0 {
			stored, results = append([]byte{byte(d.Status)}, results[0]...), results[1:]
		}
		err = cmp.Or(err, c.settle(offset, rec, stored))
		offset += int64(len(rec))
	}
	return err
}

// results returns those of the first records of d, as far as they are fit to be stored.
func (c *Cache) results(d sink.Delivery) ([][]byte, error) {
	size := 0
	for _, s := range d.Output {
		size += s.Len()
	}
	if d.Failure != nil || c.command.Arguments != nil && size >= c.largest {
		return nil, nil
	}
	output, err := join(d.Output)
	if err != nil || c.command.Arguments != nil {
		return [][]byte{output}, err
	}
	return slices.Collect(c.command.ReplyFormat.All(output)), nil
}

// settle takes what there is to store for the record at offset, which has run.
func (c *Cache) settle(offset int64, rec, stored []byte) (err error) {
	c.mu.Lock()
	p := c.byOffset[offset]
	c.mu.Unlock()
	switch delimiter := c.command.Format.Delimiter(); {
	case stored == nil, len(stored) > c.largest:
	case c.command.Arguments != nil && c.keyer.of(rec, p.number) != p.key: // a file changed meanwhile
		stored = nil
	case c.command.Arguments == nil && bytes.HasSuffix(rec, delimiter) && !bytes.HasSuffix(stored[1:], delimiter): // it would run into the next
		stored = nil
	default:
		err = c.store.Put(p.key, stored)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p.stored = stored
	delete(c.byOffset, offset)
	delete(c.byKey, p.key)
	return err
}

func join(spans []span.Span) ([]byte, error) {
	var all bytes.Buffer
	for _, s := range spans {
		if _, err := s.WriteTo(&all); err != nil {
			return nil, err
		}
	}
	return all.Bytes(), nil
}
