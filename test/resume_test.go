package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// sieve drops the multiples of 3 among its arguments or else its input, and fails
// on the multiples of 997. Its pause makes a job last for several checkpoints.
const sieve = `#!/bin/sh
sleep 0.02
if [ $# -gt 0 ]; then printf '%s\n' "$@"; else cat; fi |
	awk '$1 % 997 == 0 { exit 3 } $1 % 3 { print } ENVIRON["GOMAP_SENTINEL"] { print "." }'
`

// TestResumeAfterKill kills gomap at random moments and resumes it each time. The
// output and the rejects must be those of an unbroken run.
func TestResumeAfterKill(t *testing.T) {
	for _, tc := range []struct {
		name           string
		job            killedJob
		kills, records int
	}{
		{"filter", killedJob{flags: "--block 200 -i in", output: "out"}, 100, 5000},
		{"pipe to gzip", killedJob{flags: "--block 200 < <(cat in)", output: "out.gz"}, 10, 5000},
		{"persistent", killedJob{flags: "--sentinel . --recycle 50 -i in", output: "out"}, 10, 5000},
		{"each", killedJob{flags: "-x -i in", output: "out"}, 10, 150},
		{"many", killedJob{flags: "-X -n40 -i in", output: "out"}, 10, 5000},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			job := tc.job
			job.prepare(t, tc.records)
			random := rand.New(rand.NewPCG(1, uint64(tc.kills)))
			for kills := 0; kills < tc.kills; {
				// A moment is counted from the start or, so that the job advances even on
				// a slow machine, from the next checkpoint.
				delay, fromCheckpoint := time.Duration(random.IntN(150))*time.Millisecond, random.IntN(3) == 0
				killed := job.run(t, 1+random.IntN(4), func(hasEnded func() bool) {
					if before := job.checkpoint(); fromCheckpoint {
						eventually(patience, func() bool { return hasEnded() || job.checkpoint() != before })
					}
					time.Sleep(delay)
				})
				if killed {
					kills++
				}
			}
			if job.run(t, 4, func(hasEnded func() bool) { eventually(patience, hasEnded) }) {
				t.Fatalf("still running after %v", patience)
			}
		})
	}
}

// A killedJob runs the sieve under --resume, over and over.
type killedJob struct {
	flags, output string

	box                     sandbox
	wantOutput, wantRejects string
}

// prepare writes the input, which ends on a record that fails.
func (j *killedJob) prepare(t *testing.T, records int) {
	var input, output, rejects strings.Builder
	const last = 6 * 997
	for n := last - records + 1; n <= last; n++ {
		fmt.Fprintln(&input, n)
		if n%997 == 0 {
			fmt.Fprintln(&rejects, n)
		} else if n%3 != 0 {
			fmt.Fprintln(&output, n)
		}
	}
	j.box, j.wantOutput, j.wantRejects = newSandbox(t), output.String(), rejects.String()
	for name, text := range map[string]string{"in": input.String(), "sieve": sieve} {
		if err := os.WriteFile(j.box.path(name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func (j *killedJob) checkpoint() string { return contents(j.box.path(j.output + ".gomap")) }

// run starts or continues the job, and kills it when wait returns. If the job has
// ended by then, run checks its files and removes them, so the next run starts anew.
func (j *killedJob) run(t *testing.T, workers int, wait func(hasEnded func() bool)) (killed bool) {
	t.Helper()
	cmd := j.box.command(fmt.Sprintf("exec gomap -j%d --resume -o %s --rejects bad %s sh sieve 2> stderr", workers, j.output, j.flags))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	wait(func() bool { return len(ended) > 0 })
	_ = cmd.Process.Kill() // it may have ended

	status, err := exitStatus(<-ended)
	if status == 128+int(syscall.SIGKILL) {
		return true
	}
	if status != 123 {
		t.Fatalf("got status %d (%v), want 123\n%s", status, err, contents(j.box.path("stderr")))
	}
	if err := compare(contents(j.box.path("bad")), j.wantRejects); err != nil {
		t.Fatalf("rejects: %v", err)
	}
	output, err := j.box.command("gzip -dcf " + j.output + " && rm out* bad").Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := compare(string(output), j.wantOutput); err != nil {
		t.Fatalf("output: %v", err)
	}
	return false
}
