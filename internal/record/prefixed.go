package record

import (
	"encoding/binary"
	"errors"
)

var (
	errBadPrefix      = errors.New("a record's length prefix overflows 64 bits")
	errPrefixedCutOff = errors.New("the last record is cut off: it is shorter than its length prefix says")
)

// NextPrefixed returns the payload of the first record of whole, and the
// records after it. It panics unless whole starts with a whole record, as a
// [Scanner] vouches. Appending to the payload does not overwrite the rest.
func NextPrefixed(whole []byte) (payload, rest []byte) {
	// This is binary.Uvarint without its checks, which leaves it small enough to inline.
	size := 0
	for shift := uint(0); ; shift += 7 {
		b := whole[0]
		whole = whole[1:]
		size |= int(b&0x7f) << shift
		if b < 0x80 {
			return whole[:size:size], whole[size:]
		}
	}
}

// nextPrefixed finds a length-prefixed record, which counts as one line.
func (s *Scanner) nextPrefixed(data []byte, atEOF bool) (int, error) {
	size, n := binary.Uvarint(data)
	switch {
	case n < 0:
		return len(data), errBadPrefix
	case n > 0 && size <= uint64(len(data)-n):
		s.lines = 1
		return n + int(size), nil
	case atEOF:
		return len(data), errPrefixedCutOff
	}
	return 0, nil
}

// skimPrefixed measures the whole records at the front of data whose length takes
// one byte.
func skimPrefixed(data []byte) Extent {
	size, records := 0, 0
	for size < len(data) && data[size] < 0x80 && size+int(data[size]) < len(data) {
		size += 1 + int(data[size])
		records++
	}
	return Extent{size, records, records}
}
