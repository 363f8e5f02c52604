package workerproc_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/workerproc"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

func TestMain(m *testing.M) {
	workerproc.Serve()
	os.Exit(m.Run())
}

// A transcript is all that a worker sent.
type transcript struct {
	stdout, stderr bytes.Buffer
	statuses       []protocol.Status
}

func (t *transcript) Data(r buffer.Splicer, size int) error {
	_, err := io.CopyN(&t.stdout, r, int64(size))
	return err
}
func (t *transcript) Consumed(int64)         {}
func (t *transcript) Unread(int64)           {}
func (t *transcript) Notice(protocol.Notice) {}
func (t *transcript) End(s protocol.Status) error {
	t.statuses = append(t.statuses, s)
	return nil
}

// work has a real worker run each piece as a batch.
func work(t *testing.T, spec protocol.Spec, shared []*os.File, batches ...buffer.Piece) *transcript {
	t.Helper()
	var got transcript
	worker, err := (&supervise.Local{Stderr: &got.stderr, Files: shared}).Spawn(nil)
	must(t, err)
	link := protocol.NewLink(worker, shared)
	_, err = link.Greet(spec)
	must(t, err)
	var sending sync.WaitGroup
	sending.Go(func() {
		for _, piece := range batches {
			link.Begin(protocol.Begin{})
			_ = link.Data(piece) // a broken link fails Receive too
			link.End()
		}
		link.Stop()
		_ = link.Flush()
	})
	must(t, link.Receive(&got))
	sending.Wait()
	worker.Wait()
	return &got
}

// The coordinator may be killed just after the stop, and then cannot do it.
func TestAStoppedWorkerEndsWhatItsCommandsLeft(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux adopts orphans")
	}
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		must(t, err)
		t.Cleanup(func() { process.ClosePipes(r, w) })
		return r, w
	}
	batches, toWorker := pipe()
	fromWorker, results := pipe()
	stderr, theirStderr := pipe()
	worker := exec.Command(os.Args[0])
	worker.Env, worker.SysProcAttr = append(os.Environ(), process.LinkVariable+"=3,4"), &syscall.SysProcAttr{Setsid: true}
	worker.ExtraFiles, worker.Stderr = []*os.File{batches, results}, theirStderr
	must(t, worker.Start())
	defer func() { _, _ = syscall.Kill(-worker.Process.Pid, syscall.SIGKILL), worker.Wait() }()

	link := protocol.NewLink(struct {
		io.Reader
		io.Writer
	}{fromWorker, toWorker}, nil)
	_, err := link.Greet(protocol.Spec{Command: []string{"sh", "-c", "sleep 600 > /dev/null & echo started"}})
	must(t, err)
	link.Begin(protocol.Begin{})
	link.End()
	link.Stop()
	var got transcript
	must(t, errors.Join(link.Flush(), link.Receive(&got), theirStderr.Close(), stderr.SetReadDeadline(time.Now().Add(time.Minute))))
	if _, err := io.ReadAll(stderr); err != nil || got.stdout.String() != "started\n" {
		t.Errorf("the sleep still holds its stderr: %v, after %q", err, got.stdout.String())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) buffer.Piece { return buffer.Static([]byte(s)) }

func file(t *testing.T, contents string) *os.File {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(contents), 0o600))
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func (t *transcript) wantExits(tb testing.TB, want ...int32) {
	tb.Helper()
	var exits []int32
	for _, status := range t.statuses {
		exits = append(exits, status.Exit)
	}
	if !slices.Equal(exits, want) {
		tb.Errorf("the batches ended with %+v, want the statuses %v", t.statuses, want)
	}
}

func TestALineOfStderrIsNotedOnlyForItsOwnBatch(t *testing.T) {
	spec := protocol.Spec{Command: []string{"sh", "-c", "dd bs=1 status=none >&2"}, Complaint: "oops:"}
	batches := []string{"fine\n", "fine\noops: here\n", "no oops: not at the start\noo", "ps: not joined\n", strings.Repeat("\n", 70<<10) + "oops:"}
	var pieces []buffer.Piece
	for _, batch := range batches {
		pieces = append(pieces, text(batch))
	}
	got := work(t, spec, nil, pieces...)
	for i, want := range []bool{false, true, false, false, true} {
		if notes := got.statuses[i].Notes; (notes != "") != want {
			t.Errorf("batch %d has the notes %q", i, notes)
		}
	}
	if got.stderr.String() != strings.Join(batches, "") {
		t.Errorf("stderr has %d bytes, %.80q", got.stderr.Len(), &got.stderr)
	}
}

func TestANULIsFoundHoweverItTravels(t *testing.T) {
	plain := strings.Repeat("text\n", 100_000)
	binary := plain + "\x00\n"
	shared, private := file(t, binary), file(t, binary)
	got := work(t, protocol.Spec{Command: []string{"wc", "-c"}, NULFault: "binary"}, []*os.File{shared},
		text(binary), text(plain),
		buffer.Range(shared, 0, len(binary)), buffer.Range(shared, 0, len(plain)),
		buffer.Range(private, 0, len(binary)), buffer.Range(private, 0, len(plain)))
	got.wantExits(t, 0, 0, 0, 0, 0, 0)
	for i, status := range got.statuses {
		if status.NUL != (i%2 == 0) {
			t.Errorf("batch %d has NUL = %t", i+1, status.NUL)
		}
	}
}

func TestANULIsFoundWithGrepAsAWitness(t *testing.T) {
	filler := strings.Repeat("text\n", 100_000)
	const hits, nul = "first hit\nhit\n", "\x00\n"
	batches := []string{
		filler + hits + filler,
		filler + hits + filler + nul + filler,
		hits + filler + nul + filler + hits, // the last line that is printed comes again
		filler + nul,
		nul + filler + hits,
		hits + strings.Repeat(filler, 40) + nul + filler, // beyond all hope of a witness
		hits + filler + nul + strings.Repeat(filler, 40),
		filler + hits,
	}
	shared := file(t, strings.Join(batches, ""))
	for _, command := range [][]string{
		{"grep", "hit"},
		{"sh", "-c", "grep hit 2>&1"}, // as before version 3.5
	} {
		var pieces []buffer.Piece
		for i, batch := range batches {
			pieces = append(pieces, buffer.Range(shared, int64(len(strings.Join(batches[:i], ""))), len(batch)))
		}
		got := work(t, protocol.Spec{Command: command, NULFault: "binary", Selects: true}, []*os.File{shared}, pieces...)
		for i, batch := range batches {
			if want := strings.Contains(batch, nul); got.statuses[i].NUL != want {
				t.Errorf("%s: batch %d has NUL = %t", command, i+1, !want)
			}
		}
	}
}

func TestAFilterCanHaveTheFilesThemselves(t *testing.T) {
	in, out := file(t, "read by the shell\nthe rest\n"), file(t, "")
	_, err := in.Seek(int64(len("read by the shell\n")), io.SeekStart)
	must(t, err)
	spec := protocol.Spec{Command: []string{"sh", "-c", "test -f /dev/stdin && test -f /dev/stdout && cat"}, Stdin: 1, Stdout: 2}
	got := work(t, spec, []*os.File{in, out}, text(""))
	got.wantExits(t, 0)
	if written, _ := os.ReadFile(out.Name()); string(written) != "the rest\n" || got.stdout.Len() > 0 {
		t.Errorf("the file has %q, and the result %q", written, &got.stdout)
	}
}
