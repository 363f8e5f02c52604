package pipeline

import (
	"cmp"
	"os"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/timings"
)

// rank reads the Timings, if there are any, before this run's Log can replace them.
func (f *feed) rank() error {
	c := f.c
	if c.Timings == "" {
		return nil
	}
	earlier, err := timings.Read(c.Timings)
	f.ranking = &timings.Ranking{Timings: earlier, Part: c.Part, Parts: c.Parts, MaxMemory: f.setup.MaxMemory / 2}
	f.setup.schedule.Expected = f.ranking.Expected
	return cmp.Or(
		failure.If(c.Way != Each, "%v needs %v, where each record is a job", option.Timings, option.Each),
		failure.If(c.Parts > 1 && isSameFile(c.Timings, c.Log), "%v would replace %v, and every part must read the same", option.Log, option.Timings),
		err,
	)
}

// readInput gives c the records of the run.
func (f *feed) readInput(c source.Consumer) error {
	if f.ranking != nil {
		return f.ranking.Read(f.input, f.run.Pool, c)
	}
	return f.input.Read(f.run.Pool, c)
}

func isSameFile(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return a == b || os.SameFile(infoA, infoB)
}
