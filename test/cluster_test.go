//go:build linux

package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gomap/gomap/test/cluster"
)

// TestCluster runs the real binary through each kind of launcher. Every case also
// checks that it leaves no process behind, here or on a node.
func TestCluster(t *testing.T) {
	type cases map[string]func(onCluster)
	everywhere := cases{
		"same bytes":           onCluster.sameBytes,
		"exact arguments":      onCluster.exactArguments,
		"missing command":      onCluster.missingCommand,
		"failing command":      onCluster.failingCommand,
		"hooks and slots":      onCluster.hooksAndSlots,
		"rejects":              onCluster.rejects,
		"resume":               onCluster.resume,
		"node killed":          func(r onCluster) { r.survivesNode("KILL") },
		"node terminated":      func(r onCluster) { r.survivesNode("TERM") },
		"node stopped":         func(r onCluster) { r.survivesNode("STOP") },
		"node killed, no more": func(r onCluster) { r.failsWithNode("KILL", "link dropped") },
		"gomap killed":         func(r onCluster) { r.endsOn(syscall.SIGKILL, false) },
		"Ctrl-C":               func(r onCluster) { r.endsOn(syscall.SIGINT, true) },
	}
	bin := cluster.Build(t, ".")
	for _, kind := range []struct {
		name  string
		start func(*testing.T, string) cluster.Cluster
		own   cases
	}{
		{"env", cluster.Plain, cases{
			"node stopped, no more": func(r onCluster) { r.failsWithNode("STOP", "fell silent") },
			"launcher's children":   onCluster.launcherChildren,
			"link stalls one way":   onCluster.linkStallsOneWay,
			"bad launchers":         onCluster.badLaunchers,
		}},
		{"ssh", cluster.SSH, cases{"environment": onCluster.environmentStaysHere, "bashrc": onCluster.bashrcIsNotRead}},
		{"slurm", cluster.Slurm, cases{"sbatch": onCluster.sbatch, "GPUs": onCluster.gpus}},
	} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			c := kind.start(t, bin)
			for _, group := range []cases{everywhere, kind.own} {
				for name, test := range group {
					t.Run(name, func(t *testing.T) {
						t.Parallel()
						test(onCluster{c.NewRun(t)})
					})
				}
			}
		})
	}
}

// onCluster has the cases as its methods.
type onCluster struct{ *cluster.Run }

// numbers returns the lines from 1 to n.
func (onCluster) numbers(n int) string {
	var lines []byte
	for i := range n {
		lines = fmt.Appendln(lines, i+1)
	}
	return string(lines)
}

// together returns a wrapper that runs its command only once it has been started
// on both nodes, so a run that ends has had work from both.
func (r onCluster) together(name string) string {
	return r.Script(name, `: > "$0.on.$GOMAP_NODE"
		until [ "$(ls "$0".on.* | wc -l)" = 2 ]; do sleep 0.01; done
		exec "$@"`)
}

func (r onCluster) sameBytes() {
	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, c := range map[string]struct {
		input, format string
		flags         []string
	}{
		"text":   {r.numbers(200_000), `%s\n`, nil},
		"binary": {"\n~.\r\n\x03\x04\xff\x00" + string(noise) + "\x00", `%s\0`, []string{"-0"}},
	} {
		want := r.Start(c.input, "tr", "1", "x").Wait().Stdout
		for _, way := range [][]string{
			{"tr", "1", "x"},
			{"--block", "200K", r.together(name + "-filter"), "tr", "1", "x"},
			{"-p", "--block", "200K", r.together(name + "-persistent"), "tr", "1", "x"},
		} {
			r.Expect(r.Gomap(c.input, slices.Concat(c.flags, way)...), 0, want)
		}
		end := c.input[len(c.input)-1:]
		few := strings.Join(strings.SplitAfterN(c.input, end, 21)[:20], "")
		r.Expect(r.Gomap(few, append(c.flags, "-x", r.together(name+"-each"), "printf", c.format)...), 0, few)
	}
}

