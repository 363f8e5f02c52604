package pipeline

import (
	"fmt"
	"hash/crc32"
	"iter"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// keyless is after how many records a key that none has is probably misspelt.
const keyless = 100

// A weave is a batch that --key has divided among the workers.
type weave struct {
	parts   []*batch
	route   []uint16 // for each record, its part
	waiting int      // parts that are not done
}

// dealByKey sends the next records each to the worker that its key belongs to.
func (e *engine) dealByKey(now time.Time) bool {
	if !e.roomToDeal() && e.starvedWorker() == nil {
		return false
	}
	for w := range e.workers {
		if w.unsent > int64(e.pool.BlockSize())/2 || w.process.closing {
			return false
		}
	}
	want := span.Quota{e.rateStep(), min(streamWorthy, e.mostBytes()), span.Roughly}
	taken, err := e.backlog.Take(want, e.pool, e.format)
	defer taken.Clear()
	if err != nil {
		e.stop(err)
		return false
	}
	b := e.newBatch()
	e.claim(b, taken)
	slots := e.route(b, taken.Spans)
	for i, share := range e.shareOut(b.weave, taken.Spans) {
		part := b.weave.parts[i]
		e.assign(part, slots[i], now)
		w := part.worker
		w.feed(share)
		e.seal(part, now)
		if e.loose { // no reply is due
			e.succeed(w.retire(), w)
		}
	}
	if !e.sawKey && e.dealt.records >= keyless {
		e.notice(fmt.Sprintf("none of the first %d records has a value for --key %s, so one worker gets them all", keyless, template.Quote([]string{e.key})))
	}
	return true
}

// route makes b a weave of its records, and returns the slot of each part.
func (e *engine) route(b *batch, records []span.Span) (slots []*slot) {
	v := &weave{route: make([]uint16, 0, b.records)}
	partOf := make([]uint16, len(e.slots)) // from 1
	for rec := range e.records(records) {
		key := e.keyOf(rec)
		e.sawKey = e.sawKey || len(key) > 0 && string(key) != "null" // as a missing JSON value is
		i := crc32.ChecksumIEEE(key) % uint32(len(e.slots))
		if partOf[i] == 0 {
			v.parts = append(v.parts, &batch{parent: b, offset: b.offset, first: b.first, number: b.number, place: b.place})
			slots, partOf[i] = append(slots, e.slots[i]), uint16(len(v.parts))
		}
		part := v.parts[partOf[i]-1]
		part.records++
		part.bytes += int64(len(rec))
		v.route = append(v.route, partOf[i]-1)
	}
	b.weave, v.waiting = v, len(v.parts)
	return slots
}

// shareOut returns the input of each part of v.
func (e *engine) shareOut(v *weave, records []span.Span) []buffer.Piece {
	shares, filled := make([]buffer.Piece, len(v.parts)), make([]int, len(v.parts))
	for i, part := range v.parts {
		shares[i] = e.pool.Alloc(int(part.bytes))
	}
	route := v.route
	for rec := range e.records(records) {
		i := route[0]
		filled[i] += copy(shares[i].Bytes()[filled[i]:], rec)
		route = route[1:]
	}
	return shares
}

// takeLoose passes on lines from a filter that runs for as long as its worker.
// They belong to no batch, so they make one of their own.
func (e *engine) takeLoose(w *worker, s span.Span) {
	b := e.newBatch()
	b.opens = w.process.replies == 0
	w.process.replies += int64(s.Records)
	w.heard, w.quiet = time.Now(), 0
	e.addOutput(b, s, false)
	e.finish(b)
}

// merge returns the replies to a weave in the order of its records, as far as
// there are any. It takes the outputs of the parts, and needs no lock.
func (e *engine) merge(route []uint16, outputs [][]span.Span) (merged span.Span, err error) {
	size := 0
	for _, output := range outputs {
		defer span.ReleaseAll(output)
		for i := range output {
			if err == nil {
				err = output[i].Load(e.pool, e.replyFormat)
			}
			size += output[i].Len()
		}
	}
	if err != nil {
		return merged, err
	}
	room := e.pool.Alloc(size)
	defer room.Release()
	text, unread := room.Bytes()[:0], make([][]byte, len(outputs))
	for _, part := range route {
		if len(unread[part]) == 0 {
			if len(outputs[part]) == 0 {
				break
			}
			unread[part], outputs[part] = outputs[part][0].Bytes(), outputs[part][1:]
		}
		reply := e.replyFormat.Prefix(unread[part], 1, 0).Bytes
		text, unread[part] = append(text, unread[part][:reply]...), unread[part][reply:]
	}
	return span.Span{Piece: room.Slice(0, len(text))}, nil
}

// records yields each record of the input in spans.
func (e *engine) records(spans []span.Span) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, s := range spans {
			for rec := range e.format.All(s.Bytes()) {
				if !yield(rec) {
					return
				}
			}
		}
	}
}
