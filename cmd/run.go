package cmd

import (
	"context"
	"fmt"
	"os"

	"github.com/gomap/gomap/pipeline"
)

// run does what c asks, on the standard streams.
func run(c config, con *console) error {
	c.Stderr = con
	c.Failed = func(e *pipeline.Error) { con.say(e.Error()) }
	c.Notice = func(text string) {
		if !c.quiet {
			con.say(text)
		}
	}
	r := &relay{con: con}
	return r.during(func(ctx context.Context) error {
		job, err := r.start(ctx, c.Config, os.Stdin, os.Stdout)
		if err != nil {
			return err
		}
		return job.Wait()
	})
}

func holdingLines(h []pipeline.Holding) []string { return []string{fmt.Sprint(h)} }
