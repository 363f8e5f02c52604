package hooks_test

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/gomap/gomap/hooks"
)

// The engine calls Run for each worker; these examples do so themselves.
func Example() {
	var r hooks.Registry
	defer r.Close()
	r.Add(hooks.New(hooks.BeforeSpawn, "pick a port", func(_ context.Context, e *hooks.Event) error {
		e.Setenv("PORT", fmt.Sprint(8000+e.Slot))
		return nil
	}))
	r.Add(hooks.Shell(hooks.BeforeSpawn, `echo "URL=http://localhost:$PORT" >> "$GOMAP_ENV"`))
	r.Add(hooks.Shell(hooks.BeforeSpawn, "exit 7"))

	e := hooks.Event{Slot: 2, Workers: 4, Output: os.Stderr}
	fmt.Println(r.Run(context.Background(), hooks.BeforeSpawn, &e))
	fmt.Println(e.Env)
	// Output:
	// before-spawn hook 'exit 7' exited 7
	// [PORT=8002 URL=http://localhost:8002]
}

var loadModel = hooks.InWorker("load model", func(_ context.Context, e *hooks.Event) error {
	fmt.Println("loading the model in slot", e.Slot)
	return nil
})

func ExampleInWorker() {
	var r hooks.Registry
	r.Add(loadModel)

	// Each worker does this, before any work.
	if err := r.Run(context.Background(), hooks.WorkerInit, &hooks.Event{Slot: 1}); err != nil {
		fmt.Println(err)
	}
	// Output: loading the model in slot 1
}

type reporter struct{ job string }

func (r *reporter) AfterExit(_ context.Context, e *hooks.Event) error {
	fmt.Printf("%s: slot %d exited %d\n", r.job, e.Slot, e.Exit)
	return nil
}

func ExampleAddWeak() {
	var r hooks.Registry
	owner := &reporter{job: "nightly"}
	if _, err := hooks.AddWeak(&r, owner); err != nil {
		fmt.Println(err)
	}
	if err := r.Run(context.Background(), hooks.AfterExit, &hooks.Event{Slot: 3, Exit: 1}); err != nil {
		fmt.Println(err)
	}
	runtime.KeepAlive(owner)

	runtime.GC()
	fmt.Println("registered after collection:", r.Has(hooks.AfterExit))
	// Output:
	// nightly: slot 3 exited 1
	// registered after collection: false
}
