package check

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gomap/gomap/workerproc/trial"
)

// A search looks for a way to split the input under which the output is the same.
type search struct {
	*exam
	plain   Verdict // the way to split that is taken without evidence
	guessed []byte  // the header that it rests on, if that took a real run

	others   [][]byte // records that are not known to pass, once some have been found to fail
	fallback *way     // to take in place of the plain one, if any

	best    *way    // the one that agrees so far
	against finding // the weightiest against the others
	shared  int     // lines that the output starts with, whether or not there are records
}

// A way is a way to split, and the records to try it on.
type way struct {
	Verdict
	records [][]byte
	head    []byte // the lines to drop
	last    finding

	precaution  bool // the Prefix looks like a header, and may not be needed
	firstTested bool // a record that prints has stood first
	passedFew   bool // and the way agreed on a few, so what differs on many is state
}

// ways returns those to try, the simplest first.
func (s *search) ways(all [][]byte) []way {
	ways := []way{{Verdict: s.plain, records: all}}
	add := func(prefix []byte, drop, stride int, records [][]byte) {
		ways = append(ways, way{Verdict: Verdict{Prefix: prefix, Drop: drop, Stride: stride}, records: records})
	}
	drop := s.OutputHeader
	if !s.Declared {
		drop = Unknown
		add(s.Header, Unknown, 0, all)
		add(s.Header, 1, 0, all) // a header that comes only with the first row
	}
	if s.Sized {
		return ways
	}
	if len(all) > 1 {
		add(slices.Concat(s.Header, all[0]), drop, 0, all[1:])
	}
	for _, stride := range []int{2, 3, 4, 5, 6, 8} {
		add(s.Header, drop, stride, all)
	}
	return ways
}

func (s *search) run(ctx context.Context) (err error) {
	if err := s.tryWays(ctx, s.Records); err != nil || s.Sized {
		return err
	}
	var bad []byte
	if s.mayHaveBad() {
		if bad, err = s.tryWithoutBad(ctx); err != nil {
			return err
		}
	}
	if err := s.findFallback(ctx); err != nil || bad == nil {
		return err
	}
	return s.testBad(ctx, bad)
}

func (s *search) tryWays(ctx context.Context, records [][]byte) error {
	began := time.Now()
	for i, w := range s.ways(records) {
		if w.Stride > 0 {
			if possible, err := s.mayStride(ctx, w); err != nil || !possible || time.Since(began) > searchTime {
				return err
			}
		}
		if err := s.test(ctx, &w); err != nil || w.last.kind <= varies {
			return err
		}
		s.suspect()
		if s.best = nil; i == 0 || w.last.kind == overwrites {
			s.against = w.last
		}
		if s.reply.isGiven() || w.last.kind == overwrites || w.last.kind == hindered || w.last.sumsUp || w.passedFew {
			break // no other way can help
		}
	}
	return nil
}

// mayStride rules out all strides in one run, for most commands that have none.
func (s *search) mayStride(ctx context.Context, w way) (bool, error) {
	if s.against.repeats { // on a prime number of records
		return false, nil
	}
	if s.pace()*2*fewest*commonStride > fewTime {
		return true, nil
	}
	r, err := s.try(ctx, w.Prefix, newPair(w.records, fewest, commonStride).twice())
	if err == nil {
		err = s.findHead(ctx, &w, r)
	}
	f := s.screen(&w, r)
	return f.kind == agrees && f.printed, err
}

