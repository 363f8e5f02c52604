package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gomap/gomap/pipeline"
)

// patience bounds a wait for something that should happen at once.
const patience = time.Minute

func TestMain(m *testing.M) {
	if os.Getenv(forgetServe) != "" {
		mainWithoutServe()
		return
	}
	pipeline.Serve()
	// Under the race detector, each worker would sleep for a second as it exits.
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0 halt_on_error=1")
	goleak.VerifyTestMain(m)
}

// obey lets each record say what its worker is to do. One that is no order comes
// back as it is.
var obey = pipeline.Register("obey", obeyOrder)

func obeyOrder(order string) (string, error) {
	switch verb, rest, _ := strings.Cut(order, " "); verb {
	case "fail":
		return "", errors.New("as ordered")
	case "panic":
		panic("as ordered")
	case "exit":
		os.Exit(atoi(rest))
	case "goexit":
		runtime.Goexit()
	case "die":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		fallthrough
	case "hang":
		time.Sleep(time.Hour)
	case "print":
		fmt.Println(rest)
	case "pid":
		return strconv.Itoa(os.Getpid()), nil
	case "env":
		return os.Getenv(rest), nil
	case "inflate": // SIZE
		return strings.Repeat("x", atoi(rest)), nil
	case "await": // FILE
		for !exists(rest) {
			time.Sleep(time.Millisecond)
		}
	case "once": // FILE ORDER: obey only if FILE is new, and leave the pid in it
		file, then, _ := strings.Cut(rest, " ")
		if os.Symlink(strconv.Itoa(os.Getpid()), file) == nil {
			if _, err := obeyOrder(then); err != nil {
				return "", err
			}
		}
	}
	return order, nil
}

// awaitOnce returns the pid of the worker that has begun the order "once FILE".
func awaitOnce(t *testing.T, file string) int {
	t.Helper()
	eventually(t, "a worker takes the order", func() bool { return exists(file) })
	pid, err := os.Readlink(file)
	must(t, err)
	return atoi(pid)
}

func atoi(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil {
		panic(err)
	}
	return n
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// numbers returns "1" to "n".
func numbers(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = strconv.Itoa(i + 1)
	}
	return all
}

func repeated(record string, n int) []string { return slices.Repeat([]string{record}, n) }

func lines(records []string) string { return strings.Join(records, "\n") + "\n" }

func from[T any](values ...T) iter.Seq2[T, error] { return pipeline.Values(slices.Values(values)) }

// endless repeats a record for as long as it is wanted.
func endless(record string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for yield(record, nil) {
		}
	}
}

// collect separates the results of a sequence from its errors.
func collect[T any](seq iter.Seq2[T, error]) (results []T, err error) {
	for result, failure := range seq {
		if failure != nil {
			err = errors.Join(err, failure)
		} else {
			results = append(results, result)
		}
	}
	return results, err
}

// bounded returns a context that turns a hang into a failure.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeoutCause(t.Context(), patience, errors.New("the test ran out of patience"))
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantSame reports only the first difference, since the lists may be huge.
func wantSame[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("item %d is %.80q, want %.80q", i+1, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
			return
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d items, want %d", len(got), len(want))
	}
}

// wantError checks the exit status of err, and that it mentions each phrase.
func wantError(t *testing.T, err error, status int, phrases ...string) {
	t.Helper()
	if got := pipeline.ExitStatus(err); got != status {
		t.Fatalf("got status %d (%v), want %d", got, err, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q does not mention %q", err, phrase)
		}
	}
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

// running is false for a zombie, since an orphan may wait long for its reaper.
func running(pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return false
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails if there is none
	state = bytes.TrimSpace(state)
	return len(state) > 0 && state[0] != 'Z'
}

// wantGone allows for the moment that a killed process takes to die.
func wantGone(t *testing.T, pids ...int) {
	t.Helper()
	eventually(t, fmt.Sprint("none is left of ", pids), func() bool { return !slices.ContainsFunc(pids, running) })
}

// A transcript is a writer that can be read while it is written.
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

// pids returns the numbers that have been written.
func (w *transcript) pids() (pids []int) {
	for word := range strings.FieldsSeq(w.String()) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
