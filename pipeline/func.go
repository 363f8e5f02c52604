package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/workerproc"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/serve"
)

// A Func is a function that workers can find by name. Closures do not survive
// exec, so each process must make its Funcs for itself, at package level:
//
//	var upper = pipeline.Register("upper", toUpper)
type Func[In, Out any] struct {
	name string
	in   Codec[In]
	out  Codec[Out]
}

// Register makes a Func that handles one record at a time. It panics if the name
// is taken, or if [Serve] has been called.
func Register[In, Out any](name string, each func(In) (Out, error)) *Func[In, Out] {
	f := newFunc[In, Out](name)
	serve.Register(name, func() (serve.Handler, error) { return f.handleEach(each), nil })
	return f
}

// A Worker is what one worker process does with its batches. Its functions are
// never called concurrently, and may share whatever state they close over.
type Worker[In, Out any] struct {
	// Reset, unless nil, is called before each batch.
	Reset func() error
	// Process returns one result for each record. An error fails them all.
	Process func(batch []In) ([]Out, error)
}

// RegisterWorker is like [Register] for a function that has state, or that is
// faster on many records at once. Each worker calls init before it is ready.
func RegisterWorker[In, Out any](name string, init func() (Worker[In, Out], error)) *Func[In, Out] {
	f := newFunc[In, Out](name)
	serve.Register(name, func() (_ serve.Handler, err error) {
		defer explain("the init of "+name, &err)
		w, err := init()
		return f.handleBatch(w), err
	})
	return f
}

func newFunc[In, Out any](name string) *Func[In, Out] {
	return &Func[In, Out]{name, defaultCodec[In](), defaultCodec[Out]()}
}

// WithCodecs replaces those of f's codecs that are given, and returns f. Like
// Register, it panics after [Serve].
func (f *Func[In, Out]) WithCodecs(in Codec[In], out Codec[Out]) *Func[In, Out] {
	if workerproc.Served() {
		panic("gomap: WithCodecs comes too late for a worker to see it; call it at package level")
	}
	if in != nil {
		f.in = in
	}
	if out != nil {
		f.out = out
	}
	return f
}

// explain, deferred, says who *err is from, and turns a panic into one.
func explain(who string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v\n\n%s", who, cause, debug.Stack())
	} else if *err != nil {
		*err = fmt.Errorf("%s failed: %w", who, *err)
	}
}

func (f *Func[In, Out]) handleEach(each func(In) (Out, error)) serve.Handler {
	return func(dst, batch []byte) (results []byte, done, failed int, err error) {
		defer explain(f.name, &err)
		results, failed = dst, 1
		undecodable := decodeEach(f.in, batch, func(in In) bool {
			var out Out
			if out, err = each(in); err == nil {
				results, err = appendRecord(results, f.out, out)
			}
			if err == nil {
				done++
			}
			return err == nil
		})
		return results, done, failed, cmp.Or(err, undecodable)
	}
}

func (f *Func[In, Out]) handleBatch(w Worker[In, Out]) serve.Handler {
	format := prefixed()
	return func(dst, batch []byte) (results []byte, done, failed int, err error) {
		defer explain(f.name, &err)
		failed = format.Prefix(batch, len(batch), len(batch)).Records
		ins := make([]In, 0, failed)
		err = decodeEach(f.in, batch, appender(&ins))
		if err == nil && w.Reset != nil {
			err = w.Reset()
		}
		var outs []Out
		if err == nil {
			outs, err = w.Process(ins)
		}
		if err == nil && len(outs) != failed {
			err = fmt.Errorf("it gave %s for %s", failure.Count(len(outs), "result"), failure.Count(failed, "record"))
		}
		for i := 0; i < len(outs) && err == nil; i++ {
			dst, err = appendRecord(dst, f.out, outs[i])
		}
		if err != nil {
			return nil, 0, failed, err
		}
		return dst, len(outs), 0, nil
	}
}

// encode appends one input as a record, unless it is too long.
func (f *Func[In, Out]) encode(dst []byte, v In, maxRecord int) ([]byte, error) {
	grown, err := appendRecord(dst, f.in, v)
	if size := len(grown) - len(dst); size > maxRecord {
		return dst, fmt.Errorf("its %d bytes are more than MaxRecord", size)
	}
	return grown, err
}

// eachResult passes the results in d to yield, until that returns false.
func (f *Func[In, Out]) eachResult(pool *buffer.Pool, d sink.Delivery, yield func(Out) bool) (err error) {
	for i := range d.Output {
		if err = d.Output[i].Load(pool, prefixed()); err == nil {
			err = decodeEach(f.out, d.Output[i].Bytes(), yield)
		}
		if err != nil {
			return fmt.Errorf("cannot decode a result of %s: %w", f.name, err)
		}
	}
	return nil
}

// startFunction returns a driver that is ready for the records of the named
// function. adjust may change how they are scheduled.
func startFunction(ctx context.Context, name string, o Options, adjust func(*config.Config)) (*driver.Driver, error) {
	s, err := newSetup(o, config.Function)
	if err != nil {
		return nil, err
	}
	adjust(&s.schedule)
	d, err := s.connect(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	if d.Log, err = eventlog.Open(ctx, o.Log, false, d.Stop); err != nil {
		nodes.Disconnect(d.Nodes)
		return nil, err
	}
	d.Begin(s.schedule, protocol.Spec{Way: protocol.Function, Command: []string{name}})
	d.Inlet.Describe(driver.Command{Format: prefixed(), ReplyFormat: prefixed(), Accepts: func(status int) bool { return status == 0 }, Note: func(int) {}})
	return d, nil
}

// A sinkFunc is a sink that buffers nothing.
type sinkFunc func(sink.Delivery) error

func (f sinkFunc) Deliver(d sink.Delivery) error { return f(d) }
func (sinkFunc) Flush() error                    { return nil }
func (sinkFunc) Close(error) error               { return nil }
