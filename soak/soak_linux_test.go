package main

import (
	"os"
	"reflect"
	"testing"
	"time"
)

// A campaign that finds nothing means something only if each check can fail.
func TestImpostorsAreCaught(t *testing.T) {
	for _, tc := range []struct {
		name, script string
		want         flaw
	}{
		{"honest", "cat", ""},
		{"drops a record", "sed 1d", wrongOutput},
		{"reorders", "tac", wrongOutput},
		{"fails for no reason", "cat; exit 125", wrongEnding},
		{"races", "cat; echo 'WARNING: DATA RACE' >&2", wrongEnding},
		{"leaves a file", `cat; : > "$TMPDIR/spill"`, leak},
		{"leaves a process", `cat; setsid sleep 100 & until grep -q ^sleep /proc/$!/cmdline; do :; done`, leak},
		{"hangs", "exec sleep 100", hang},
	} {
		t.Run(tc.name, func(t *testing.T) {
			l := &lab{options: options{patience: time.Minute, grace: 200 * time.Millisecond}, dir: t.TempDir()}
			if tc.want == hang {
				l.patience = 50 * time.Millisecond
			}
			if err := os.WriteFile(l.path("gomap"), []byte("#!/bin/sh\n"+tc.script+"\n"), 0o755); err != nil {
				t.Fatal(err)
			}
			run := l.newTrial(1, &scenario{
				format: formatNamed("lines"), command: behaviour{Format: "lines", Shape: copying}, sink: toPipe,
				input: input{source: fromPipe, records: [][]byte{[]byte("a\n"), []byte("b\n")}, files: []inputFile{{end: 2}}},
			})
			if err := run.prepare(); err != nil {
				t.Fatal(err)
			}
			f, err := run.play(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if f == nil {
				f = new(finding)
			}
			if f.flaw != tc.want {
				t.Errorf("found %q (%s), want %q", f.flaw, f.text, tc.want)
			}
			if left := run.marker.processes(); len(left) > 0 {
				t.Errorf("the campaign itself left %v", left)
			}
		})
	}
}

func TestCompareUnordered(t *testing.T) {
	const want = "key,id,text\na\n\"b\nb\"\nc"
	for _, tc := range []struct {
		got         string
		whole, part bool
	}{
		{"key,id,text\n\"b\nb\"\na\nc", true, true},
		{"key,id,text\na\n\"b\n", false, true},
		{"key,", false, true},
		{"a\nkey,id,text\n\"b\nb\"\nc", false, false},
		{"key,id,text\na\na\n", false, false},
		{"key,id,text\n\"b\nb\"\nca\n", false, false},
		{"key,id,text\na\nx", false, false},
	} {
		for partial, ok := range map[bool]bool{false: tc.whole, true: tc.part} {
			if err := compareUnordered(formatNamed("csv"), []byte(tc.got), []byte(want), partial); (err == nil) != ok {
				t.Errorf("%q, partial %t: %v", tc.got, partial, err)
			}
		}
	}
}

func TestScenariosRepeat(t *testing.T) {
	for n := range 30 {
		a, b := newScenario(newDice(1, n), abilities{}), newScenario(newDice(1, n), abilities{})
		a.fault.inject, b.fault.inject = nil, nil // functions are never equal
		if !reflect.DeepEqual(a, b) {
			t.Errorf("run %d is once %v, and once %v", n, a, b)
		}
	}
}
