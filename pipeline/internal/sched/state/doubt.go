package state

import (
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// A doubt is about a command that exited with records unanswered. It may have
// skipped one earlier: then its later replies went to the wrong records, and some
// records only seem unanswered. That shows when the record just before where it
// truly stopped is run again, and gets the reply that was given last.
type doubt struct {
	miscount  *effect.Failure
	lastReply uint32
	unique    bool  // an equal reply would be no coincidence
	end       int64 // where its input ended, if it read all that; else -1

	echoed bool // the latest record so far got that reply
}

// SuspectSkip casts doubt on the batches of w, whose command has failed.
func SuspectSkip(w *Worker, readAll bool) {
	cmd, last := &w.Command, w.Batches[len(w.Batches)-1]
	if cmd.Replies == 0 {
		return
	}
	d := &doubt{miscount: Miscount(w), lastReply: cmd.LastReply, unique: cmd.Unique, end: -1}
	if readAll {
		d.end = last.Before.Bytes + last.Bytes
	}
	for _, b := range w.Batches {
		if b.LastReply = 0; b.doubt == nil {
			b.doubt = d
		}
	}
}

// weigh takes the doubted batches in order, and returns a Failure if they prove the doubt.
func (d *doubt) weigh(b *Batch) *effect.Failure {
	if d == nil {
		return nil
	}
	proven := d.echoed && d.unique
	if b.Failure != nil {
		d.echoed, d.end = false, -1
	} else {
		d.echoed = b.LastReply == d.lastReply
		proven = d.echoed && b.Before.Bytes+b.Bytes == d.end
	}
	if proven {
		return d.miscount
	}
	return nil
}

// Miscount returns the failure of a command whose replies are too many or too few.
func Miscount(w *Worker) *effect.Failure {
	return &effect.Failure{Kind: effect.Miscount, Slot: w.Slot, Replies: w.Command.Replies, Records: w.Command.Given.Records}
}
