package store

import (
	"cmp"
	"hash/crc32"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Misspelt is after how many records a key that none has probably is.
const Misspelt = 100

// Routed is a batch whose records have been divided among the slots by their keys.
type Routed struct {
	slots   []uint16       // of each record
	Shares  []buffer.Piece // by slot, until they are sent
	Replies [][]span.Span  // by slot
}

// Route implements state.Store.
func (s *Store) Route(id effect.ID, among []int, sizes []quota.Size) (last int) {
	b := s.Batch(id)
	r := &Routed{make([]uint16, 0, b.Input.Records), make([]buffer.Piece, len(sizes)), make([][]span.Span, len(sizes))}
	clear(sizes)
	for rec := range b.Input.All(s.Format) {
		key := s.KeyOf(rec)
		if len(key) > 0 && string(key) != "null" { // as a missing JSON value is
			s.Keyless = -1
		} else if s.Keyless >= 0 {
			s.Keyless++
		}
		last = among[crc32.ChecksumIEEE(key)%uint32(len(among))]
		r.slots, sizes[last] = append(r.slots, uint16(last)), sizes[last].Plus(quota.Size{Records: 1, Bytes: int64(len(rec))})
	}
	room := make([][]byte, len(sizes))
	for slot, size := range sizes {
		if size.Bytes > 0 {
			r.Shares[slot] = s.Pool.Alloc(int(size.Bytes))
			room[slot] = r.Shares[slot].Bytes()
		}
	}
	slots := r.slots
	for rec := range b.Input.All(s.Format) {
		room[slots[0]], slots = room[slots[0]][copy(room[slots[0]], rec):], slots[1:]
	}
	b.Input.Clear()
	b.Routed = r
	return last
}

// Merge returns the replies in the order of their records, as far as there are
// any, and releases r. It needs no lock.
func (r *Routed) Merge(pool *buffer.Pool, format *record.Format) (merged span.Span, err error) {
	defer r.Release()
	size := 0
	for _, replies := range r.Replies {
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
	text, unread, next := room.Bytes()[:0], make([][]byte, len(r.Replies)), make([]int, len(r.Replies))
	for _, slot := range r.slots {
		if len(unread[slot]) == 0 {
			if next[slot] == len(r.Replies[slot]) {
				break
			}
			unread[slot] = r.Replies[slot][next[slot]].Bytes()
			next[slot]++
		}
		reply := format.Prefix(unread[slot], 1, 0).Bytes
		text, unread[slot] = append(text, unread[slot][:reply]...), unread[slot][reply:]
	}
	return span.Span{Piece: room.Slice(0, len(text))}, nil
}

// Release drops the bytes. A nil Routed has none.
func (r *Routed) Release() {
	if r == nil {
		return
	}
	for slot, replies := range r.Replies {
		r.Shares[slot].Release()
		span.ReleaseAll(replies)
	}
}
