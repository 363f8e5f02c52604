// Bench checks gomap's claims about speed and memory. It runs gomap, its peers
// and the limit in turns on generated data, checks what each one prints, and
// writes two Markdown tables: the times, and each figure against its target.
//
// The limit is the input split beforehand into one piece per core, with that
// many copies of the command running at once, unordered. Absolute times drift,
// so every ratio compares medians from the same run.
//
// The exit status is 1 if gomap failed or printed the wrong bytes. A missed
// target, and a peer that is missing or fails, are only reported.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cores is how many workers the peers and the limit get. It is gomap's default.
var cores = runtime.GOMAXPROCS(0)

type options struct {
	pick   *regexp.Regexp
	rounds int
	scale  float64
	cutoff time.Duration
	gomap  string
	data   string
	quick  bool
	list   bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var err error
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		err = relay(os.Args[2:])
	} else {
		err = run(parseFlags())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	opts := options{pick: regexp.MustCompile("")}
	flag.Func("run", "run only the workloads whose name matches `regexp`", func(s string) (err error) {
		opts.pick, err = regexp.Compile(s)
		return err
	})
	flag.IntVar(&opts.rounds, "rounds", 3, "timed runs of each contender; millisecond workloads get many times more")
	flag.Float64Var(&opts.scale, "scale", 1, "multiply the size of the data by `factor`; the targets are set for 1")
	flag.DurationVar(&opts.cutoff, "cutoff", 10*time.Second, "stop a peer after this long, or three times that if a target needs it")
	flag.StringVar(&opts.gomap, "gomap", "./gomap", "`path` of the binary to measure")
	flag.StringVar(&opts.data, "data", "", "keep and reuse the generated data in `folder` (default: a temporary one)")
	flag.BoolVar(&opts.quick, "quick", false, "run only the contenders that the targets need")
	flag.BoolVar(&opts.list, "list", false, "list the workloads and exit")
	flag.Parse()
	return opts
}

func run(opts options) error {
	picked := slices.DeleteFunc(workloads(), func(w workload) bool { return !opts.pick.MatchString(w.name) })
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q (-run picks workloads)", flag.Arg(0))
	case opts.rounds < 1 || opts.scale <= 0 || opts.cutoff <= 0:
		return errors.New("-rounds, -scale and -cutoff must be positive")
	case len(picked) == 0:
		return fmt.Errorf("no workload matches %q (-list names them)", opts.pick)
	case opts.list:
		for _, w := range picked {
			fmt.Printf("%-18s %s\n", w.name, w.about)
		}
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	l, err := openLab(ctx, opts, picked)
	if err != nil {
		return err
	}
	defer l.close()

	r := startReport(os.Stdout, opts, versions(ctx))
	for _, w := range picked {
		if name := missing(w.needs...); name != "" {
			r.skip(w, name)
			continue
		}
		results, err := l.race(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r.add(w, results)
	}
	return r.finish()
}
