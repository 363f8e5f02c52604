package fingerprint

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// put replaces the file at path by a new one, always with the same time.
func put(t *testing.T, path, text string) {
	t.Helper()
	next, when := filepath.Join(t.TempDir(), "next"), time.Unix(1, 0)
	if err := errors.Join(os.WriteFile(next, []byte(text), 0o666), os.Chtimes(next, when, when), os.Rename(next, path)); err != nil {
		t.Fatal(err)
	}
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestACopyIsKnownOnlyByItsContent(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for name, c := range map[string]struct {
		ctx   context.Context
		text  string
		holds bool
	}{
		"a copy":                   {t.Context(), "old", true},
		"other bytes":              {t.Context(), "new", false},
		"a copy that was not read": {stopped, "old", false},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			file := filepath.Join(folder, "a")
			for _, path := range []string{file, folder} {
				put(t, file, "old")
				then := Take(path, stat(t, path), Unlimited).Read(c.ctx)
				put(t, file, c.text)
				if got := then.Holds(Take(path, stat(t, path), Unlimited)); got != c.holds {
					t.Errorf("%s: Holds = %t", path, got)
				}
			}
		})
	}
}

func TestAFileThatChangesBeforeItIsReadHasNoContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	put(t, path, "old")
	then := Take(path, stat(t, path), 0)
	if then.Inodes == unsure {
		t.Skip("the file system counts in seconds")
	}
	put(t, path, "new")
	if got := then.Read(t.Context()); got.Content != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAFolderOverTheBoundNeverHolds(t *testing.T) {
	folder := t.TempDir()
	put(t, filepath.Join(folder, "a"), "")
	put(t, filepath.Join(folder, "b"), "")
	for most, want := range map[int]bool{1: false, 2: true} {
		if p := Take(folder, stat(t, folder), most).Read(t.Context()); p.Holds(p) != want {
			t.Errorf("with %d entries at most, Holds = %t", most, !want)
		}
	}
}

// The numbers pin the stored form: never regenerate them.
func TestStoredPrintsStillHold(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "a")
	put(t, file, "old")
	now := Set{1: Take(file, stat(t, file), 0), 2: Take(folder, stat(t, folder), 1)}
	holds := func(then Set) bool { return then[1].Holds(now[1]) && then[2].Holds(now[2]) }
	for stored, want := range map[string]bool{
		`{"1":2585152752,"2":1924200361}`: true,
		`{"1":7,"2":1924200361}`:          false,
		`{"1":{"Look":2585152752,"Inodes":7,"Content":1063113957},"2":{"Look":1924200361,"Inodes":7,"Content":1063113957}}`: true,
		`{"1":{"Look":2585152752,"Inodes":7},"2":1924200361}`:                                                               false,
		`{"1":{"Written":true},"2":1924200361}`:                                                                             true,
	} {
		var then Set
		if err := json.Unmarshal([]byte(stored), &then); err != nil || holds(then) != want {
			t.Errorf("%s: Holds = %t, %v", stored, !want, err)
		}
	}
}
