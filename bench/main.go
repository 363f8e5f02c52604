// Bench checks gomap's claims about speed and memory. It runs gomap, its peers
// and the limit in turns on generated data, checks what each one prints, and
// lists the times, each figure against its target, and a summary, in Markdown.
//
// The limit is the input split beforehand into one piece per core, with that
// many copies of the command running at once, each with a reader of its own.
// Absolute times drift, so every ratio compares medians from the same run.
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
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cores is how many workers the peers and the limit get. It is gomap's default.
var cores = runtime.GOMAXPROCS(0)

type options struct {
	pick           *regexp.Regexp
	rounds         int
	budget, cutoff time.Duration
	scale          float64
	gomap, against string
	data, docs     string
	quick, list    bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := run(parseFlags()); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	opts := options{pick: regexp.MustCompile("")}
	flag.Func("run", "run only the workloads whose name matches `regexp`; ^S gives all of the summary", func(s string) (err error) {
		opts.pick, err = regexp.Compile(s)
		return err
	})
	flag.IntVar(&opts.rounds, "rounds", 3, "the fewest timed runs of a contender that a target needs")
	flag.DurationVar(&opts.budget, "budget", 6*time.Second, "add rounds until those contenders have run this long together")
	flag.DurationVar(&opts.cutoff, "cutoff", 5*time.Second, "stop a peer after this long, unless a target needs it")
	flag.Float64Var(&opts.scale, "scale", 1, "multiply the size of the data by `factor`; the targets are set for 1")
	flag.StringVar(&opts.gomap, "gomap", "./gomap", "`path` of the binary to measure")
	flag.StringVar(&opts.against, "against", "", "compare with the gomap at `path`, and not with the peers")
	flag.StringVar(&opts.data, "data", "", "keep and reuse the generated data in `folder` (default: a temporary one)")
	flag.StringVar(&opts.docs, "docs", "", "after a run of all of the summary at scale 1, update its table and the chart in `folder`")
	flag.BoolVar(&opts.quick, "quick", false, "run only the contenders that the targets need")
	flag.BoolVar(&opts.list, "list", false, "list the workloads and exit")
	flag.Parse()
	return opts
}

func (o options) picks(w workload) bool { return o.pick.MatchString(w.name) }

// publishes reports whether the run is complete enough to replace the figures in the docs.
func (o options) publishes() bool {
	leftOut := func(w workload) bool { return w.summarized() && !o.picks(w) }
	return o.docs != "" && o.scale == 1 && !o.quick && !slices.ContainsFunc(workloads(), leftOut)
}

func run(opts options) error {
	picked := slices.DeleteFunc(workloads(), func(w workload) bool { return !opts.picks(w) })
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
	docs, err := filepath.Abs(opts.docs) // the lab is another directory
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	l, err := openLab(ctx, opts, picked)
	if err != nil {
		return err
	}
	defer l.close()

	fmt.Printf("%s, data at scale %g; %s.\n", platform(), opts.scale, versions(ctx))
	if opts.against != "" {
		return l.compare(ctx, os.Stdout, picked)
	}
	outcomes, err := l.measure(ctx, os.Stdout, picked)
	if err != nil || !opts.publishes() {
		return err
	}
	return errors.Join(
		updateSummary(filepath.Join(docs, "performance.md"), outcomes),
		os.WriteFile(filepath.Join(docs, "speed.svg"), chart(outcomes), 0o644),
	)
}
