package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func keyOf(n int) Key { return KeyOf(fmt.Append(nil, n)) }

// resultOf is empty for every seventh n.
func resultOf(n int) []byte { return bytes.Repeat(fmt.Appendln(nil, "result", n), n%7) }

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func fill(t *testing.T, s *Store, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		if err := s.Put(keyOf(n), resultOf(n)); err != nil {
			t.Error(err)
		}
	}
	if err := s.flush(); err != nil {
		t.Error(err)
	}
}

// hits counts the results that s has, and fails if one is wrong.
func hits(t *testing.T, s *Store, from, to int) (count int) {
	t.Helper()
	var keys []Key
	for n := from; n < to; n++ {
		keys = append(keys, keyOf(n))
	}
	refs := s.Find(keys)
	for n := from; n < to; {
		for _, result := range s.Read(refs[n-from:]) {
			if result != nil {
				if count++; !bytes.Equal(result, resultOf(n)) {
					t.Fatalf("result %d is %q", n, result)
				}
			}
			n++
		}
	}
	return count
}

func TestAResultIsFoundAtOnceAndLater(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if err := s.Put(keyOf(7), nil); err != nil || hits(t, s, 0, 10) != 1 {
		t.Errorf("an empty result was not found at once: %v", err)
	}
	if err := s.Close(); err != nil || hits(t, open(t, dir), 0, 10) != 1 {
		t.Errorf("it was not found by a later run: %v", err)
	}
}

func TestRunsShareAFolder(t *testing.T) {
	const runs, each = 4, 2 * maxKeys
	dir := t.TempDir()
	var all sync.WaitGroup
	for run := range runs {
		s := open(t, dir)
		all.Go(func() { fill(t, s, run*each, (run+1)*each) })
	}
	all.Wait()
	if got := hits(t, open(t, dir), 0, runs*each+10); got != runs*each {
		t.Errorf("%d of %d results were found", got, runs*each)
	}
}

func TestRevokeSparesOtherRuns(t *testing.T) {
	dir := t.TempDir()
	wrong, right := open(t, dir), open(t, dir)
	fill(t, wrong, 0, 10)
	fill(t, right, 10, 20)
	fill(t, wrong, 20, 30)
	if err := wrong.Revoke(); err != nil {
		t.Fatal(err)
	}
	if all, spared := hits(t, right, 0, 30), hits(t, right, 10, 20); all != 10 || spared != 10 {
		t.Errorf("%d results are left, %d of them the other run's", all, spared)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	const results = 300
	s := open(t, t.TempDir())
	fill(t, s, 0, results)
	good, err := os.ReadFile(s.db.path)
	if err != nil {
		t.Fatal(err)
	}
	used := len(bytes.TrimRight(good, "\x00"))
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		damaged := bytes.Clone(good)
		switch at := random.IntN(used); trial % 3 {
		case 0:
			damaged = damaged[:at]
		case 1:
			damaged[at] ^= 1 << random.IntN(8)
		case 2: // the start of a page says where all else is
			damaged[at&^4095+random.IntN(64)] ^= 1 << random.IntN(8)
		}
		later := time.Now().Add(time.Second) // than the last write, however coarse the clock
		if err := errors.Join(os.WriteFile(s.db.path, damaged, 0o600), os.Chtimes(s.db.path, later, later)); err != nil {
			t.Fatal(err)
		}
		hits(t, s, 0, results)
		fill(t, s, 0, results)
		if got := hits(t, s, 0, results); got != results {
			t.Fatalf("trial %d: storing them again gave %d results of %d", trial, got, results)
		}
	}
}

// The fixture stands for caches that users already have: never regenerate it.
func TestVersion1(t *testing.T) {
	s := open(t, t.TempDir())
	data, err := os.ReadFile("testdata/v1.db")
	if err := errors.Join(err, os.WriteFile(s.db.path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	fill(t, s, 10, 12)
	if got := hits(t, s, 0, 20); got != 12 {
		t.Errorf("%d results were found, want 12", got)
	}
}

func TestTheFolderIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	fill(t, open(t, dir), 0, 1)
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	planted := t.TempDir()
	if err := os.Symlink(filepath.Join(dir, version), filepath.Join(planted, version)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(planted); err == nil {
		t.Error("a link in place of the folder was followed")
	}
}
