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
	mostRecords = 16 << 10
	mostJobs    = 8
)

// A Run is what a Lookup passes the input on to.
type Run interface {
	resume.Run
	// Cached is Known for a result from the cache. The Number of d is that of its first record.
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
	key            cache.Key
	offset, number int64
	stored         []byte
	repeats        *pending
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
	c, format := l.cache, l.cache.command.Format
	err := s.Load(c.pool, format)
	var (
		answers []answer
		refs    []cache.Ref // of those answers that have not been read
	)
	for err == nil && s.Len() > 0 {
		if len(answers) == 0 {
			answers, refs = l.lookUp(s.Bytes())
		}
		if len(answers) == len(refs) {
			refs = refs[c.read(answers, refs):]
		}
		n := 1 // each job's result may start with a header
		if c.command.Arguments == nil {
			n = alike(answers[:len(answers)-len(refs)])
		}
		var front span.Span
		front, s = s.Split(format.Prefix(s.Bytes(), n, math.MaxInt))
		left := unread
		if unread >= 0 {
			left += int64(s.Len())
		}
		err, answers = l.pass(front, answers[:n], left), answers[n:]
	}
	s.Release()
	return err
}

// lookUp looks for the results of the first records of text.
func (l *Lookup) lookUp(text []byte) (answers []answer, refs []cache.Ref) {
	c := l.cache
	var keys []cache.Key
	for rec := range c.command.Format.All(text) {
		l.number++
		keys = append(keys, c.keyer.of(rec, l.number))
		answers = append(answers, answer{key: keys[len(keys)-1], offset: l.offset, number: l.number})
		if l.offset += int64(len(rec)); len(keys) == mostRecords || len(keys) == mostJobs && c.command.Arguments != nil {
			break
		}
	}
	// A result is stored before it stops being pending, so in this order none is missed.
	c.mu.Lock()
	for i, key := range keys {
		answers[i].repeats = c.byKey[key]
	}
	c.mu.Unlock()
	refs = c.store.Find(keys)
	for i, ref := range refs {
		if ref.Found() && !c.asked && c.needsHeader.Load() { // its entry is damaged, or another run has only just made it
			refs[i], c.asked = cache.Ref{}, true
		}
		if !refs[i].Found() {
			c.expect(&answers[i])
		}
	}
	return answers, refs
}

// read completes the first few answers, and returns how many.
func (c *Cache) read(answers []answer, refs []cache.Ref) int {
	results := c.store.Read(refs)
	for i, stored := range results {
		if a := &answers[i]; len(stored) > 0 {
			a.stored, a.repeats = stored, nil
		} else if refs[i].Found() { // but damaged
			c.expect(a)
		}
	}
	return len(results)
}

// expect makes a record pending, unless it repeats one that is.
func (c *Cache) expect(a *answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.repeats = cmp.Or(a.repeats, c.byKey[a.key]); a.repeats == nil {
		p := &pending{key: a.key, number: a.number}
		c.byKey[a.key], c.byOffset[a.offset] = p, p
	}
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
	d := sink.Delivery{Number: first.number, Header: c.header, Output: []span.Span{{Piece: c.pool.Adopt(output)}}, Status: first.status()}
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
