// Package sizing decides how large a batch should be, and how many slots are
// worth using, from how long earlier batches took.
package sizing

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"

	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Sizer adds memory, and the end of the input, to what its Model knows.
type Sizer struct {
	Model
	Width
	MaxMemory   int64
	InputInFile bool // batches are ranges of a file

	RecordSize int64 // the mean of the latest, in bytes
	Usual      int64 // bytes in a batch that is far from the end of the input

	expansion float64 // bytes of result for each of input; to be safe, 1 until that is known
	Printing  float64 // the same, but 0 until then
}

// New returns a Sizer that has measured nothing.
func New(m Model, w Width, maxMemory int64, inputInFile bool) *Sizer {
	return &Sizer{Model: m, Width: w, MaxMemory: maxMemory, InputInFile: inputInFile, RecordSize: 1, expansion: 1}
}

// Produced takes the sizes of a batch and of its result.
func (s *Sizer) Produced(input, result int64) {
	if input > 0 {
		s.expansion = (s.expansion + 3*float64(result)/float64(input)) / 4
		s.Printing = s.expansion
	}
}

// UsualTime returns how long a usual batch takes.
func (s *Sizer) UsualTime() time.Duration {
	return s.Startup + time.Duration(s.Cost()*float64(s.Usual/s.RecordSize)) + 1
}

// An Outlook is the work that is left, as one slot sees it.
type Outlook struct {
	Remaining int64 // records that have not been dealt
	All       bool  // no more will come
	Paused    bool  // none are coming just now
	Idle      int64 // slots, this one included
	Busy      int64 // records that the others will have left when this one can start
}

func (o Outlook) eachIdle() int64 { return quota.Share(o.Remaining, o.Idle) }

// ForProcess returns the quota of a batch that starts a filter. Here and below,
// the bound on bytes guards against records much longer than the last ones.
func (s *Sizer) ForProcess(o Outlook) quota.Quota {
	usual := s.usual(s.processBytes())
	size, fit := usual, quota.Closely
	sliver := s.Worth(s.Startup) // less is not worth the start
	switch {
	case s.crowded && s.Quick(): // no CPU will be idle at the end, so only starts count
		size = max(size, min(tuning.CrowdedBatch, s.processBytes())/s.RecordSize)
	case o.All && s.Sure:
		size = max(s.finalShare(size, o), min(2*sliver, o.eachIdle(), size))
		if o.Idle == 1 && o.Remaining-size < min(sliver, size) {
			size = o.Remaining
		}
	case o.All:
		size = s.finalShare(size, o)
	case s.Cost() == 0 && s.Timeout == 0:
		size = blindShare(quota.Share(o.Remaining, o.Idle+int64(s.Slots-s.InUse)))
	case o.Paused:
		size = min(size, max(o.eachIdle(), sliver))
	case o.Idle > 2: // the input may end before it has reached the others
		size = min(size, max(o.eachIdle(), tuning.LeastRatio*sliver))
	}
	if size >= usual { // there is nothing to even out yet
		fit = quota.Roughly
	}
	return quota.Quota{Records: size, Bytes: max(2*size*s.RecordSize, tuning.LeastBound), Fit: fit}
}

// ForCommandLine returns the quota of a batch that is the arguments of one command.
func (s *Sizer) ForCommandLine(o Outlook) quota.Quota {
	size := max(tuning.CommandLine/(s.RecordSize+tuning.PointerSize), 1)
	if s.Timeout > 0 {
		size = min(size, s.usual(s.MessageBytes()))
	}
	if s.Usual = size * s.RecordSize; o.All {
		size = min(size, quota.Share(o.Remaining+o.Busy, int64(s.InUse)))
	} else {
		size = min(size, o.eachIdle())
	}
	return quota.Quota{Records: size, Bytes: max(2*size*s.RecordSize, tuning.CommandLine)}
}

