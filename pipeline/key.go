package pipeline

import (
	"fmt"
	"hash/crc32"
	"iter"
	"time"

	"github.com/gomap/gomap/internal/template"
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
	want := quota{e.rateStep(), min(streamWorthy, e.mostBytes()), roughly}
	taken, err := e.backlog.take(want, e.pool, e.format)
	defer taken.clear()
	if err != nil {
		e.stop(err)
		return false
	}
	b := e.newBatch()
	e.claim(b, taken)
	b.weave = &weave{route: make([]uint16, 0, b.records)}

	var shares [][]byte
	partOf := make([]uint16, len(e.slots)) // from 1
	slotOf := []*slot{}
	for _, s := range taken.spans {
		for rec := range e.format.All(s.Bytes()) {
			key := e.keyOf(rec)
			e.sawKey = e.sawKey || len(key) > 0 && string(key) != "null" // as a missing JSON value is
			i := crc32.ChecksumIEEE(key) % uint32(len(e.slots))
			if partOf[i] == 0 {
				b.weave.parts = append(b.weave.parts, &batch{parent: b, offset: b.offset, first: b.first, number: b.number, place: b.place})
				shares, slotOf = append(shares, make([]byte, 0, b.bytes/int64(len(e.slots))*5/4)), append(slotOf, e.slots[i])
				partOf[i] = uint16(len(shares))
			}
			part := partOf[i] - 1
			shares[part] = append(shares[part], rec...)
			b.weave.parts[part].records++
			b.weave.route = append(b.weave.route, part)
		}
	}
	if !e.sawKey && e.dealt.records >= keyless {
		e.notice(fmt.Sprintf("none of the first %d records has a value for --key %s, so one worker gets them all", keyless, template.Quote([]string{e.key})))
	}
	b.weave.waiting = len(shares)
	for i, part := range b.weave.parts {
		part.bytes = int64(len(shares[i]))
		e.assign(part, slotOf[i], now)
		w := part.worker
		w.feed(e.pool.Adopt(shares[i]))
		e.seal(part, now)
		if e.loose { // no reply is due
			e.succeed(w.retire(), w)
		}
	}
	return true
}

// takeLoose passes on lines from a filter that runs for as long as its worker.
// They belong to no batch, so they make one of their own.
func (e *engine) takeLoose(w *worker, s span) {
	b := e.newBatch()
	b.opens = w.process.replies == 0
	w.process.replies += int64(s.records)
	w.heard, w.quiet = time.Now(), 0
	e.addOutput(b, s, false)
	e.finish(b)
}

// merge returns the replies to a weave in the order of its records, as far as
// there are any. It takes the outputs of the parts, and needs no lock.
func (e *engine) merge(route []uint16, outputs [][]span) (merged span, err error) {
	size := 0
	for _, output := range outputs {
		defer releaseAll(output)
		for i := range output {
			if err == nil {
				err = output[i].load(e.pool, e.replyFormat)
			}
			size += output[i].Len()
		}
	}
	if err != nil {
		return merged, err
	}
	replies := make([][][]byte, len(outputs))
	for part, output := range outputs {
		for reply := range e.records(output) {
			replies[part] = append(replies[part], reply)
		}
	}
	text := make([]byte, 0, size)
	for _, part := range route {
		if len(replies[part]) == 0 {
			break
		}
		text, replies[part] = append(text, replies[part][0]...), replies[part][1:]
	}
	return span{Piece: e.pool.Adopt(text)}, nil
}

func (e *engine) records(replies []span) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, s := range replies {
			for reply := range e.replyFormat.All(s.Bytes()) {
				if !yield(reply) {
					return
				}
			}
		}
	}
}
