package check

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// A Sample is some of an input. Each record ends with the Delimiter.
type Sample struct {
	Header    []byte
	Records   [][]byte // from the first one on, and then some from further on
	Delimiter []byte   // also of the lines of output
}

// ended returns a record that ends with the Delimiter, as an input's last may not.
// It would otherwise merge with whatever a trial put after it.
func (s Sample) ended(record []byte) []byte {
	if bytes.HasSuffix(record, s.Delimiter) {
		return record
	}
	return slices.Concat(record, s.Delimiter)
}

// withVariants returns s with made-up records if its own are too much alike, as the
// one line of a live input is. They differ from the last in one digit or letter.
func (s Sample) withVariants() Sample {
	if len(slices.CompactFunc(slices.Clone(s.Records), bytes.Equal)) >= varied {
		return s
	}
	last := s.Records[len(s.Records)-1]
	text := bytes.TrimSuffix(last, s.Delimiter)
	for _, alphabet := range []string{"1234567890", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"} {
		if at := bytes.LastIndexAny(text, alphabet); at >= 0 {
			s.Records = slices.Clip(s.Records)
			for i := range varied {
				variant := bytes.Clone(last)
				variant[at] = alphabet[i]
				s.Records = append(s.Records, variant)
			}
			return s
		}
	}
	return s
}

// affordable returns how many records, from least to most, take no longer than
// budget at the given cost, and are not too large.
func (s Sample) affordable(least, most int, budget, cost time.Duration) int {
	size := 0
	for _, r := range s.Records {
		size += len(r)
	}
	n := min(most, int(budget/max(cost, 1)), manyBytes*len(s.Records)/max(size, 1))
	return max(n, least)
}

// A pair is the records of A and B.
type pair struct{ a, b [][]byte }

// newPair takes about n strides of records in all. A is the start of records, and B is
// drawn from the rest. However they are put in a row, equal records meet at each cut;
// and the cuts keep step with no larger group, as the sizes are prime.
func newPair(records [][]byte, n, stride int) (p pair) {
	n = primeUpTo(min(n, max(len(records)/stride, few)))
	inA := primeUpTo(n/2) * stride
	for i := range inA {
		p.a = append(p.a, records[i%len(records)])
	}
	p.b = [][]byte{p.a[inA-1]}
	// Half follow one another, so that a record of several lines can show, and half are spread out.
	inB, rest := n*stride-inA-2, max(len(records)-inA, 0)
	for i := range inB {
		step := i
		if i >= inB/2 {
			step = max(i, rest*(i+1)/inB-1)
		}
		p.b = append(p.b, records[(inA+step)%len(records)])
	}
	p.b = append(p.b, p.a[0])
	return p
}

// twice returns ABAB.
func (p pair) twice() [][]byte { return slices.Concat(p.a, p.b, p.a, p.b) }

// turned returns BABA, which does not start with the input's first record.
func (p pair) turned() [][]byte { return pair{p.b, p.a}.twice() }

// doubled returns each stride of AB twice in a row, from the last to the first. So each follows
// a record that it did not follow before, and then itself.
func (p pair) doubled(stride int) (records [][]byte) {
	for _, group := range slices.Backward(slices.Collect(slices.Chunk(slices.Concat(p.a, p.b), max(stride, 1)))) {
		records = append(append(records, group...), group...)
	}
	return records
}

// middle returns a few strides from the end of A.
func (p pair) middle(stride int) [][]byte {
	n := min(fewest, max(len(p.a)/stride/few, 1))
	return p.a[len(p.a)-n*stride:]
}

func primeUpTo(n int) int {
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			return primeUpTo(n - 1)
		}
	}
	return n
}

// cutLines returns the first n lines of text, and the rest.
func (s Sample) cutLines(text []byte, n int) (head, body []byte) {
	for body = text; n > 0 && len(body) > 0; n-- {
		_, body, _ = bytes.Cut(body, s.Delimiter)
	}
	return text[:len(text)-len(body)], body
}

// isDoubled reports whether doubled has each line of once two times, in any order, and no other.
func (s Sample) isDoubled(doubled, once []byte) bool {
	if len(doubled) != 2*len(once) || !bytes.HasSuffix(once, s.Delimiter) { // or it prints no lines to go by
		return len(doubled) == 2*len(once)
	}
	owed := map[string]int{}
	for line := range strings.SplitSeq(string(once), string(s.Delimiter)) {
		owed[line] += 2
	}
	for line := range strings.SplitSeq(string(doubled), string(s.Delimiter)) {
		if owed[line]--; owed[line] < 0 {
			return false
		}
	}
	return true
}

func (s Sample) lines(text []byte) int { return bytes.Count(text, s.Delimiter) }
