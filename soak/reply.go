package main

import (
	"bytes"
	"hash/crc32"
)

// A shape is what the command makes of a record.
type shape string

const (
	copying   shape = "copy"
	shouting  shape = "shout"  // the record in upper case
	varying   shape = "vary"   // the record from none to three times
	swelling  shape = "swell"  // the record twenty times
	digesting shape = "digest" // a short record that holds its checksum
	counting  shape = "count"  // how often this process has seen its key
)

// A replier computes replies, both in the command and in the oracle.
type replier struct {
	format     *format
	shape      shape
	terminates bool
	seen       map[string]int
}

func (b behaviour) replier() *replier {
	return &replier{format: formatNamed(b.Format), shape: b.Shape, terminates: b.Terminates, seen: map[string]int{}}
}

// reply appends to dst the reply to rec, which is a number of records in the
// same format. It lacks its last delimiter if rec does, unless r terminates.
func (r *replier) reply(dst, rec []byte) []byte {
	start, body := len(dst), r.format.unterminated(rec)
	sum, copies := int(crc32.ChecksumIEEE(body)), 0
	switch r.shape {
	case copying, shouting:
		copies = 1
	case varying:
		copies = sum % 4
	case swelling:
		copies = 20
	case digesting:
		dst = append(dst, r.format.record(len(body), sum, nil)...)
	case counting:
		key, _, _ := bytes.Cut(body, []byte(","))
		r.seen[string(key)]++
		dst = append(dst, r.format.record(r.seen[string(key)], sum, nil)...)
	}
	for range copies {
		dst = append(append(dst, body...), r.format.delimiter...)
	}
	if r.shape == shouting {
		for i, c := range dst[start:] {
			dst[start+i] = upper[c]
		}
	}
	if len(body) == len(rec) && len(dst) > start && !r.terminates {
		return r.format.unterminated(dst)
	}
	return dst
}

// upper maps ASCII to upper case, and unlike bytes.ToUpper keeps invalid UTF-8.
var upper = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); 'a' <= c && c <= 'z' {
			table[c] -= 'a' - 'A'
		}
	}
	return table
}()
