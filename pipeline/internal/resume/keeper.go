package resume

import (
	"slices"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A keeper adds finished results to the checkpoint. Most results of a fast job are
// in the output a moment later, and writing them twice would halve its speed. So
// past an allowance they are added only if they have had to wait.
type keeper struct {
	file *checkpoint.File

	mu      sync.Mutex
	spent   int64               // of the allowance
	waiting map[int64]*finished // by offset
}

type finished struct {
	sink.Delivery
	redone bool
	of     string          // its output, if there are many
	base   int64           // the offset at which the records of that start
	files  fingerprint.Set // that its job was given
	since  time.Time
}

// keep adds a result, now or later.
func (k *keeper) keep(f finished) {
	cost := f.Input.Bytes / 8 // it is only read
	for _, s := range f.Output {
		cost += int64(s.Len())
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.spent+cost <= allowance && k.add(&f) == nil { // an error matters only if it waits
		k.spent += cost
		return
	}
	f.Input.Spans, f.Output, f.since = hold(f.Input.Spans), hold(f.Output), time.Now()
	k.waiting[f.Offset] = &f
}

func hold(spans []span.Span) []span.Span {
	held := slices.Clone(spans)
	for i := range held {
		held[i].Piece = held[i].Hold()
	}
	return held
}

// written says that the result at offset is in the output.
func (k *keeper) written(offset int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.drop(offset)
}

func (k *keeper) drop(offset int64) {
	if f := k.waiting[offset]; f != nil {
		f.Input.Clear()
		span.ReleaseAll(f.Output)
		delete(k.waiting, offset)
	}
}

// addWaiting adds the results that have waited so long, and renews the allowance.
func (k *keeper) addWaiting(age time.Duration) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.spent = 0
	for offset, f := range k.waiting {
		if time.Since(f.since) >= age {
			if err == nil {
				err = k.add(f)
			}
			k.drop(offset)
		}
	}
	return err
}

func (k *keeper) add(f *finished) error {
	stretch, err := stretchOf(f.Offset-f.base, f.Input)
	if err != nil {
		return err
	}
	r := checkpoint.Result{Stretch: stretch, Of: f.of, Files: f.files, Status: f.Status, Header: f.Header, HeaderLines: f.HeaderLines, Redone: f.redone}
	if e := f.Failure; e != nil {
		r.Error = &checkpoint.Error{Status: e.Status, What: e.What, Where: e.Where, Reason: e.Reason}
	}
	output := make([]buffer.Piece, len(f.Output))
	for i, s := range f.Output {
		output[i] = s.Piece
	}
	return k.file.Add(r, output)
}

// deliveryOf returns what keep was given, for records that match r.
func deliveryOf(r checkpoint.Result, records span.Queue) sink.Delivery {
	d := sink.Delivery{Input: records, Status: r.Status, Header: r.Header, HeaderLines: r.HeaderLines}
	if e := r.Error; e != nil {
		d.Failure = &failure.Error{Status: e.Status, What: e.What, Where: e.Where, Reason: e.Reason}
	}
	if r.Size > 0 {
		d.Output = []span.Span{{Piece: r.Output}}
	}
	return d
}
