package pipeline

import (
	"context"

	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/function"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/workerproc"
	"github.com/gomap/gomap/workerproc/serve"
)

// A Func is a function that workers can find by name. Closures do not survive
// exec, so each process must make its Funcs for itself, at package level:
//
//	var upper = pipeline.Register("upper", toUpper)
type Func[In, Out any] struct {
	inner *function.Func[In, Out]
}

// A Codec carries values between processes. By default strings and byte slices
// travel as they are, and all other types as JSON.
type Codec[T any] interface {
	// Append appends the encoding of v to dst.
	Append(dst []byte, v T) ([]byte, error)
	// Decode reverses Append. It may keep data.
	Decode(data []byte) (T, error)
}

// Register makes a Func that handles one record at a time. It panics if the name
// is taken, or if [Serve] has been called.
func Register[In, Out any](name string, each func(In) (Out, error)) *Func[In, Out] {
	f := function.New[In, Out](name)
	serve.Register(name, func() (serve.Handler, error) { return f.HandleEach(each), nil })
	return &Func[In, Out]{f}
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
	f := function.New[In, Out](name)
	serve.Register(name, func() (_ serve.Handler, err error) {
		defer function.Explain("the init of "+name, &err)
		w, err := init()
		return f.HandleBatch(w.Reset, w.Process), err
	})
	return &Func[In, Out]{f}
}

// WithCodecs replaces those of f's codecs that are given, and returns f. Like
// Register, it panics after [Serve].
func (f *Func[In, Out]) WithCodecs(in Codec[In], out Codec[Out]) *Func[In, Out] {
	if workerproc.Served() {
		panic("gomap: WithCodecs comes too late for a worker to see it; call it at package level")
	}
	if in != nil {
		f.inner.In = in
	}
	if out != nil {
		f.inner.Out = out
	}
	return f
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
	function.Begin(d, s.schedule)
	return d, nil
}
