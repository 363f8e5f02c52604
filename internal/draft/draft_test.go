package draft

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func start(t *testing.T, path, text string) *File {
	t.Helper()
	d, err := New(path)
	if err == nil {
		_, err = d.WriteString(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

// check fails unless path holds text, in a directory of so many files.
func check(t *testing.T, path, text string, files int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if all, _ := os.ReadDir(filepath.Dir(path)); string(got) != text || len(all) != files {
		t.Errorf("the file holds %q and its directory %v; want %q and %d files", got, all, text, files)
	}
}

func TestCommitKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	d := start(t, link, "new")
	if runtime.GOOS == "linux" {
		check(t, path, "old", 2)
	}
	if err := d.Commit(); err != nil {
		t.Fatal(err)
	}
	check(t, path, "new", 2)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the new file is %v, %v", info, err)
	}
}

func TestAStagedDraftIsInstalledOrTakenOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, text := range []string{"abandoned", "staged"} {
		if err := start(t, path, text).Stage(); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		if err := Install(path); err != nil {
			t.Fatal(err)
		}
		check(t, path, "staged", 1)
	}
}

func TestADirectoryMayRefuseToSync(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc, which refuses")
	}
	if err := syncDirectory("/proc/version"); err != nil {
		t.Error(err)
	}
}
