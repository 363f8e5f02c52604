package serve

import (
	"fmt"
	"sync"

	"github.com/gomap/gomap/internal/startup"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A Handler runs a batch of length-prefixed records, and appends a prefixed
// result to dst for each of the first done. If it returns an error, that is
// about the next failed records.
type Handler func(dst, batch []byte) (results []byte, done, failed int, err error)

var functions struct {
	sync.Mutex
	byName map[string]func() (Handler, error)
}

// Register names a function for Spec.Command. Each worker calls open once,
// before it is ready. Register panics if the name is taken, or if Serve has been
// called: a worker would never get as far as registering it.
func Register(name string, open func() (Handler, error)) {
	functions.Lock()
	defer functions.Unlock()
	switch {
	case startup.Over():
		panic(fmt.Sprintf("gomap: function %q is registered after Serve, which workers never get past; register it at package level", name))
	case functions.byName[name] != nil:
		panic(fmt.Sprintf("gomap: function %q is registered twice", name))
	case functions.byName == nil:
		functions.byName = map[string]func() (Handler, error){}
	}
	functions.byName[name] = open
}

// function runs a Handler on each batch.
type function struct {
	*worker
	handle         Handler
	batch, results []byte
}

func newFunction(w *worker) (runner, error) {
	w.out.Waiter().Alone = false                // the function may have goroutines of its own
	open := functions.byName[w.spec.Command[0]] // no longer changes
	if open == nil {
		return nil, fmt.Errorf("function %q is not registered in the worker; register it at package level", w.spec.Command[0])
	}
	handle, err := open()
	if err != nil {
		return nil, err
	}
	return &function{worker: w, handle: handle}, nil
}

func (f *function) run(begin protocol.Begin) (err error) {
	if f.batch, err = f.in.ReadAll(f.batch[:0]); err != nil {
		return err
	}
	setenv(begin.Env)
	results, done, failed, err := f.call()
	f.results = results
	status := protocol.Status{Outcome: protocol.Outcome{Done: int64(done)}}
	if err != nil {
		status.Exit, status.Failed, status.Fault = 1, int64(failed), err.Error()
	}
	if _, err := f.out.Write(results); err != nil {
		return err
	}
	return f.end(status)
}

// call calls the handler, and ends the worker if that ends its goroutine, as t.Fatal does.
func (f *function) call() (results []byte, done, failed int, err error) {
	returned := false
	defer func() {
		if !returned { // a Handler turns a panic into an error
			panic("gomap: function " + f.spec.Command[0] + " called runtime.Goexit")
		}
	}()
	results, done, failed, err = f.handle(f.results[:0], f.batch)
	returned = true
	return results, done, failed, err
}
