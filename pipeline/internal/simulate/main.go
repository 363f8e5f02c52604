// Simulate runs one scenario of package sim, whose flags it takes, and prints how
// long it took and how much of their time the workers were at work. With -v first,
// it also prints what happened.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/gomap/gomap/pipeline/internal/sched/sim"
)

func main() {
	log.SetFlags(0)
	flags, verbose := strings.CutPrefix(strings.Join(os.Args[1:], " "), "-v ")
	s, err := sim.Parse(flags)
	if err != nil {
		log.Fatal(err)
	}
	r := sim.Run(s, verbose)
	fmt.Printf("%s%.4f s, %.1f%% at work, %d starts, %d events, %d MiB\n", r.Transcript, r.Took.Seconds(), 100*s.Share(r), r.Starts, r.Events, r.PeakMemory>>20)
	if !r.Ended || r.Failure != nil {
		os.Exit(1)
	}
}
