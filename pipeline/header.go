package pipeline

import (
	"bytes"
	"io"
	"time"

	"github.com/gomap/gomap/workerproc/protocol"
)

// outputHeader sees to it that the header, which every process prints, appears
// once: it is taken off each process's output, and given to the sink apart.
type outputHeader struct {
	needsProbe, probing bool
	rule                headerRule
	text                []byte
}

// A headerRule says what a process prints before its results: these very bytes,
// or so many lines.
type headerRule struct {
	exact     []byte
	lines     int
	delimiter []byte
}

// dealProbe runs the command on the input's header alone, to learn what it
// prints for that. The probe is no part of the order.
func (e *engine) dealProbe(now time.Time) bool {
	b := &batch{probe: true, offset: -1}
	e.isolate(b)
	e.header.needsProbe, e.header.probing = false, true
	e.redo = append([]*batch{b}, e.redo...)
	e.dealRedo(now)
	return true
}

func (w *worker) probing() bool { return len(w.batches) > 0 && w.batches[0].probe }

// probeEnded learns the header. A command that fails without rows has none.
func (e *engine) probeEnded(w *worker, status protocol.Status) {
	b := w.retire()
	defer e.dropOutput(b)
	if len(w.batches) == 0 {
		w.process = process{}
	}
	if status.Signal != 0 && e.mayRetry(b, commandFailed) {
		e.retry(b, commandFailed)
		return
	}
	if e.header.probing = false; status.Signal != 0 {
		e.stop(e.judge(w, status))
	} else if e.succeeded(status) {
		for _, s := range b.output {
			e.header.text = append(e.header.text, s.Bytes()...)
		}
		e.header.rule.exact = e.header.text
	}
}

// noteHeader acts on what the stripper of w has found so far.
func (e *engine) noteHeader(w *worker) {
	switch {
	case w.stripper.differs && e.way == Persistent:
		e.stop(e.checkHeader(w))
	case e.header.text == nil && e.header.rule.lines > 0 && w.stripper.lines == e.header.rule.lines:
		e.header.text = w.stripper.seen
	}
}

// checkHeader returns an Error if the process of w did not print the header.
func (e *engine) checkHeader(w *worker) *Error {
	if e.header.text == nil && len(w.stripper.seen) > 0 && e.settlesWith(w) {
		e.header.text = w.stripper.seen // fewer lines than declared, and no more will come
	}
	if !w.stripper.differs && len(w.stripper.seen) >= len(e.header.rule.exact) {
		return nil
	}
	return &Error{
		Status: StatusError, Node: w.slot.node.name,
		What: "the output of " + e.name + " does not start with what it prints for the header alone",
		Hint: "--output-header N says how many lines to keep only once; --header 0 treats the header as a record",
	}
}

// settlesWith reports whether the process of w was the last of the run.
func (e *engine) settlesWith(w *worker) bool {
	return e.eof && e.backlog.Records == 0 && e.active == len(w.batches)
}

// A stripper takes the header off the output of one process.
type stripper struct {
	seen    []byte
	lines   int
	differs bool // from the exact header; the rest is then discarded
}

// strip reads any of the next size bytes of r that are header, and returns how
// many are left.
func (s *stripper) strip(rule headerRule, r io.Reader, size int) (left int, err error) {
	for size > 0 && !s.differs && (len(s.seen) < len(rule.exact) || s.lines < rule.lines) {
		step := min(size, max(len(rule.exact)-len(s.seen), 1))
		s.seen = append(s.seen, make([]byte, step)...)
		if _, err := io.ReadFull(r, s.seen[len(s.seen)-step:]); err != nil {
			return 0, err
		}
		size -= step
		if rule.lines == 0 {
			s.differs = !bytes.HasPrefix(rule.exact, s.seen)
		} else if bytes.HasSuffix(s.seen, rule.delimiter) {
			s.lines++
		}
	}
	if s.differs {
		return 0, nil
	}
	return size, nil
}
