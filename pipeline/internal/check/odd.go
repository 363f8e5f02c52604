package check

import (
	"bytes"
	"math"
	"slices"
	"unicode"
)

// A command that numbers values as it first meets them gives the same output for any run of
// records that has those values in the usual order. So one trial starts with an unusual record.

const (
	// A word recurs if it is in one of so many records, at the same place, and over half of the sample.
	rarestValue = 200
	// mostWords of each record are looked at.
	mostWords = 16
)

// ledByOddest returns p, with B starting on the record whose recurring words first came latest.
func (p pair) ledByOddest() pair {
	type history struct{ first, last, count int }
	records := slices.Concat(p.a, p.b)
	var seen [mostWords]map[string]*history
	words := make([][]*history, len(records))
	for i, r := range records {
		for word := range bytes.FieldsFuncSeq(r, isBetweenWords) {
			place := len(words[i])
			if place == mostWords {
				break
			} else if seen[place] == nil {
				seen[place] = map[string]*history{}
			}
			h := seen[place][string(word)]
			if h == nil {
				h = &history{first: i}
				seen[place][string(word)] = h
			}
			h.last, h.count = i, h.count+1
			words[i] = append(words[i], h)
		}
	}
	p.b = slices.Clone(p.b)
	most := 0.0
	for i, histories := range words {
		oddness := 0.0
		for _, h := range histories {
			if h.count > max(len(records)/rarestValue, 2) && 2*(h.last-h.first) > len(records) {
				oddness += math.Log1p(float64(h.first))
			}
		}
		if oddness > most {
			p.b[0], most = records[i], oddness
		}
	}
	return p
}

func isBetweenWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
