package hooks

import (
	"context"
	"slices"
	"sync"
)

// A Registry holds hooks in the order in which they were added. It is safe for
// concurrent use, also from within a hook. The zero value is ready to use, and a
// nil *Registry is an empty one to which nothing can be added.
type Registry struct {
	mu      sync.Mutex
	entries []*entry
	keeper  *keeper   // nil until a shell hook needs it
	parent  *Registry // of a scope
}

// An entry is one registration of a hook.
type entry struct {
	phase Phase
	hook  func() *Hook // nil once a weakly held owner has been collected
}

// Add registers h, and returns a function that undoes this registration. A hook
// that is registered several times runs once, in the place of the earliest, until
// all are undone. Neither adding nor removing affects a Run that has begun.
func (r *Registry) Add(h *Hook) (remove func()) {
	return r.add(&entry{h.phase, func() *Hook { return h }})
}

func (r *Registry) add(entries ...*entry) (remove func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return e.hook() == nil })
	r.entries = append(r.entries, entries...)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return slices.Contains(entries, e) })
	}
}

// hooks returns the distinct hooks of a phase, in order.
func (r *Registry) hooks(p Phase) []*Hook {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	hooks := r.parent.hooks(p)
	for _, e := range r.entries {
		if e.phase != p {
			continue
		}
		if h := e.hook(); h != nil && !slices.ContainsFunc(hooks, h.is) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// Has reports whether any hook is registered for p.
func (r *Registry) Has(p Phase) bool { return len(r.hooks(p)) > 0 }

// Run runs the hooks of a phase in order, in this process, and returns the first
// failure as an [*Error]. It stops there, except in AfterExit, where every hook
// gets its turn to clean up.
//
// Once ctx is done no further hook starts, and a running shell hook is ended
// along with what it started; so give AfterExit a context that outlives the work.
// What a finished hook left running no longer depends on ctx.
func (r *Registry) Run(ctx context.Context, p Phase, e *Event) error {
	var first error
	for _, h := range r.hooks(p) {
		if err := r.call(ctx, h, e); err != nil && first == nil {
			first = &Error{Phase: p, Hook: h.name, Err: err}
			if p != AfterExit {
				break
			}
		}
	}
	return first
}

func (r *Registry) call(ctx context.Context, h *Hook, e *Event) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !h.isShell():
		return h.f(ctx, e)
	case h.phase == WorkerInit:
		return runShell(ctx, h, e, runAttached)
	}
	k, err := r.holdKeeper()
	if err != nil {
		return err
	}
	defer k.busy.Done()
	return runShell(ctx, h, e, k.run)
}

// holdKeeper returns a keeper that stays open until the caller calls busy.Done.
func (r *Registry) holdKeeper() (*keeper, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.keeper == nil {
		k, err := newKeeper()
		if err != nil {
			return nil, err
		}
		r.keeper = k
	}
	r.keeper.busy.Add(1)
	return r.keeper, nil
}

// Scope returns a registry that has r's hooks, as they are at any time, but that
// is closed apart from r. Each run uses one, so that runs can share a registry.
func (r *Registry) Scope() *Registry { return &Registry{parent: r} }

// Close ends the shell hooks that are running in the coordinator, and whatever
// earlier ones left running. The registry keeps its hooks and stays usable.
func (r *Registry) Close() {
	if r == nil {
		return
	}
	r.mu.Lock()
	k := r.keeper
	r.keeper = nil
	r.mu.Unlock()
	if k != nil {
		k.close()
	}
}
