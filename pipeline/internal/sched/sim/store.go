package sim

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// keys is how many the records have.
const keys = 7

// The store has the numbers of records in place of their bytes. The result of a
// record is its number too.
type store struct {
	*Scenario
	backlog, known, repeats []int
	batches                 []*payload
	memory                  int64
}

type payload struct {
	records     []int
	fed         int
	inputMemory int64

	output       []int
	outputMemory int64
	routed       bool
}

func newStore(s *Scenario) store { return store{Scenario: s} }

func (s *store) batch(id effect.ID) *payload {
	for int(id) >= len(s.batches) {
		s.batches = append(s.batches, new(payload))
	}
	return s.batches[id]
}

func (s *store) size(records int) quota.Size {
	return quota.Size{Records: int64(records), Bytes: int64(records * s.RecordSize)}
}

// footprint returns the memory that so many records take.
func (s *store) footprint(records int) int64 {
	if s.InputInFile {
		return 0
	}
	return s.size(records).Bytes
}

func (s *store) offer(first, last int) {
	for record := first; record <= last; record++ {
		s.backlog = append(s.backlog, record)
	}
	s.memory += s.footprint(last - first + 1)
}

func (s *store) Repeat(id effect.ID) (result int64, known bool) {
	record := s.repeats[:1:1]
	if s.repeats = s.repeats[1:]; record[0]%2 == 1 {
		s.keep(effect.Effect{Batch: effect.Batch{ID: id}}, record)
		return int64(s.ResultSize), true
	}
	b := s.batch(id)
	b.records, b.inputMemory, s.memory = record, s.footprint(1), s.memory+s.footprint(1)
	return 0, false
}

func (s *store) Take(id effect.ID, q quota.Quota) (taken, backlog quota.Size, err error) {
	b, n := s.batch(id), int(min(int64(len(s.backlog)), q.Records, max(q.Bytes/int64(s.RecordSize), 1)))
	b.records, s.backlog = append(b.records, s.backlog[:n]...), s.backlog[n:]
	b.inputMemory += s.footprint(n)
	return s.size(n), s.size(len(s.backlog)), nil
}

func (s *store) Divide(id, restID effect.ID, records int64) (front, back quota.Size, err error) {
	b, rest := s.batch(id), s.batch(restID)
	if n := int(records); n < len(b.records) {
		rest.inputMemory = min(s.footprint(len(b.records)-n), b.inputMemory)
		b.records, rest.records, b.inputMemory = b.records[:n:n], b.records[n:], b.inputMemory-rest.inputMemory
	}
	b.fed, rest.fed = len(b.records), len(rest.records)
	return s.size(len(b.records)), s.size(len(rest.records)), nil
}

func (s *store) Reach(_ effect.ID, bytes int64) (int64, error) {
	return quota.Share(bytes, int64(s.RecordSize)), nil
}

func (s *store) slotOf(record int) int { return record % keys % s.Slots() }

func (s *store) Route(id effect.ID, _ []int, shares []quota.Size) (last int) {
	b := s.batch(id)
	clear(shares)
	for _, record := range b.records {
		last = s.slotOf(record)
		shares[last] = shares[last].Plus(s.size(1))
	}
	b.routed = true
	return last
}

func (s *store) InUse() int64      { return s.memory }
func (s *store) SpillLimit() int64 { return 1 << 30 }

// feed returns the records that an effect sends.
func (s *store) feed(e effect.Effect) []int {
	b := s.batch(e.Batch.ID)
	if e.Kind == effect.Refeed {
		b.fed = int(e.N) / s.RecordSize
	}
	records := b.records[b.fed:]
	if b.routed {
		s.dropInput(b)
		return slices.DeleteFunc(slices.Clone(records), func(record int) bool { return s.slotOf(record) != e.Slot })
	}
	if b.fed = len(b.records); !s.KeepsInput() || e.Spill != effect.InMemory { // or it is counted as unsent
		s.dropInput(b)
	}
	return records
}

func (s *store) dropInput(b *payload) {
	unfed := s.footprint(len(b.records) - b.fed)
	if b.routed {
		unfed = 0
	}
	s.memory, b.inputMemory = s.memory-b.inputMemory+unfed, unfed
}

func (s *store) keep(e effect.Effect, results []int) {
	b := s.batch(e.Batch.ID)
	if b.output = append(b.output, results...); e.Spill == effect.InMemory {
		b.outputMemory += int64(len(results) * s.ResultSize)
		s.memory += int64(len(results) * s.ResultSize)
	}
}

// takeOutput returns the results so far, and the memory that they take.
func (b *payload) takeOutput() (results []int, memory int64) {
	if results, memory = b.output, b.outputMemory; b.routed {
		slices.Sort(results)
	}
	b.output, b.outputMemory = nil, 0
	return results, memory
}

func (s *store) apply(e effect.Effect) {
	switch b := s.batch(e.Batch.ID); e.Kind {
	case effect.Recall:
		s.keep(e, s.known[:1])
		s.known = s.known[1:]
	case effect.DropOutput:
		_, memory := b.takeOutput()
		s.memory -= memory
	case effect.DropInput:
		s.dropInput(b)
	case effect.Free:
		s.memory -= b.inputMemory + b.outputMemory
		*b = payload{}
	case effect.DropBacklog:
		s.memory, s.backlog = s.memory-s.footprint(len(s.backlog)), nil
	}
}
