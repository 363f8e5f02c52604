package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gomap/gomap/internal/startup"
)

// declared holds the InWorker hooks of this program. Package initialisation
// fills it alike in the coordinator and in every worker.
var declared struct {
	sync.Mutex
	byName map[string]*Hook
}

var errUndeclared = errors.New("the worker's program does not declare it: call hooks.InWorker at package level, and run the same program on every node")

// InWorker declares a WorkerInit hook, which a worker finds again by its name.
// Call it at package level, so that the worker makes the same call:
//
//	var loadModel = hooks.InWorker("load model", load)
//
// Like any hook, it runs only if it is added to the registry. InWorker panics
// after pipeline.Serve, and if the name is taken.
func InWorker(name string, f Func) *Hook {
	declared.Lock()
	defer declared.Unlock()
	switch {
	case declared.byName[name] != nil:
		panic(fmt.Sprintf("hooks: InWorker(%q) is declared twice", name))
	case startup.Over():
		panic(fmt.Sprintf("hooks: InWorker(%q) comes too late for a worker to see it: call it at package level", name))
	case f == nil:
		panic(fmt.Sprintf("hooks: InWorker(%q) needs a function", name))
	}
	if declared.byName == nil {
		declared.byName = make(map[string]*Hook)
	}
	h := &Hook{phase: WorkerInit, name: name, f: f}
	declared.byName[name] = h
	return h
}

// A reference stands for a WorkerInit hook on its way to a worker.
type reference struct {
	// Hook is a name or a command. It is bytes because a command need not be
	// UTF-8, and JSON would alter a string that is not.
	Hook  []byte
	Shell bool `json:",omitempty"`
}

// MarshalJSON implements [json.Marshaler]. It keeps only the hooks that can reach
// another process of the same program: those of WorkerInit.
func (r *Registry) MarshalJSON() ([]byte, error) {
	references := []reference{}
	for _, h := range r.hooks(WorkerInit) {
		references = append(references, reference{[]byte(h.name), h.isShell()})
	}
	return json.Marshal(references)
}

// UnmarshalJSON implements [json.Unmarshaler]. A hook that this program does not
// declare fails when it is run.
func (r *Registry) UnmarshalJSON(text []byte) error {
	var references []reference
	err := json.Unmarshal(text, &references)
	for _, ref := range references {
		r.Add(ref.resolve())
	}
	return err
}

func (ref reference) resolve() *Hook {
	name := string(ref.Hook)
	if ref.Shell {
		return Shell(WorkerInit, name)
	}
	declared.Lock()
	defer declared.Unlock()
	h := declared.byName[name]
	return &Hook{phase: WorkerInit, name: name, f: func(ctx context.Context, e *Event) error {
		if h == nil {
			return errUndeclared
		}
		for _, pair := range e.Env { // so that it sees what earlier hooks have added
			name, value, _ := strings.Cut(pair, "=")
			_ = os.Setenv(name, value) // a pair without a name sets nothing
		}
		return h.f(ctx, e)
	}}
}
