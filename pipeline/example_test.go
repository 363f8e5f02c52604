package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/pipeline"
)

func ExampleRun() {
	// main begins with pipeline.Serve().
	cfg := pipeline.Config{Command: []string{"tr", "a-z", "A-Z"}}
	if err := pipeline.Run(context.Background(), cfg, strings.NewReader("one\ntwo\n"), os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ONE
	// TWO
}

// At package level, so that each worker registers it too.
var parse = pipeline.Register("parse", strconv.Atoi)

func ExampleMap() {
	words := pipeline.Values(slices.Values([]string{"1", "20", "300"}))
	for n, err := range pipeline.Map(context.Background(), parse, words, pipeline.Options{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(n + 1)
	}
	// Output:
	// 2
	// 21
	// 301
}

func ExampleMap_keepGoing() {
	words := pipeline.Values(slices.Values([]string{"1", "two", "3"}))
	for n, err := range pipeline.Map(context.Background(), parse, words, pipeline.Options{KeepGoing: true}) {
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(n)
	}
	// Output:
	// 1
	// parse failed on record 2: strconv.Atoi: parsing "two": invalid syntax
	// 3
}

var translate = pipeline.RegisterWorker("translate", func() (pipeline.Worker[string, string], error) {
	french := map[string]string{"one": "un", "two": "deux"} // loaded once in each worker
	return pipeline.Worker[string, string]{
		Process: func(words []string) ([]string, error) {
			for i, word := range words {
				words[i] = french[word]
			}
			return words, nil
		},
	}, nil
})

func ExamplePool() {
	ctx := context.Background()
	pool := pipeline.NewPool(translate, pipeline.PoolOptions{Options: pipeline.Options{Workers: 2}})
	if err := pool.Start(ctx); err != nil {
		log.Fatal(err)
	}
	// Any number of goroutines may do this at once.
	fmt.Println(pool.Submit("one", "two").Wait(ctx))
	if err := pool.Stop(); err != nil {
		log.Fatal(err)
	}
	// Output: [un deux] <nil>
}
