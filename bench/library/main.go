// Library uses gomap's Go API as an application would, for the benchmark to time.
//
//	library map             upper-case each line of stdin with Map
//	library pool            print the median round trip of one record through an idle Pool
//	library run COMMAND...  filter stdin through a command with Run
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gomap/gomap/pipeline"
)

var upper = pipeline.Register("upper", func(s string) (string, error) {
	return strings.ToUpper(s), nil
})

func main() {
	pipeline.Serve()
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 1 && args[0] == "map":
		return mapLines(ctx)
	case len(args) == 1 && args[0] == "pool":
		return timePool(ctx)
	case len(args) > 1 && args[0] == "run":
		return pipeline.Run(ctx, pipeline.Config{Command: args[1:]}, os.Stdin, os.Stdout)
	}
	return errors.New("usage: library map | pool | run COMMAND [ARG...]")
}

// mapLines reads all of its input first, as its Python counterpart does.
func mapLines(ctx context.Context) error {
	var input strings.Builder
	if info, err := os.Stdin.Stat(); err == nil {
		input.Grow(int(info.Size()))
	}
	if _, err := io.Copy(&input, os.Stdin); err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	for line, err := range pipeline.Map(ctx, upper, pipeline.Values(strings.Lines(input.String())), pipeline.Options{}) {
		if err != nil {
			return err
		}
		if _, err := out.WriteString(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func timePool(ctx context.Context) error {
	pool := pipeline.NewPool(upper, pipeline.PoolOptions{Options: pipeline.Options{Workers: 2}})
	if err := pool.Start(ctx); err != nil {
		return err
	}
	times := make([]time.Duration, 2000)
	for i := range times {
		start := time.Now()
		results, err := pool.Submit("a").Wait(ctx)
		times[i] = time.Since(start)
		if err == nil && !slices.Equal(results, []string{"A"}) {
			err = fmt.Errorf(`got %q, want "A"`, results)
		}
		if err != nil {
			return errors.Join(err, pool.Stop())
		}
	}
	slices.Sort(times)
	fmt.Println(times[len(times)/2])
	return pool.Stop()
}
