package hooks

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// declared holds the InWorker hooks of this program. Package initialisation
// fills it alike in the coordinator and in every worker.
var declared struct {
	sync.Mutex
	byName map[string]*Hook
	sealed bool
}

var errUndeclared = errors.New("the worker's program does not declare it: call hooks.InWorker at package level, and run the same program on every node")

// InWorker declares a WorkerInit hook, which a worker finds again by its name.
// Call it at package level, so that the worker makes the same call:
//
//	var loadModel = hooks.InWorker("load model", load)
//
// Like any hook, it runs only if it is added to the registry. InWorker panics
// after [Seal], and if the name is taken.
func InWorker(name string, f Func) *Hook {
	declared.Lock()
	defer declared.Unlock()
	switch {
	case declared.sealed:
		panic(fmt.Sprintf("hooks: InWorker(%q) comes too late for a worker to see it: call it at package level", name))
	case declared.byName[name] != nil:
		panic(fmt.Sprintf("hooks: InWorker(%q) is declared twice", name))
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

// Seal marks the point of the program that a worker never passes: from here on
// [InWorker] panics. pipeline.Serve calls it.
func Seal() {
	declared.Lock()
	defer declared.Unlock()
	declared.sealed = true
}

// A Ref stands for a WorkerInit hook on its way to a worker, as JSON.
type Ref struct {
	// Hook is a name or a command. It is bytes because a command need not be
	// UTF-8, and JSON would alter a string that is not.
	Hook  []byte `json:"hook"`
	Shell bool   `json:"shell,omitempty"`
}

// ForWorker returns the WorkerInit hooks, in order, for [RunInWorker].
func (r *Registry) ForWorker() []Ref {
	var refs []Ref
	for _, h := range r.hooks(WorkerInit) {
		refs = append(refs, Ref{Hook: []byte(h.name), Shell: h.isShell()})
	}
	return refs
}

// RunInWorker runs the hooks that refs stand for, as [Registry.Run] would. If
// this program does not declare one of them, none runs.
//
// Shell hooks join the caller's process group. When ctx is done the shell is
// killed, and what it started is left to whoever ends that group.
func RunInWorker(ctx context.Context, refs []Ref, e *Event) error {
	var r Registry
	for _, ref := range refs {
		h := ref.find()
		if h == nil {
			return &Error{Phase: WorkerInit, Hook: string(ref.Hook), Err: errUndeclared}
		}
		r.Add(h)
	}
	return r.Run(ctx, WorkerInit, e)
}

func (ref Ref) find() *Hook {
	if ref.Shell {
		return Shell(WorkerInit, string(ref.Hook))
	}
	declared.Lock()
	defer declared.Unlock()
	return declared.byName[string(ref.Hook)]
}
