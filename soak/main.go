// Soak runs gomap thousands of times with random flags, inputs and faults, and
// checks how each run ends: with exactly the right bytes, or with a status and a
// message that the fault explains. No run may hang, or leave a process or a file.
//
//	go run ./soak -runs 2000
//	go run ./soak -seed 1 -only 437
//
// The seed and a run's number fix its scenario, though not its timing. The
// command that gomap runs is this program again, so the oracle shares its code.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// The first arguments that give this program a part to play in a run.
const (
	asCommand  = "as-command"
	asIdler    = "as-idler"
	asConfiner = "as-confiner"
)

type options struct {
	runs, only, parallel int
	seed                 uint64
	gomap                string
	patience, grace      time.Duration
}

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case asCommand:
			return runCommand(args[1:])
		case asIdler:
			time.Sleep(forever)
			return nil
		case asConfiner:
			return confine(args[1:])
		}
	}
	var o options
	flag.IntVar(&o.runs, "runs", 100, "how many runs")
	flag.Uint64Var(&o.seed, "seed", 1, "which campaign")
	flag.IntVar(&o.only, "only", 0, "repeat run `N` alone, show it, and keep its files")
	flag.StringVar(&o.gomap, "gomap", "", "the binary to test (default: build this module)")
	flag.IntVar(&o.parallel, "parallel", 2*runtime.GOMAXPROCS(0), "how many runs at once")
	flag.DurationVar(&o.patience, "patience", 3*time.Minute, "how long gomap may take before it is said to hang")
	flag.DurationVar(&o.grace, "grace", 10*time.Second, "how long a process may outlive gomap before it is said to leak")
	flag.Parse()
	switch {
	case flag.NArg() > 0, o.runs < 1, o.only < 0, o.parallel < 1:
		return errors.New("-runs, -only and -parallel take positive numbers, and there are no arguments")
	case runtime.GOOS != "linux":
		return errors.New("it needs Linux, whose /proc shows what a run leaves behind")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return campaign(ctx, o)
}

func campaign(ctx context.Context, o options) error {
	l, err := newLab(ctx, o)
	if err != nil {
		return err
	}
	first, last := 1, o.runs
	if o.only > 0 {
		first, last = o.only, o.only
		defer fmt.Println("its files are kept in", l.dir)
	} else {
		defer l.remove()
	}

	counts := newTally(o)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(o.parallel)
	for n := first; n <= last && running.Err() == nil; n++ {
		group.Go(func() error {
			r, err := l.run(running, n)
			if err != nil {
				return fmt.Errorf("run %d: %w", n, err)
			}
			counts.add(r)
			return nil
		})
	}
	err = group.Wait()
	counts.print()
	return errors.Join(err, counts.err())
}
