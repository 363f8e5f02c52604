package driver

import (
	"cmp"
	"hash/crc32"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// misspelt is after how many records a key that none has probably is.
const misspelt = 100

// routed is a batch whose records have been divided among the slots by their keys.
type routed struct {
	slots   []uint16       // of each record
	shares  []buffer.Piece // by slot, until they are sent
	replies [][]span.Span  // by slot
}

func (s *store) Route(id effect.ID, sizes []quota.Size) (last int) {
	b := s.batch(id)
	r := &routed{make([]uint16, 0, b.input.Records), make([]buffer.Piece, len(sizes)), make([][]span.Span, len(sizes))}
	clear(sizes)
	for rec := range b.input.All(s.format) {
		key := s.keyOf(rec)
		if len(key) > 0 && string(key) != "null" { // as a missing JSON value is
			s.keyless = -1
		} else if s.keyless >= 0 {
			s.keyless++
		}
		last = int(crc32.ChecksumIEEE(key) % uint32(len(sizes)))
		r.slots, sizes[last] = append(r.slots, uint16(last)), sizes[last].Plus(quota.Size{Records: 1, Bytes: int64(len(rec))})
	}
	room := make([][]byte, len(sizes))
	for slot, size := range sizes {
		if size.Bytes > 0 {
			r.shares[slot] = s.pool.Alloc(int(size.Bytes))
			room[slot] = r.shares[slot].Bytes()
		}
	}
	slots := r.slots
	for rec := range b.input.All(s.format) {
		room[slots[0]], slots = room[slots[0]][copy(room[slots[0]], rec):], slots[1:]
	}
	b.input.Clear()
	b.routed = r
	return last
}

// merge returns the replies in the order of their records, as far as there are
// any, and releases r. It needs no lock.
func (r *routed) merge(pool *buffer.Pool, format *record.Format) (merged span.Span, err error) {
	defer r.release()
	size := 0
	for _, replies := range r.replies {
		for i := range replies {
			err = cmp.Or(err, replies[i].Load(pool, format))
			size += replies[i].Len()
		}
	}
	if err != nil || size == 0 {
		return merged, err
	}
	room := pool.Alloc(size)
	defer room.Release()
	text, unread, next := room.Bytes()[:0], make([][]byte, len(r.replies)), make([]int, len(r.replies))
	for _, slot := range r.slots {
		if len(unread[slot]) == 0 {
			if next[slot] == len(r.replies[slot]) {
				break
			}
			unread[slot] = r.replies[slot][next[slot]].Bytes()
			next[slot]++
		}
		reply := format.Prefix(unread[slot], 1, 0).Bytes
		text, unread[slot] = append(text, unread[slot][:reply]...), unread[slot][reply:]
	}
	return span.Span{Piece: room.Slice(0, len(text))}, nil
}

func (r *routed) release() {
	if r == nil {
		return
	}
	for slot, replies := range r.replies {
		r.shares[slot].Release()
		span.ReleaseAll(replies)
	}
}
