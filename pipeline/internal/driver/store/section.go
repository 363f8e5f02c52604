package store

// A Section is a stretch of input that has a header of its own, in place of the
// Command's. No batch spans two.
type Section struct {
	Header    []byte
	Continued bool // an earlier run has had its first records
}

// sections tells which Section each batch is in.
type sections struct {
	taken   int64 // bytes that have left the backlog
	current *marked
	ahead   []*marked
	empty   []*Section // whose one batch has yet to be made
}

// marked is a Section, and the bytes of records before it.
type marked struct {
	Section
	at int64
}

// Add starts a section behind so many bytes of backlog.
func (s *sections) Add(next Section, backlog int64, empty bool) {
	if empty {
		s.empty = append(s.empty, &next)
	} else {
		s.ahead = append(s.ahead, &marked{next, s.taken + backlog})
	}
}

// take notes that so many bytes have gone to b.
func (s *sections) take(b *Payload, bytes int64) {
	for len(s.ahead) > 0 && s.ahead[0].at <= s.taken {
		s.current, s.ahead = s.ahead[0], s.ahead[1:]
	}
	if s.current != nil && b.Section == nil {
		b.Section, b.Leads = &s.current.Section, s.current.at == s.taken && !s.current.Continued
	}
	s.taken += bytes
}

// takeEmpty makes b the batch of the oldest empty section, if there is one.
func (s *sections) takeEmpty(b *Payload) {
	if len(s.empty) > 0 {
		b.Section, b.Leads, s.empty = s.empty[0], true, s.empty[1:]
	}
}
