package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gomap/gomap/pipeline"
)

// forgetServe is the variable that makes this binary run mainWithoutServe.
const forgetServe = "PIPELINE_TEST_FORGET_SERVE"

// mainWithoutServe prints the error of each way into the library.
func mainWithoutServe() {
	if os.Getenv(forgetServe) == "again" {
		fmt.Fprintln(os.Stderr, "main ran again")
		return
	}
	_ = os.Setenv(forgetServe, "again")
	ctx := context.Background()
	fmt.Println(pipeline.Run(ctx, pipeline.Config{Command: []string{"cat"}}, strings.NewReader("a\n"), io.Discard))
	_, err := collect(pipeline.Map(ctx, obey, from("a"), pipeline.Options{}))
	fmt.Println(err)
	fmt.Println(pipeline.NewPool(obey, poolOf(1)).Start(ctx))
}

func TestForgettingServeIsAnErrorAndNoForkLoop(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(bounded(t), self)
	cmd.Env = append(os.Environ(), forgetServe+"=1")
	out, err := cmd.CombinedOutput()
	must(t, err)
	if text := string(out); strings.Count(text, "\n") != 3 || strings.Count(text, "pipeline.Serve") != 3 {
		t.Errorf("want three errors that name pipeline.Serve, and nothing else; got:\n%s", text)
	}
}

func TestRegisteringAfterServePanics(t *testing.T) {
	for name, late := range map[string]func(){
		"Register":       func() { pipeline.Register("late", obeyOrder) },
		"RegisterWorker": func() { pipeline.RegisterWorker("late", newCensus) },
		"WithCodecs":     func() { obey.WithCodecs(nil, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if cause := fmt.Sprint(recover()); !strings.Contains(cause, "package level") {
					t.Errorf("got panic %s, want one that says where to register", cause)
				}
			}()
			late()
		})
	}
}
