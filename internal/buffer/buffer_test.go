package buffer

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/gomap/gomap/internal/fdio"
)

func filled(pool *Pool, size int, b byte) Piece {
	piece := pool.Alloc(size)
	copy(piece.Bytes(), bytes.Repeat([]byte{b}, size))
	return piece
}

func TestLentPagesAreNeverReused(t *testing.T) {
	r, w, err := fdio.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	pool := NewPool(1 << 30)
	defer pool.Close()

	block := filled(pool, hugePage, 'a')
	piece := block.Slice(0, small)
	if _, err := piece.WriteTo(fdio.NewWriter(w, w.Grow(0))); err != nil {
		t.Fatal(err)
	}
	w.Close()
	piece.Release()
	block.Release()
	filled(pool, hugePage, 'b').Release()

	if got, _ := io.ReadAll(r); !bytes.Equal(got, bytes.Repeat([]byte("a"), small)) {
		t.Errorf("the pipe holds %d bytes, %d of them overwritten", len(got), bytes.Count(got, []byte("b")))
	}
}

func TestALoanIsReusedOnlyOnceItIsRepaid(t *testing.T) {
	for name, c := range map[string]struct {
		settle func(*Loans)
		reused bool
	}{
		"read in part":    {func(l *Loans) { l.Repay(7 + small - 1) }, false},
		"read":            {func(l *Loans) { l.Repay(7 + small) }, true},
		"written off":     {(*Loans).WriteOff, false},
		"read by another": {func(l *Loans) { l.Restart(0); l.Repay(hugePage) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			pool, loans := NewPool(1<<30), new(Loans)
			defer pool.Close()
			defer loans.WriteOff()
			block := filled(pool, hugePage, 'a')
			loans.Add(Static([]byte("header\n")))
			piece := loans.Add(block.Slice(0, small))
			if _, err := piece.WriteTo(discardLender{io.Discard}); err != nil {
				t.Fatal(err)
			}
			piece.Release()
			block.Release()

			c.settle(loans)
			next := pool.Alloc(hugePage)
			defer next.Release()
			if reused := next.Bytes()[0] == 'a'; reused != c.reused {
				t.Errorf("reused: %t", reused)
			}
		})
	}
}

type discardLender struct{ io.Writer }

func (d discardLender) Lend(p []byte) (int, error) { return d.Write(p) }

func TestSpillingFreesMemoryAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	pool := NewPool(1 << 20)
	defer pool.Close()
	piece, err := pool.Spill(filled(pool, 100_000, 'x'))
	if names, _ := os.ReadDir(dir); err != nil || pool.Used() != 0 || len(names) != 0 {
		t.Fatalf("after Spill: %v, %d bytes in use, files %v", err, pool.Used(), names)
	}
	if piece, err = pool.Load(piece); err != nil || !bytes.Equal(piece.Bytes(), bytes.Repeat([]byte("x"), 100_000)) {
		t.Fatalf("Load gave %d bytes, %v", piece.Len(), err)
	}
	if piece.Release(); pool.Used() != 0 {
		t.Errorf("%d bytes are still in use", pool.Used())
	}
}

func TestARangePastTheEndIsAReadError(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "short"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, err = Range(file, 0, 10).WriteTo(io.Discard)
	if _, ok := errors.AsType[*ReadError](err); !ok {
		t.Errorf("got %v, want a ReadError", err)
	}
}
