package check

import (
	"bytes"
	"slices"
	"unicode"
)

// A command that numbers values as it first meets them gives the same output for any run of
// records that has those values in the usual order. So one trial starts with unusual records.

const (
	// A word recurs if it is in one of so many records, at the same place, and over half of the sample.
	rarestValue = 200
	// mostWords of each record are looked at.
	mostWords = 32
)

// A history says which records have a word at one place.
type history struct{ first, last, count int }

// ledByOddest returns p with B starting on a record for each place that has recurring words: the
// last with the word that came latest, since A may have the first. The place with the fewest such
// words leads.
func (p pair) ledByOddest() pair {
	type place struct {
		values int
		latest history
	}
	var places []place
	records := slices.Concat(p.a, p.b)
	for _, words := range historiesOf(records) {
		var at place
		for _, h := range words {
			if h.count > max(len(records)/rarestValue, 2) && 2*(h.last-h.first) > len(records) {
				if at.values++; h.first > at.latest.first {
					at.latest = *h
				}
			}
		}
		if at.latest.first > 0 {
			places = append(places, at)
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return a.values - b.values })
	p.b = slices.Clone(p.b)
	for i, at := range places[:min(len(places), len(p.b)/2)] {
		p.b[i] = records[at.latest.last]
	}
	return p
}

// historiesOf returns those of the words at each place.
func historiesOf(records [][]byte) (places []map[string]*history) {
	for i, r := range records {
		words := bytes.FieldsFunc(r, isBetweenWords)
		for place, word := range words[:min(len(words), mostWords)] {
			if place == len(places) {
				places = append(places, map[string]*history{})
			}
			h := places[place][string(word)]
			if h == nil {
				h = &history{first: i}
				places[place][string(word)] = h
			}
			h.last, h.count = i, h.count+1
		}
	}
	return places
}

func isBetweenWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
