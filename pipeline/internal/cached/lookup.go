package cached

import (
	"cmp"
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/cache"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// How many records are looked up at once. The key of a job may take reading files,
// which should not hold up those before it for long.
const (
	mostRecords = 256
	mostJobs    = 8
)

// A Run is what a Lookup passes the input on to.
type Run interface {
	resume.Run
	// Cached is Known for a result from the cache.
	Cached(d sink.Delivery) error
	// Repeat is Offer for a record that is like an earlier one. When all before it
	// have been delivered, recall gives its result, or says that it must run after all.
	Repeat(rec span.Span, recall func() (result span.Span, status int, ok bool)) error
}

// A Lookup is a resume.Run that offers only the records that the cache cannot answer.
type Lookup struct {
	Run
	cache          *Cache
	offset, number int64 // the bytes and records so far
}

// Behind returns a Lookup that passes the input on to run.
func (c *Cache) Behind(run Run) *Lookup { return &Lookup{Run: run, cache: c} }

// Resume implements resume.Run.
func (l *Lookup) Resume(past resume.Past) {
	l.offset, l.number = past.Bytes, past.Records
	l.Run.Resume(past)
}

// Known implements resume.Run.
func (l *Lookup) Known(d sink.Delivery) error {
	l.offset, l.number = l.offset+d.Input.Bytes, l.number+d.Input.Records
	return l.Run.Known(d)
}

// An answer is what the cache has for one record: a result, or the promise of one, or neither.
type answer struct {
	offset  int64
	stored  []byte
	repeats *pending
}

// status is that of the result, or -1 if there is none.
func (a answer) status() int {
	if len(a.stored) == 0 {
		return -1
	}
	return int(a.stored[0])
}

// Offer implements source.Consumer.
func (l *Lookup) Offer(s span.Span, unread int64) error {
	format := l.cache.command.Format
	err := s.Load(l.cache.pool, format)
	for err == nil && s.Len() > 0 {
		answers := l.lookUp(s.Bytes())
		for n := 0; err == nil && len(answers) > 0; answers = answers[n:] {
			n = alike(answers)
			var front span.Span
			front, s = s.Split(format.Prefix(s.Bytes(), n, math.MaxInt))
			left := unread
			if unread >= 0 {
				left += int64(s.Len())
			}
			err = l.pass(front, answers[:n], left)
		}
	}
	s.Release()
	return err
}

// lookUp answers the first records of text. Those that must run become pending.
func (l *Lookup) lookUp(text []byte) []answer {
	c := l.cache
	keys, sizes := make([]cache.Key, 0, mostRecords), make([]int, 0, mostRecords)
	for rec := range c.command.Format.All(text) {
		keys, sizes = append(keys, c.keyer.of(rec, l.number+int64(len(keys))+1)), append(sizes, len(rec))
		if len(keys) == mostRecords || len(keys) == mostJobs && c.command.Arguments != nil {
			break
		}
	}
	// A result is stored before it stops being pending, so in this order none is missed.
	answers := make([]answer, len(keys))
	c.mu.Lock()
	for i, key := range keys {
		answers[i].repeats = c.byKey[key]
	}
	c.mu.Unlock()
	found := c.store.Get(keys)

	c.mu.Lock()
	defer c.mu.Unlock()
	for i, stored := range found {
		a := &answers[i]
		l.number, a.offset = l.number+1, l.offset
		if len(stored) > 0 {
			a.stored, a.repeats = stored, nil
		} else if a.repeats = cmp.Or(a.repeats, c.byKey[keys[i]]); a.repeats == nil {
			p := &pending{key: keys[i], number: l.number}
			c.byKey[p.key], c.byOffset[l.offset] = p, p
		}
		l.offset += int64(sizes[i])
	}
	return answers[:len(found)]
}

// alike returns how many of the first answers can be passed on together.
func alike(answers []answer) int {
	first, n := answers[0], 1
	for n < len(answers) && cmp.Or(first.repeats, answers[n].repeats) == nil && answers[n].status() == first.status() {
		n++
	}
	return n
}

// pass passes on records whose answers are alike.
func (l *Lookup) pass(records span.Span, answers []answer, unread int64) error {
	c, first := l.cache, answers[0]
	switch {
	case first.repeats != nil:
		return l.Repeat(records, func() (span.Span, int, bool) { return c.recall(first) })
	case first.status() < 0:
		return l.Run.Offer(records, unread)
	}
	var output []byte
	for _, a := range answers {
		output = append(output, a.stored[1:]...)
	}
	d := sink.Delivery{Header: c.header, Output: []span.Span{{Piece: c.pool.Adopt(output)}}, Status: first.status()}
	d.Input.Push(records)
	return l.Cached(d)
}

// recall returns the result of a repeat. If there is none, the repeat is pending in its turn.
func (c *Cache) recall(a answer) (result span.Span, status int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.stored = a.repeats.stored; a.stored == nil {
		c.byOffset[a.offset] = a.repeats
		return result, 0, false
	}
	return span.Span{Piece: buffer.Static(a.stored[1:])}, a.status(), true
}
