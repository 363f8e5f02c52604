package cmd

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline"
)

// parse reads a command line whose words hold no spaces.
func parse(line string) (c config, err error) {
	root := newCommand(func(_ *cobra.Command, f flags, args []string) error {
		c, err = newConfig(f, args)
		return err
	})
	root.SetArgs(append([]string{}, strings.Fields(line)...))
	err = root.Execute()
	return c, err
}

func mustParse(t *testing.T, line string) config {
	t.Helper()
	c, err := parse(line)
	if err != nil {
		t.Fatalf("gomap %s: %v", line, err)
	}
	return c
}

func TestConfig(t *testing.T) {
	type (
		cfg     = pipeline.Config
		opts    = pipeline.Options
		sources = []pipeline.Source
	)
	words := strings.Fields
	for line, want := range map[string]cfg{
		"cat":                                 {},
		"-k -o - -- cat":                      {},
		"-j2 --workers=8 cat":                 {Options: opts{Workers: 8}},
		"-xc0 cat":                            {Way: pipeline.Each, Shell: true, Delimiter: "\x00"},
		"--sentinel= -p cat":                  {Way: pipeline.Persistent, Sentinel: new("")},
		"--header 0 --part 2/3 cat":           {Header: new(0), Part: 2, Parts: 3},
		"--ok-exit 1 --ok-exit 3 cat":         {OKExit: []int{1, 3}},
		"--rejects r cat":                     {Options: opts{KeepGoing: true}, Rejects: "r"},
		"--timeout 2 --rate 60/m cat":         {Options: opts{Timeout: 2 * time.Second, Rate: 1}},
		"--slot-env A=1,2 --slot-env B=x cat": {Options: opts{SlotEnv: map[string][]string{"A": {"1", "2"}, "B": {"x"}}}},

		"grep -n -j4 --help x": {Command: words("grep -n -j4 --help x")},
		"completion bash":      {Command: words("completion bash")},
		"help":                 {Command: words("help")},

		"-i a,b -i - cat :::: c d": {Inputs: words("a,b - c d")},
		"-P2 --jobs 3 -r cat":      {Options: opts{Workers: 3}},
		"-a f cat":                 {Way: pipeline.Each, Inputs: words("f")},
		"-a f cat :::: g":          {Way: pipeline.Each, Sources: sources{{File: "f"}, {File: "g"}}},
		"-I% cat :::: g":           {Way: pipeline.Each, Placeholder: new("%"), Sources: sources{{File: "g"}}},
		"-p cat :::: a":            {Way: pipeline.Persistent, Inputs: words("a")},
		"-x cat :::: a b":          {Way: pipeline.Each, Sources: sources{{File: "a"}, {File: "b"}}},
		"-X cat ::: a -j":          {Way: pipeline.Many, Sources: sources{{Records: words("a -j")}}},
		"cat :::":                  {Way: pipeline.Each, Sources: sources{{Records: []string{}}}},
		"cat :::: f ::: a :::+ b ::::+ g": {Way: pipeline.Each, Sources: sources{
			{File: "f"}, {Records: words("a")}, {Records: words("b"), Paired: true}, {File: "g", Paired: true},
		}},
	} {
		if want.Command == nil {
			want.Command = words("cat")
		}
		if got := mustParse(t, line).Config; !reflect.DeepEqual(got, want) {
			t.Errorf("gomap %s:\n got %+v\nwant %+v", line, got, want)
		}
	}
}