func (r onCluster) exactArguments() {
	args := []string{"a  b", "", `'"\`, "$HOME `id` *;|", "~", "-n", "two\nlines", "\xff\x01"}
	show := r.Script("show", `cat >/dev/null; printf '<%s>' "$@"`)
	r.Expect(r.Gomap("1\n", append([]string{show}, args...)...), 0, "<"+strings.Join(args, "><")+">")
}

func (r onCluster) missingCommand() {
	r.Expect(r.Gomap("1\n", "no-such-command"), 127, "", "node ", "no-such-command: command not found")
}

func (r onCluster) failingCommand() {
	fail := r.Script("fail", `read n; echo $n; [ $n != 3 ] || { echo "bad $n" >&2; exit 7; }`)
	r.Expect(r.Gomap(r.numbers(9), "-n", "1", fail), 7, r.numbers(3), "bad 3\n", "node ", "exited 7")
}

func (r onCluster) hooksAndSlots() {
	got := r.Gomap(r.numbers(4), "-j", "2", "-n", "1", "--round-robin", "--slot-env", "GPU=a,b",
		"--before-spawn", `echo "SPAWN=$GOMAP_SLOT" >> "$GOMAP_ENV"`,
		"--worker-init", `echo "INIT=$GOMAP_NODE" >> "$GOMAP_ENV"`,
		"--before-batch", `echo BATCH=yes >> "$GOMAP_ENV"`,
		"--after-exit", `echo "$GOMAP_EXIT" >> "$RUN/exits"`,
		r.Script("show", `cat >/dev/null; [ "$SPAWN $INIT $BATCH" = "$GOMAP_SLOT $GOMAP_NODE yes" ] && echo "$GOMAP_NODE $GPU"`),
	).Wait()
	places := slices.Compact(slices.Sorted(strings.Lines(got.Stdout)))
	if exits := r.Read("exits"); got.Status != 0 || len(places) != 4 || exits != "0\n0\n0\n0\n" {
		r.Errorf("want each GPU of each node once, and four clean exits; got %+v and exits %q", got, exits)
	}
}

func (r onCluster) rejects() {
	picky := r.Script("picky", `while read n; do [ $n != 17 ] || exit 3; echo $n; done`)
	r.Expect(r.Gomap(r.numbers(40), "-n", "5", "--rejects", "rejects", picky), 123, strings.Replace(r.numbers(40), "17\n", "", 1))
	if got := r.Read("rejects"); got != "17\n" {
		r.Errorf("the rejects are %q", got)
	}
}

// resume ends a run as preemption does, with TERM.
func (r onCluster) resume() {
	stall := r.Script("stall", `while read n; do
		echo $n >> "$RUN/seen"
		[ $n != 50 ] || [ -e "$RUN/again" ] || sleep 1000
		echo $n
	done`)
	args := []string{"-n", "5", "-i", r.Write("in", r.numbers(100)), "-o", "out", "--resume", stall}
	first := r.Gomap("", args...)
	cluster.Await(r.T, "the early results", func() bool { return strings.HasPrefix(r.Read("out"), r.numbers(45)) })
	_ = syscall.Kill(first.PID(), syscall.SIGTERM)
	r.Expect(first, 143, "")
	r.AwaitNoProcess()
	r.Write("again", "")
	r.Write("seen", "")
	r.Expect(r.Gomap("", args...), 0, "")
	if out, seen := r.Read("out"), strings.Fields(r.Read("seen")); out != r.numbers(100) || slices.Contains(seen, "1") {
		r.Errorf("the second run saw %v and left %q", seen, out)
	}
}

// saboteur returns a command that copies its records. The first to meet record
// 105 sends a signal to its node, which is the parent of its worker, and hangs.
func (r onCluster) saboteur(signal string) string {
	return r.Script("saboteur", `copy() {
		echo $1
		if [ $1 = 105 ] && mkdir "$RUN/struck" 2>/dev/null; then
			kill -`+signal+` $(awk '/^PPid/ { print $2 }' /proc/$PPID/status)
			sleep 1000
		fi
	}
	if [ $# = 1 ]; then copy $1; else while read n; do copy $n; done; fi`)
}

func (r onCluster) survivesNode(signal string) {
	ways := [][]string{{"-n", "10"}}
	if signal == "KILL" {
		ways = append(ways, []string{"-p", "-n", "10"}, []string{"-x"})
	}
	for _, way := range ways {
		r.Expect(r.Gomap(r.numbers(200), append(way, "--retries", "1", r.saboteur(signal))...), 0, r.numbers(200))
		if err := os.Remove(r.Path("struck")); err != nil {
			r.Errorf("no node was lost: %v", err)
		}
	}
}

func (r onCluster) failsWithNode(signal, why string) {
	got := r.Gomap(r.numbers(200), "-n", "10", r.saboteur(signal)).Wait()
	if got.Status != 125 || !strings.HasPrefix(r.numbers(105), got.Stdout) {
		r.Errorf("want status 125 after a part of the output, got %+v", got)
	}
	r.Mentions(got.Stderr, "node ", why)
}

// endsOn signals gomap, or its whole group as a terminal does, while both nodes
// run commands that have children.
func (r onCluster) endsOn(sig syscall.Signal, group bool) {
	hang := r.Script("hang", `(trap '' TERM; echo "$GOMAP_NODE" >> "$RUN/busy"; sleep 1000; :); :`)
	job := r.Gomap(r.numbers(100), "-j", "1", "-n", "1", hang)
	cluster.Await(r.T, "both nodes to work", func() bool { return strings.Count(r.Read("busy"), "\n") == 2 })
	target := job.PID()
	if group {
		target = -target
	}
	_ = syscall.Kill(target, sig)
	r.Expect(job, 128+int(sig), "")
}

func (r onCluster) badLaunchers() {
	for launcher, want := range map[string]string{
		"env PATH=/nowhere":                      "gomap was not found on the node",
		"no-such-launcher":                       "the launcher cannot be started",
		`sh -c 'echo Welcome; exec "$@"' sh`:     `text came on the link before gomap answered: "Welcome\n"`,
		`sh -c 'exec "$@" </dev/null' sh`:        "a launcher must pass stdin on",
		`sh -c 'echo No route >&2; exit 255' sh`: "sh exited 255 before gomap answered",
	} {
		r.Expect(r.Start("1\n", "gomap", "--launcher", launcher, "cat"), 125, "", want)
	}
}

func (r onCluster) environmentStaysHere() {
	job := r.Start("1\n", slices.Concat([]string{"env", "SECRET=1", "gomap"}, r.Flags, []string{"-x", r.Script("show", `echo "${SECRET-unset}"`)})...)
	r.Expect(job, 0, "unset\n")
}

func (r onCluster) bashrcIsNotRead() {
	for _, command := range [][]string{{"-c", "echo $GPU $INIT"}, {"bash", "-c", "echo $GPU $INIT"}} {
		flags := []string{"--slot-env", "GPU=2", "--worker-init", `echo "INIT=$GPU" >> "$GOMAP_ENV"`}
		r.Expect(r.Gomap("", append(flags, command...)...), 0, "2 2\n")
	}
}

// launcherChildren relies on the check that no process is left.
func (r onCluster) launcherChildren() {
	const child = `(trap '' TERM; : > "$RUN/started"; sleep 1000; :) > /dev/null &` + "\n"
	r.Expect(r.Start("1\n", "gomap", "--launcher", r.Script("works", child+`exec "$@"`), "cat"), 0, "1\n")
	hangs := r.Script("hangs", child+"wait")
	r.Expect(r.Start("1\n", "gomap", "--launcher", hangs, "--init-timeout", "200ms", "cat"), 124, "")
	r.AwaitNoProcess()

	_ = os.Remove(r.Path("started"))
	job := r.Start("1\n", "gomap", "--launcher", hangs, "cat")
	cluster.Await(r.T, "the launcher's child", func() bool { _, err := os.Stat(r.Path("started")); return err == nil })
	_ = syscall.Kill(job.PID(), syscall.SIGKILL)
	r.Expect(job, 137, "")
}

func (r onCluster) linkStallsOneWay() {
	stalls := r.Script("stalls", `{ dd bs=4k count=20000 iflag=count_bytes status=none; sleep 1000; } | "$@"`)
	args := []string{"gomap", "--launcher", stalls, "--launcher", "env", "--retries", "1", "--round-robin", "-j", "1", "--block", "30K", "cat"}
	r.Expect(r.Start(r.numbers(50_000), args...), 0, r.numbers(50_000), "fell silent")
}

// submit runs a script as a job of its own on both nodes, and returns what it printed.
func (r onCluster) submit(options, script string) string {
	r.Write("status", "")
	job := r.Script("job", "#SBATCH --nodes=2 --output=messages "+options+"\n"+script+"\necho $? > status")
	r.Expect(r.Start("", "sh", "-c", `exec env -i PATH="$PATH" RUN="$RUN" SLURM_CONF="$SLURM_CONF" sbatch --quiet "$0"`, job), 0, "")
	cluster.Await(r.T, "the job", func() bool { return r.Read("status") != "" })
	if status := r.Read("status"); status != "0\n" {
		r.Errorf("the job with %s exited %s and printed: %s", options, status, r.Read("messages"))
	}
	return r.Read("messages")
}

// sbatch gives one task all the CPUs of a node.
func (r onCluster) sbatch() {
	r.Write("in", r.numbers(1000))
	messages := r.submit("--ntasks-per-node=1 --cpus-per-task=2",
		"gomap --slurm --stats --log log -n 100 -i in -o out --resume "+r.together("together")+" cat")
	if r.Read("out") != r.numbers(1000) {
		r.Errorf("the output is %q", r.Read("out"))
	}
	r.Mentions(messages, "n1", "n2")
	r.Mentions(r.Read("log"), `"n1"`, `"n2"`)
}

// gpus lists what each of the four workers sees, however the job asked for GPUs.
func (r onCluster) gpus() {
	const oneEach, all = "0 0 1 1\n", "0,1 0,1 0,1 0,1\n"
	for options, want := range map[string]string{
		"--gpus-per-task=1":      oneEach,
		"--ntasks-per-gpu=1":     oneEach,
		"--gres=gpu:mock:2":      all,
		"--gpus-per-node=mock:2": all,
		"--gpus=5":               "0,1 0,1 0,1,2 0,1,2\n",
	} {
		const show = `gomap --slurm --round-robin -n 1 -x sh -c 'echo $CUDA_VISIBLE_DEVICES' ::: a b c d | sort | xargs`
		if got := r.submit("--ntasks=4 "+options, show); got != want {
			r.Errorf("with %s the workers saw %q, want %q", options, got, want)
		}
	}
}
