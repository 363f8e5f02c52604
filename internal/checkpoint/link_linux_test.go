package checkpoint

import (
	"errors"
	"path/filepath"
	"testing"
)

// Save falls back on renaming, which would hide a fault here.
func TestCreateByLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gomap")
	if err := createByLink(path, readFixture(t)); errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err != nil {
		t.Error(err)
	}
	checkAlone(t, path)
}
