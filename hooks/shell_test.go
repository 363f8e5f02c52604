package hooks

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// transcript is an Output that a background process may still be writing.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// eachShell runs f with bash, and as if there were none.
func eachShell(t *testing.T, f func(t *testing.T)) {
	t.Run("default", f)
	found := shell
	defer func() { shell = found }()
	shell = func() string { return "/bin/sh" }
	t.Run("sh", f)
}

func TestWhatAShellHookIsTold(t *testing.T) {
	for _, name := range []string{"GOMAP_SLOT", "GOMAP_NODE", "GOMAP_PID", "GOMAP_EXIT", "GOMAP_ENV", "GPU"} {
		t.Setenv(name, "outer")
	}
	const report = `cat; echo $# $GPU $GOMAP_SLOT/$GOMAP_WORKERS ${GOMAP_NODE--} ${GOMAP_PID--} ${GOMAP_EXIT--} ${GOMAP_ENV+env} >&2`
	eachShell(t, func(t *testing.T) {
		for p, c := range map[Phase]struct {
			event Event
			want  string
		}{
			BeforeSpawn: {Event{}, "- - - env"},
			AfterSpawn:  {Event{PID: 9}, "- 9 -"},
			WorkerInit:  {Event{PID: 9, Node: "n1"}, "n1 9 - env"},
			BeforeBatch: {Event{PID: 9}, "- 9 - env"},
			AfterExit:   {Event{PID: 9}, "- 9 0"},
		} {
			var out transcript
			e := c.event
			e.Slot, e.Workers, e.Env, e.Output = 1, 3, []string{"GPU=5"}, &out
			check(t, newRegistry(t, Shell(p, report)).Run(t.Context(), p, &e))
			if want := "0 5 1/3 " + c.want + "\n"; out.String() != want {
				t.Errorf("%s printed %q, want %q", p, &out, want)
			}
		}
	})
}

func TestHowShellHooksFail(t *testing.T) {
	eachShell(t, func(t *testing.T) {
		for command, want := range map[string]string{
			"exit 7":        "hook 'exit 7' exited 7",
			"true\nexit 3":  "hook 'true ...' exited 3",
			"kill -9 $$":    "died of signal 9 (killed)",
			"-no-such-tool": "exited 127",
			"if":            "exited 2",

			`printf 'A=1\n\nexport B=2\n' > $GOMAP_ENV`: `line 3 of $GOMAP_ENV is not NAME=value: "export B=2"`,
			`echo A > $GOMAP_ENV`:                       "not NAME=value",
			`echo =1 > $GOMAP_ENV`:                      "not NAME=value",
			`echo 1A=1 > $GOMAP_ENV`:                    "not NAME=value",
			`printf 'A=\0' > $GOMAP_ENV`:                "not NAME=value",
			`yes A=1 | head -c 2000000 > $GOMAP_ENV`:    "more than 1 MiB",
			`echo A=1 > $GOMAP_ENV; false`:              "exited 1",
		} {
			for _, p := range []Phase{BeforeSpawn, WorkerInit} {
				var e Event
				wantMessage(t, newRegistry(t, Shell(p, command)).Run(t.Context(), p, &e), want)
				if e.Env != nil {
					t.Errorf("%s failed, but exported %q", command, e.Env)
				}
			}
		}
	})
}

func TestShellHooksExportThroughAFileWithNoName(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	eachShell(t, func(t *testing.T) {
		for _, p := range []Phase{BeforeSpawn, WorkerInit, BeforeBatch} {
			r := newRegistry(t,
				Shell(p, `exec 3>&- 9>&-; echo A=1 > "$GOMAP_ENV"; printf '\r\n \nB= x=y \r\nC=' >> "$GOMAP_ENV"`),
				Shell(p, `ls -A "$TMPDIR"; echo "A=$A$A" | tee -a "$GOMAP_ENV" > /dev/null`))
			var out transcript
			e := Event{Output: &out}
			check(t, r.Run(t.Context(), p, &e))
			if want := []string{"B= x=y ", "C=", "A=11"}; !slices.Equal(e.Env, want) || out.String() != "" {
				t.Errorf("%s exported %q, want %q; it printed %q", p, e.Env, want, &out)
			}
		}
	})
}

func TestThePortableEnvFileHasNoNameEither(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	f, err := unlinkedFile()
	check(t, err)
	if names, err := os.ReadDir(os.TempDir()); len(names) > 0 || err != nil {
		t.Errorf("found %v, %v", names, err)
	}
	check(t, f.Close())
}

func TestAFileIsPassedAsItIs(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	r := newRegistry(t, Shell(AfterSpawn, "test -f /dev/stdout && test -f /dev/stderr"))
	check(t, r.Run(t.Context(), AfterSpawn, &Event{Output: f}))
	check(t, f.Close())
}

func TestABackgroundProcessNeitherHangsAHookNorLosesItsOutput(t *testing.T) {
	for _, background := range []string{"sleep 600", "while echo; do :; done"} {
		var out transcript
		r := newRegistry(t, Shell(AfterSpawn, background+" & yes x | head -c 400000"))
		check(t, r.Run(t.Context(), AfterSpawn, &Event{Output: &out}))
		if n := strings.Count(out.String(), "x"); n != 200000 {
			t.Errorf("beside %q, %d of 200000 lines arrived", background, n)
		}
		r.Close()
	}
}

func TestABackgroundProcessIsHeardUntilItEnds(t *testing.T) {
	var out transcript
	r := newRegistry(t, Shell(AfterSpawn, `(trap 'echo goodbye; exit' TERM; echo ready; sleep 600 & wait) &`))
	check(t, r.Run(t.Context(), AfterSpawn, &Event{Output: &out}))
	eventually(t, "the server is ready", func() bool { return out.String() == "ready\n" })
	r.Close()
	if out.String() != "ready\ngoodbye\n" {
		t.Errorf("printed %q", &out)
	}
}

func TestABrokenOutputFailsNoHook(t *testing.T) {
	gone, w := io.Pipe()
	check(t, gone.Close())
	r := newRegistry(t, Shell(AfterSpawn, "head -c 200000 /dev/zero"))
	check(t, r.Run(t.Context(), AfterSpawn, &Event{Output: w}))
}
