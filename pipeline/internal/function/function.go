// Package function carries Go values through a run: it makes records of them,
// applies a function to those in a worker, and makes values of the results.
package function

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/serve"
)

// A Func is the name of a function, and how its values travel.
type Func[In, Out any] struct {
	Name string
	In   Codec[In]
	Out  Codec[Out]
}

// New returns a Func with the default codecs.
func New[In, Out any](name string) *Func[In, Out] {
	return &Func[In, Out]{name, defaultCodec[In](), defaultCodec[Out]()}
}

// Explain says who *err is from, and turns a panic into one. It must be deferred.
func Explain(who string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v\n\n%s", who, cause, debug.Stack())
	} else if *err != nil {
		*err = fmt.Errorf("%s failed: %w", who, *err)
	}
}

// HandleEach returns the worker's handler for a function of one record.
func (f *Func[In, Out]) HandleEach(each func(In) (Out, error)) serve.Handler {
	return func(dst, batch []byte) (results []byte, done, failed int, err error) {
		defer Explain(f.Name, &err)
		results, failed = dst, 1
		undecodable := decodeEach(f.In, batch, func(in In) bool {
			var out Out
			if out, err = each(in); err == nil {
				results, err = appendRecord(results, f.Out, out)
			}
			if err == nil {
				done++
			}
			return err == nil
		})
		return results, done, failed, cmp.Or(err, undecodable)
	}
}

// HandleBatch returns the worker's handler for a function of a batch. reset may be nil.
func (f *Func[In, Out]) HandleBatch(reset func() error, process func([]In) ([]Out, error)) serve.Handler {
	format := prefixed()
	return func(dst, batch []byte) (results []byte, done, failed int, err error) {
		defer Explain(f.Name, &err)
		failed = format.Prefix(batch, len(batch), len(batch)).Records
		ins := make([]In, 0, failed)
		err = decodeEach(f.In, batch, appender(&ins))
		if err == nil && reset != nil {
			err = reset()
		}
		var outs []Out
		if err == nil {
			outs, err = process(ins)
		}
		if err == nil && len(outs) != failed {
			err = fmt.Errorf("it gave %s for %s", failure.Count(len(outs), "result"), failure.Count(failed, "record"))
		}
		for i := 0; i < len(outs) && err == nil; i++ {
			dst, err = appendRecord(dst, f.Out, outs[i])
		}
		if err != nil {
			return nil, 0, failed, err
		}
		return dst, len(outs), 0, nil
	}
}

// Encode appends one input as a record, unless it is too long.
func (f *Func[In, Out]) Encode(dst []byte, v In, maxRecord int) ([]byte, error) {
	grown, err := appendRecord(dst, f.In, v)
	if size := len(grown) - len(dst); size > maxRecord {
		return dst, fmt.Errorf("its %d bytes are more than MaxRecord", size)
	}
	return grown, err
}

// eachResult passes the results in d to yield, until that returns false.
func (f *Func[In, Out]) eachResult(pool *buffer.Pool, d sink.Delivery, yield func(Out) bool) (err error) {
	for i := range d.Output {
		if err = d.Output[i].Load(pool, prefixed()); err == nil {
			err = decodeEach(f.Out, d.Output[i].Bytes(), yield)
		}
		if err != nil {
			return fmt.Errorf("cannot decode a result of %s: %w", f.Name, err)
		}
	}
	return nil
}

// Results returns the results in d, up to the first that cannot be decoded.
func (f *Func[In, Out]) Results(pool *buffer.Pool, d sink.Delivery) ([]Out, error) {
	results := make([]Out, 0, d.Input.Records)
	err := f.eachResult(pool, d, appender(&results))
	return results, err
}

// Begin readies d for the records of the function that it is named after.
func Begin(d *driver.Driver, schedule config.Config) {
	d.Begin(schedule, protocol.Spec{Way: protocol.Function, Command: []string{d.Name}})
	d.Inlet.Describe(driver.Command{Format: prefixed(), ReplyFormat: prefixed(), Note: func(int) {}})
}

// Outlet returns an outlet that buffers nothing, and gives each delivery to deliver.
func Outlet(deliver func(sink.Delivery) error) driver.Outlet {
	return driver.Outlet{Sink: sinkFunc(deliver), Prompt: true}
}

type sinkFunc func(sink.Delivery) error

func (f sinkFunc) Deliver(d sink.Delivery) error { return f(d) }
func (sinkFunc) Flush() error                    { return nil }
func (sinkFunc) Close(error) error               { return nil }