func TestUsageErrors(t *testing.T) {
	for line, want := range map[string]string{
		"":                     "no command",
		"::: a":                "no command",
		"--wrokers 2 cat":      "unknown flag: --wrokers",
		"-j":                   "needs an argument",
		"--stats=no cat":       "takes no value",
		"-j 5000 cat":          `--workers "5000": want a number from 1 to 4096`,
		"-j x -j 2 cat":        `--workers "x"`,
		"-j +1 --ssh a cat":    "a plain number on a cluster",
		"-0L1 cat":             "-L is a flag of xargs or GNU parallel: write -X -n N",
		"--onall cat":          "gomap has nothing like it",
		"-p -a f cat":          "--persistent cannot be used with --arg-file",
		"-n 0 cat":             `--batch "0"`,
		"--input= cat":         "must not be empty",
		"--worker-init= cat":   "must not be empty",
		"--slot-env A cat":     "want NAME=A,B,C",
		"--ssh a,,b cat":       "no empty item",
		"-0 -d x cat":          "--null cannot be used with --delimiter",
		"-x -p cat":            "--persistent cannot be used with --each",
		"-X --sentinel . cat":  "--sentinel cannot be used with --many",
		"-k --unordered cat":   "--keep-order cannot be used with --unordered",
		"-p cat ::: a":         "cannot be used with --persistent",
		"cat :::+ a":           "no source before it",
		"cat ::::":             "needs the name of a file",
		"--check echo ::: a b": "--check is for commands that read stdin",
	} {
		_, err := parse(line)
		if err == nil || !strings.Contains(err.Error(), want) || pipeline.ExitStatus(err) != 125 {
			t.Errorf("gomap %s: got %v, want status 125 and %q", line, err, want)
		}
	}
}

// The manual and the config meet only by the flags' names.
func TestEveryFlagHasAnEffect(t *testing.T) {
	values := map[string]string{"NAME=A,B,C": "A=1", "N/UNIT": "1/s", "K/N": "1/2"}
	t.Setenv("SLURM_JOB_ID", "")
	plain := mustParse(t, "cat")
	for f := range manual.Flags() {
		line := "--" + f.Name + " cat"
		switch {
		case f.Name == "help", f.Name == "usage", f.Name == "version", f.Name == "completion", f.Name == "keep-order":
			continue
		case f.Name == "slurm":
			if _, err := parse(line); err == nil {
				t.Error("--slurm is accepted outside an allocation")
			}
			continue
		case f.Arg != "":
			line = "--" + f.Name + " " + cmp.Or(values[f.Arg], "1") + " cat"
		}
		c := mustParse(t, line)
		if c.flags = plain.flags; reflect.DeepEqual(c, plain) {
			t.Errorf("gomap %s is the same as gomap cat", line)
		}
	}
}

func TestHookFlags(t *testing.T) {
	for given := hooks.BeforeSpawn; given <= hooks.AfterExit; given++ {
		c := mustParse(t, "--"+given.String()+" true cat")
		for p := hooks.BeforeSpawn; p <= hooks.AfterExit; p++ {
			if c.Hooks.Has(p) != (p == given) {
				t.Errorf("after --%s, Has(%s) is %v", given, p, c.Hooks.Has(p))
			}
		}
	}
}

func TestCommandLine(t *testing.T) {
	c := mustParse(t, `--check --workers 4 -d \t --stats jq .[0] :::: in`)
	if got, want := commandLine(c, true), `gomap -p -j 4 -d '\t' --stats jq '.[0]' :::: in`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFlagHint(t *testing.T) {
	for _, tt := range []struct {
		line   string
		status int
		flag   string
	}{
		{"cat --workers 8", 1, "--workers"},
		{"cat x --retries=2", 2, "--retries"},
		{"cat -j4", 1, "-j4"},
		{"grep -n -i x", 2, ""},
		{"java -jar x --help", 1, ""},
		{"cat -- --workers", 1, ""},
		{"-q cat --workers 8", 1, ""},
		{"nosuch --workers 8", 127, ""},
	} {
		err := withFlagHint(&pipeline.Error{Status: tt.status, What: "failed"}, mustParse(t, tt.line))
		want := "failed"
		if tt.flag != "" {
			want += "; if " + tt.flag + " was meant for gomap, put it before the command"
		}
		if err.Error() != want || pipeline.ExitStatus(err) != tt.status {
			t.Errorf("gomap %s: got %q (%d), want %q", tt.line, err, pipeline.ExitStatus(err), want)
		}
	}
}
