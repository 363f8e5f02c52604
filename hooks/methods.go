package hooks

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"weak"
)

// AddMethods registers, in one call, each of these methods that v has:
//
//	BeforeSpawn(context.Context, *Event) error
//	AfterSpawn(context.Context, *Event) error
//	BeforeBatch(context.Context, *Event) error
//	AfterExit(context.Context, *Event) error
//
// The registry keeps v alive until remove is called. The methods of equal values
// are the same hooks, so adding v twice runs them once.
//
// It is an error, and nothing is registered, if v has none of them or has one
// that could never run: one with another signature, one that needs a pointer
// receiver, or WorkerInit, since a value does not survive exec.
func (r *Registry) AddMethods(v any) (remove func(), err error) {
	return r.addMethods(func() any { return v })
}

// AddWeak is like [Registry.AddMethods], but does not keep v alive: once v has
// been collected, its hooks stop. That can be right after its last use, even
// while a variable still names it; see [runtime.KeepAlive].
func AddWeak[T any](r *Registry, v *T) (remove func(), err error) {
	w := weak.Make(v)
	return r.addMethods(func() any {
		if v := w.Value(); v != nil {
			return v
		}
		return nil
	})
}

// addMethods registers the methods of what owner returns, and keeps only owner.
func (r *Registry) addMethods(owner func() any) (remove func(), err error) {
	v := owner()
	if v == nil {
		return nil, errors.New("hooks: a nil value has no hook methods")
	}
	var entries []*entry
	for p := BeforeSpawn; p.valid(); p++ {
		name, declared := declaredMethod(reflect.TypeOf(v), p)
		switch {
		case !declared:
			continue
		case p == WorkerInit:
			return nil, fmt.Errorf("hooks: %T.%s would never run, since a value does not survive exec: use InWorker", v, name)
		case method(v, p) == nil:
			return nil, fmt.Errorf("hooks: %T.%s would never run: it must be a func(context.Context, *hooks.Event) error, and the value a pointer if its receiver is", v, name)
		}
		name = fmt.Sprintf("%T.%s", v, name)
		entries = append(entries, &entry{p, func() *Hook { return methodHook(owner(), p, name) }})
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("hooks: %T has no hook methods", v)
	}
	return r.add(entries...), nil
}

func methodHook(v any, p Phase, name string) *Hook {
	if v == nil {
		return nil
	}
	h := &Hook{phase: p, name: name, f: method(v, p)}
	if reflect.ValueOf(v).Comparable() {
		h.owner = v
	}
	return h
}

// declaredMethod looks for p's method on t and on *t, whatever its signature.
// The names are literals because otherwise the linker must keep every exported
// method of the program.
func declaredMethod(t reflect.Type, p Phase) (name string, ok bool) {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	var m reflect.Method
	switch p {
	case BeforeSpawn:
		m, ok = t.MethodByName("BeforeSpawn")
	case AfterSpawn:
		m, ok = t.MethodByName("AfterSpawn")
	case WorkerInit:
		m, ok = t.MethodByName("WorkerInit")
	case BeforeBatch:
		m, ok = t.MethodByName("BeforeBatch")
	case AfterExit:
		m, ok = t.MethodByName("AfterExit")
	}
	return m.Name, ok
}

type (
	beforeSpawner interface {
		BeforeSpawn(context.Context, *Event) error
	}
	afterSpawner interface {
		AfterSpawn(context.Context, *Event) error
	}
	beforeBatcher interface {
		BeforeBatch(context.Context, *Event) error
	}
	afterExiter interface {
		AfterExit(context.Context, *Event) error
	}
)

// method returns v's method for p, or nil.
func method(v any, p Phase) Func {
	if v, ok := v.(beforeSpawner); ok && p == BeforeSpawn {
		return v.BeforeSpawn
	}
	if v, ok := v.(afterSpawner); ok && p == AfterSpawn {
		return v.AfterSpawn
	}
	if v, ok := v.(beforeBatcher); ok && p == BeforeBatch {
		return v.BeforeBatch
	}
	if v, ok := v.(afterExiter); ok && p == AfterExit {
		return v.AfterExit
	}
	return nil
}
