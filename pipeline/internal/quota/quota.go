// Package quota is how much input: the terms in which the scheduler, which never
// sees a record, asks for some from those who hold them.
package quota

import "math"

// A Size is an amount of input, or of replies.
type Size struct{ Records, Bytes int64 }

// Plus returns the sum of two sizes.
func (s Size) Plus(t Size) Size { return Size{s.Records + t.Records, s.Bytes + t.Bytes} }

// Unlimited is a bound that is never met, and that is safe to add to.
const Unlimited = math.MaxInt64 / 4

// A Fit says how closely a cut must meet its quota.
type Fit int

// The fits, from the strictest.
const (
	Exactly Fit = iota
	Closely     // within a few percent, if that saves reading a file
	Roughly     // only the first span may be split
	Unsplit     // no span may be
)

// A Quota is the most that a batch should take. It always takes one record.
type Quota struct {
	Records, Bytes int64
	Fit            Fit
}

// Records returns the quota of exactly n records.
func Records(n int64) Quota { return Quota{Records: n, Bytes: Unlimited} }

// Less returns what is left of q.
func (q Quota) Less(taken Size) Quota {
	return Quota{q.Records - taken.Records, q.Bytes - taken.Bytes, q.Fit}
}

// Met reports whether nothing is left.
func (q Quota) Met() bool { return q.Records <= 0 || q.Bytes <= 0 }

// Share returns how many of n fall to each of parts, rounded up.
func Share(n, parts int64) int64 { return (n + parts - 1) / parts }
