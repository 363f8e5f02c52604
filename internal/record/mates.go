package record

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// A Pairing says which two reads in a row are mates, and so one record.
type Pairing uint8

// The pairings.
const (
	Unpaired Pairing = iota
	ByName           // one name, but for Illumina's /1 and /2, or the .1 and .2 after an SRA spot
	ByNumber         // also for _1 and _2 and the like, with which a mere series may start
)

// numberMarks are what may stand before the 1 and the 2 of mates ByNumber.
const numberMarks = "/._-:"

// nextPair finds a read, together with the next if that is its mate. Only the next
// name can tell, so a read waits for that.
func (s *Scanner) nextPair(data []byte, atEOF bool) (size, lines int, err error) {
	if s.mate.Bytes == 0 {
		if size, lines, err = s.nextSingle(data, atEOF); size == 0 || err != nil {
			return size, lines, err
		}
		s.mate = Extent{size, 1, lines}
	}
	pair, rest := s.mate, data[s.mate.Bytes:]
	mates, known := s.format.opts.Mates.joins(trimBOM(data[:pair.Bytes]), rest)
	if mates {
		if size, lines, err = s.nextSingle(rest, atEOF); err == nil {
			pair, known = pair.plus(Extent{size, 0, lines}), size > 0
		}
	}
	if !known && !atEOF {
		return 0, 0, nil
	}
	s.mate = Extent{}
	return pair.Bytes, pair.Lines, nil
}

// joins reports whether next starts with the mate of read, and whether it is long enough to tell.
func (p Pairing) joins(read, next []byte) (mates, known bool) {
	if !startsWith(read, '@') && !startsWith(read, '>') {
		return false, true
	}
	n := sharedName(read, next)
	switch {
	case n == len(read) || n == len(next):
		return false, false
	case read[n] <= ' ' && next[n] <= ' ':
		return n > 1, true
	case read[n] != '1' || next[n] != '2' || n+1 == len(read) || read[n+1] > ' ':
		return false, true
	case n+1 == len(next):
		return false, false
	}
	mark := read[n-1]
	isSpot := mark == '.' && read[0] == '@' && bytes.IndexByte(read[:n-1], '.') >= 0
	return next[n+1] <= ' ' && (mark == '/' || isSpot || p == ByNumber && strings.IndexByte(numberMarks, mark) >= 0), true
}

// sharedName returns how many bytes a and b have in common, up to the end of their first word.
func sharedName(a, b []byte) (n int) {
	const ones = 0x0101010101010101
	for ; n+8 <= min(len(a), len(b)); n += 8 {
		word := binary.LittleEndian.Uint64(a[n:])
		if hasBlank := (word-ones*'!')&^word&(ones*0x80) != 0; hasBlank || word != binary.LittleEndian.Uint64(b[n:]) {
			break
		}
	}
	for n < min(len(a), len(b)) && a[n] == b[n] && a[n] > ' ' {
		n++
	}
	return n
}

// SniffMates returns the Pairing for the fasta or fastq that head is the start of, and
// whether it has enough reads to go by.
//
// Mates may come after any number of single reads, so it is never Unpaired. Numbers
// pair a FASTQ unless they count on to 3. In FASTA they tell isoforms and genes
// apart, so there nearly all reads must be pairs.
func SniffMates(name string, head []byte) (_ Pairing, sure bool) {
	f, _ := New(Options{Name: name, Guessed: true})
	var names [][]byte
	reads := f.firstRecords(head)
	for _, read := range reads {
		if end := bytes.IndexAny(read, " \t\r\n"); startsWith(trimBOM(read), '@') || startsWith(trimBOM(read), '>') {
			names = append(names, trimBOM(read[:end+1]))
		}
	}
	pairs := 0
	for i := 1; i < len(names); i++ {
		if mates, _ := ByNumber.joins(names[i-1], names[i]); !mates {
			continue
		}
		if pairs++; i+1 < len(names) && countsOn(names[i], names[i+1]) {
			return ByName, true
		}
	}
	if sure = len(reads) > 2; f.kind == fastq || pairs > 1 && 8*pairs > 3*len(names) {
		return ByNumber, sure
	}
	return ByName, sure
}

// countsOn reports whether two names, each with the blank after it, are like r_2 and r_3.
func countsOn(a, b []byte) bool {
	n := sharedName(a, b)
	return n > 0 && len(a) == n+2 && len(b) == n+2 && a[n] == '2' && b[n] == '3' && strings.IndexByte(numberMarks, a[n-1]) >= 0
}
