package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gomap/gomap/internal/startup"
)

// say returns a Func that prints a word as a shell hook's echo would.
func say(word string) Func {
	return func(_ context.Context, e *Event) error {
		_, err := fmt.Fprintln(e.Output, word)
		return err
	}
}

func newRegistry(t *testing.T, hooks ...*Hook) *Registry {
	r := new(Registry)
	t.Cleanup(r.Close)
	for _, h := range hooks {
		r.Add(h)
	}
	return r
}

// wantOutput runs a phase, and compares the words that its hooks print.
func wantOutput(t *testing.T, r *Registry, p Phase, want string) {
	t.Helper()
	var out strings.Builder
	check(t, r.Run(t.Context(), p, &Event{Output: &out}))
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("%s printed %q, want %q", p, got, want)
	}
	if r.Has(p) != (want != "") {
		t.Errorf("Has(%s) = %t", p, r.Has(p))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func wantPanic(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() { wantMessage(t, fmt.Errorf("%v", recover()), want) }()
	f()
}

func TestHooksRunOnceAndInOrder(t *testing.T) {
	a := New(BeforeSpawn, "same name", say("a"))
	r := newRegistry(t,
		a, Shell(BeforeSpawn, "echo b"), Shell(AfterExit, "echo b"),
		a, Shell(BeforeSpawn, "echo b"), New(BeforeSpawn, "same name", say("c")))
	wantOutput(t, r, BeforeSpawn, "a b c")
	wantOutput(t, r, AfterExit, "b")
	wantOutput(t, r, AfterSpawn, "")
}

func TestRemoveUndoesOneRegistration(t *testing.T) {
	r, h := newRegistry(t), New(BeforeBatch, "h", say("h"))
	first, second := r.Add(h), r.Add(h)
	first()
	first()
	wantOutput(t, r, BeforeBatch, "h")
	second()
	wantOutput(t, r, BeforeBatch, "")
}

func TestANilRegistryIsEmpty(t *testing.T) {
	var r *Registry
	wantOutput(t, r, BeforeSpawn, "")
	r.Close()
}

func TestAFailureStopsEveryPhaseButAfterExit(t *testing.T) {
	for p, want := range map[Phase]string{BeforeSpawn: "", AfterExit: "later\n"} {
		r := newRegistry(t,
			New(p, "first", func(context.Context, *Event) error { return io.ErrNoProgress }),
			Shell(p, "echo later; false"))
		var out strings.Builder
		err := r.Run(t.Context(), p, &Event{Output: &out})
		if e, ok := errors.AsType[*Error](err); !ok || *e != (Error{p, "first", io.ErrNoProgress}) || out.String() != want {
			t.Errorf("%s: printed %q and returned %v", p, &out, err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	var calls atomic.Int32
	r := newRegistry(t)
	shared := New(BeforeBatch, "shared", func(context.Context, *Event) error {
		calls.Add(1)
		r.Add(Shell(AfterExit, "true"))()
		return nil
	})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 100 {
				remove := r.Add(shared)
				if err := r.Run(t.Context(), BeforeBatch, &Event{}); err != nil {
					t.Error(err)
				}
				remove()
			}
		})
	}
	wg.Wait()
	if calls.Load() != 800 || len(r.entries) != 0 {
		t.Errorf("%d calls in 800 runs, and %d entries left", calls.Load(), len(r.entries))
	}
}

func TestSetenvReplacesAndLeavesTheOldSliceAlone(t *testing.T) {
	shared := append(make([]string, 0, 8), "A=1", "AB=2")
	e := Event{Env: shared}
	e.Setenv("A", "3")
	if !slices.Equal(e.Env, []string{"AB=2", "A=3"}) || !slices.Equal(shared[:3], []string{"A=1", "AB=2", ""}) {
		t.Errorf("Env = %q, and the old slice %q", e.Env, shared[:3])
	}
}

type owner struct{ name string }

func (o *owner) BeforeSpawn(ctx context.Context, e *Event) error { return say(o.name+"<")(ctx, e) }
func (o *owner) AfterSpawn(ctx context.Context, e *Event) error  { return say(o.name+"+")(ctx, e) }
func (o *owner) BeforeBatch(ctx context.Context, e *Event) error { return say(o.name+"*")(ctx, e) }
func (o *owner) AfterExit(ctx context.Context, e *Event) error   { return say(o.name+">")(ctx, e) }

type uncomparable []string

func (u uncomparable) AfterExit(ctx context.Context, e *Event) error { return say(u[0])(ctx, e) }

func TestMethodsRegisterTogetherAndOnce(t *testing.T) {
	r, a := newRegistry(t), &owner{"a"}
	var removes []func()
	for _, v := range []any{a, uncomparable{"u"}, a, &owner{"b"}, uncomparable{"v"}} {
		remove, err := r.AddMethods(v)
		check(t, err)
		removes = append(removes, remove)
	}
	remove, err := AddWeak(r, a)
	check(t, err)
	runtime.GC()
	for p, want := range map[Phase]string{BeforeSpawn: "a< b<", AfterSpawn: "a+ b+", BeforeBatch: "a* b*", AfterExit: "a> u b> v"} {
		wantOutput(t, r, p, want)
	}
	for _, remove := range append(removes, remove) {
		remove()
	}
	wantOutput(t, r, AfterExit, "")
}

func TestWeakHooksLiveAsLongAsTheirOwner(t *testing.T) {
	r, o := newRegistry(t), &owner{"o"}
	remove, err := AddWeak(r, o)
	check(t, err)
	runtime.GC()
	wantOutput(t, r, BeforeSpawn, "o<")
	runtime.KeepAlive(o)

	runtime.GC()
	wantOutput(t, r, BeforeSpawn, "")
	r.Add(Shell(AfterExit, "true"))
	if len(r.entries) != 1 {
		t.Errorf("%d entries, want those of the collected owner gone", len(r.entries))
	}
	remove()
}

type (
	childSide struct{ owner }
	misshapen struct{ owner }
)

func (*childSide) WorkerInit() {}
func (*misshapen) AfterExit()  {}

func TestMethodsThatWouldNeverRunAreRefused(t *testing.T) {
	r := newRegistry(t)
	for v, want := range map[any]string{
		&childSide{}: "use InWorker",
		&misshapen{}: "*hooks.misshapen.AfterExit would never run",
		owner{}:      "a pointer",
		"text":       "no hook methods",
		nil:          "nil",
	} {
		_, err := r.AddMethods(v)
		wantMessage(t, err, want)
	}
	_, err := AddWeak(r, &childSide{})
	wantMessage(t, err, "use InWorker")
	_, err = AddWeak(r, (*owner)(nil))
	wantMessage(t, err, "nil")
	wantOutput(t, r, BeforeSpawn, "")
}

var greet = InWorker("greet", say("hello"))

func TestWorkerHooksCrossAsJSON(t *testing.T) {
	r := newRegistry(t, Shell(WorkerInit, "echo '\xff'"), greet, Shell(AfterSpawn, "echo no"), greet)
	r.Add(&Hook{phase: WorkerInit, name: "stranger", f: say("no")})
	wire, err := json.Marshal(r)
	check(t, err)
	var inWorker Registry
	check(t, json.Unmarshal(wire, &inWorker))
	wantOutput(t, &inWorker, AfterSpawn, "")

	var out strings.Builder
	err = inWorker.Run(t.Context(), WorkerInit, &Event{Output: &out})
	wantMessage(t, err, "worker-init hook 'stranger' failed: the worker's program does not declare it")
	if out.String() != "\xff\nhello\n" {
		t.Errorf("printed %q", &out)
	}
}

func TestAWorkerHookThatCouldNotBeFoundAgainPanics(t *testing.T) {
	wantPanic(t, "InWorker", func() { New(WorkerInit, "closure", say("")) })
	wantPanic(t, "twice", func() { InWorker("greet", say("")) })
	startup.End()
	wantPanic(t, "package level", func() { InWorker("late", say("")) })
}