// ForMessage returns the quota of a batch that starts nothing as a whole.
func (s *Sizer) ForMessage(o Outlook) quota.Quota {
	most := s.MessageBytes()
	usual := s.usual(most)
	size := min(usual, o.eachIdle())
	if o.All {
		size = s.finalShare(usual, o)
	}
	if size == usual && (size+1)*s.RecordSize > most {
		size *= 2 // as large as may be: let the bytes decide, so that spans stay whole
	}
	return quota.Quota{Records: size, Bytes: min(most, max(4*size*s.RecordSize, tuning.LeastBound)), Fit: quota.Roughly}
}

// Fixed notes that batches have the size that the user chose.
func (s *Sizer) Fixed(q quota.Quota) {
	s.Usual = min(q.Bytes, min(q.Records, tuning.OrdinaryBatch)*s.RecordSize, tuning.OrdinaryBatch)
}

// usual returns the records for a batch that is far from the end, and notes its bytes.
func (s *Sizer) usual(mostBytes int64) int64 {
	size := min(s.Size(), max(mostBytes/s.RecordSize, 1))
	s.Usual = size * s.RecordSize
	return size
}

// MessageBytes returns the most that memory allows in a batch that starts nothing.
func (s *Sizer) MessageBytes() int64 {
	return max(min(int64(tuning.MessageResult/max(s.expansion, 1)), tuning.Message, s.MaxMemory/int64(4*s.InUse)), tuning.SmallestBatch)
}

func (s *Sizer) processBytes() int64 {
	footprint := max(s.expansion, 1)
	if s.InputInFile {
		footprint = max(s.expansion, tuning.FileFootprint)
	}
	most := tuning.OrdinaryBatch / footprint
	if s.Startup > tuning.ShortestBatch { // less may be only noise in the times
		most = max(most, float64(s.Worth(tuning.LeastRatio*s.Startup)*s.RecordSize))
	}
	if s.Printing > 0 {
		most = min(most, s.resultBytes()/s.Printing)
	}
	return max(int64(min(most, tuning.MemoryShare*float64(s.MaxMemory)/float64(s.InUse)/footprint)), tuning.SmallestBatch)
}

// resultBytes returns how large a filter's result may be. Results that outgrow the pipes
// in which they wait must be copied, which only a costly start makes worth it.
func (s *Sizer) resultBytes() float64 {
	waiting := max(s.Feeding(0)-1, 1) // the oldest does not
	return max(tuning.WaitingResults/float64(waiting), tuning.LeastResult, float64(s.Startup)/tuning.CopyCost)
}

// Waiting returns the bytes of results that wait for their turn while so many workers are busy.
func (s *Sizer) Waiting(workers int) int64 {
	each := max(int64(float64(s.Usual)*s.expansion), tuning.LeastResult)
	return max(int64(workers)*each, tuning.WaitingResults)
}

// finalShare returns the records for a batch when the end of the input is in sight.
func (s *Sizer) finalShare(usual int64, o Outlook) int64 {
	workers := s.InUse
	if !s.Sure { // they may all be needed
		workers = s.Slots
	}
	return s.share(usual, o.Remaining, o.Busy, int64(workers))
}

// Quick reports whether records take so little time that they must be computing.
func (s *Sizer) Quick() bool { return s.Sure && s.Cost() < s.quickCost() }

func (s *Sizer) quickCost() float64 {
	return float64(tuning.QuickRecord + tuning.QuickByte*time.Duration(s.RecordSize))
}

// Feeding returns how many of the slots in use it takes, with some to spare, to keep a
// sink busy that takes so many nanoseconds for a byte, or 0 if that is not known.
func (s *Sizer) Feeding(sinkCost float64) int {
	if !s.Sure || s.Printing == 0 {
		return s.InUse
	}
	writing := max(sinkCost, tuning.FastestSink) * s.Printing * float64(s.RecordSize)
	return int(min(tuning.SinkMargin*s.Cost()/writing+2, float64(s.InUse)))
}