// test tries w on a few records, in one run if that looks right, and then on many.
// That run starts within the input, as a later process does: a command that reads a
// header and prints it again would look right on any that starts with one.
func (s *search) test(ctx context.Context, w *way) error {
	stride := max(w.Stride, 1)
	n := s.affordable(fewest, few, fewTime, s.cost*time.Duration(stride))
	p := newPair(w.records, n, stride)
	first, err := s.try(ctx, w.Prefix, p.turned())
	if err == nil && len(s.results) == 1 && !s.Sized {
		err = s.rehearse(ctx, first)
	}
	if err == nil {
		err = s.findHead(ctx, w, first)
	}
	if err != nil {
		return err
	}
	if s.Sized && s.against.kind == untried {
		s.shared = s.sharedLines(w.head, first.Stdout)
	}
	if w.last = s.screen(w, first); w.last.kind != agrees {
		if s.suspect(); w.Stride > 0 || s.against.steady { // else the cause may be a clock
			return nil
		}
		if w.last, err = s.compare(ctx, w, p); err != nil || w.last.kind > varies {
			return err
		}
	}
	if safer, err := s.saferThan(ctx, w); err != nil {
		return err
	} else if safer != nil {
		*w = *safer
		return s.test(ctx, w)
	}
	if w.last.kind == agrees && w.last.printed {
		if err := s.testFirst(ctx, w, p); err != nil || w.last.kind > varies {
			return err
		}
		w.passedFew = true
	}
	if s.isProven(w) {
		s.best = new(*w)
		if s.trust(w.Verdict); !first.Hindered {
			s.Promising()
		}
	}
	if s.screened.Store(true); s.Sized && s.best != nil {
		return nil
	}

	if first.CPU > costlyTrial && s.best != nil {
		if s.reply.hurry(); !sleep(ctx, deferral*first.CPU) {
			return ctx.Err()
		}
	}
	if err := s.testMany(ctx, w, n); err != nil || w.last.kind != agrees || w.last.hindered {
		return err
	}
	if len(s.Seen()) < few && s.Over != nil && !s.Sized {
		return s.follow(ctx, w, n)
	}
	return nil
}

// follow tries w again as more of a live input comes. The run need not go ahead while
// the command has printed nothing, and it does not end before the last of these trials.
func (s *search) follow(ctx context.Context, w *way, n int) error {
	s.trust(w.Verdict)
	for tried := s.genuine; tried < few*few && w.last.kind == agrees; {
		wanted := tried + 1
		if w.last.printed || tried >= few {
			s.reply.hurry()
			s.screened.Store(false)
			wanted = few * few
		}
		for over := false; tried < wanted; tried = len(s.Seen()) {
			if over {
				return nil
			}
			select {
			case <-time.After(idlePatience):
			case <-s.Over:
				over = true
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := s.testMany(ctx, w, n); err != nil {
			return err
		}
	}
	return nil
}

// findHead fills in the lines that w drops, given a run of it on records.
func (s *search) findHead(ctx context.Context, w *way, run trial.Result) error {
	if w.Drop != Unknown {
		w.head, _ = s.cutLines(run.Stdout, w.Drop)
		return nil
	}
	alone, err := s.try(ctx, w.Prefix, nil)
	if s.accepts(alone) { // one that fails without records has no header
		w.head = alone.Stdout
	}
	w.Drop = s.lines(w.head)
	return err
}

// testMany tries w on as many records as is cheap, and at least n strides of them.
// If it prints nothing for those, it is worth trying on all that there are.
func (s *search) testMany(ctx context.Context, w *way, n int) error {
	seen, stride, cost := s.Seen(), max(w.Stride, 1), cmp.Or(s.pace(), manyTime/(many/8))
	records := slices.Concat(w.records, s.others, seen[min(s.genuine, len(seen)):])
	for _, size := range []int{s.affordable(0, many, manyTime, cost), min(len(records), int(fewTime/cost))} {
		var found finding
		var err error
		p := newPair(records, max(n, size/stride), stride)
		if size/stride > n { // or else a part of it has been run
			n, p = size/stride, p.ledByOddest()
			found, err = s.agreesWithRun(ctx, w, p)
		}
		if err == nil && found.kind == untried {
			found, err = s.compareMany(ctx, &way{Verdict: w.Verdict}, p)
		}
		if err != nil {
			return err
		}
		if found.kind != hindered && found.kind != fails { // those tell of one record, and not of the way
			w.last = found
		}
		if found.kind == agrees && found.printed {
			if err := s.testFirst(ctx, w, p); err != nil {
				return err
			}
		}
		if found.kind != agrees || found.printed || found.hindered {
			break
		}
	}
	if s.best = w; w.last.kind <= varies && !s.isProven(w) {
		w.last.kind = differs
	}
	return nil
}

// isProven reports whether it is enough that w agrees.
func (s *search) isProven(w *way) bool {
	if len(w.Prefix) > len(s.Header) && !w.precaution && (w.last.hindered || s.firstIsData(w.head)) {
		return false // every process would repeat the first record's effect, or start from its state
	}
	// Lines with nothing after them could be a total that happened to be 0.
	return w.last.printed || s.against.kind == untried && (len(w.head) == 0 || w.precaution || s.namesColumns(w.head))
}
