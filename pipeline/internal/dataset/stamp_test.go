package dataset

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAStampWithoutAChecksumStillOpens(t *testing.T) {
	const stored = `{"Job":"j","Input":"a 4 1","Bytes":4,"Output":{"Bytes":4,"CRC":0},"Rejects":{"Bytes":0,"CRC":0},"Plain":0,"Failures":0,"Status":0}`
	path := filepath.Join(t.TempDir(), "a")
	if err := os.MkdirAll(filepath.Dir(beside(path)), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{path: "1\n2\n", beside(path): stored} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if s, err := finished(path, "j"); err != nil || !s.isOf(stamp{Input: "a 4 1"}) {
		t.Errorf("got %+v, %v", s, err)
	}
}
