package checkpoint

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The fixture stands for checkpoints that users already have: never regenerate it.
const fixture = "testdata/v1.gomap"

func readFixture(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// checkAlone fails unless path is the only file in its directory.
func checkAlone(t *testing.T, path string) {
	t.Helper()
	if files, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); err != nil || !slices.Equal(files, []string{path}) {
		t.Errorf("the directory holds %q, %v", files, err)
	}
}

func TestVersion1(t *testing.T) {
	want := State{
		Job: "9f86d081884c7d65", InputBytes: 1048576, InputCRC: 0x0badcafe, Records: 8192, Failures: 2,
		OutputBytes: 524288, RejectsBytes: 256, Started: true, FirstLine: "2c26b46b68ffc68f",
	}
	if got, err := Load(fixture); got != want || err != nil {
		t.Errorf("Load = %+v, %v; want %+v", got, err, want)
	}
	if got, err := encode(want); !bytes.Equal(got, readFixture(t)) || err != nil {
		t.Errorf("encode = %q, %v; want the fixture", got, err)
	}
}

func TestSaveAndLoad(t *testing.T) {
	path := Path(filepath.Join(t.TempDir(), "out"))
	if _, err := Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before any Save, Load gave %v", err)
	}
	const most = math.MaxInt64
	long := strings.Repeat("f", 100)
	for _, want := range []State{
		{},
		{long, most, math.MaxUint32, most, most, most, most, false, long, false},
		{Job: "a \"b\"\n\xff", Started: true, FirstLine: Digest([]byte("id,name\n")), Done: true},
	} {
		if err := Save(path, want); err != nil {
			t.Fatal(err)
		}
		if err := Save(path, State{Job: strings.Repeat("f", fileSize)}); err == nil {
			t.Error("a state that cannot fit was saved")
		}
		if got, err := Load(path); got != want || err != nil {
			t.Errorf("Load = %+v, %v; want %+v", got, err, want)
		}
		checkAlone(t, path)
	}
}

func TestSaveReplacesALongerFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gomap")
	writeFile(t, path, make([]byte, 2*fileSize))
	if _, err := Load(path); !errors.Is(err, ErrDamaged) {
		t.Errorf("before Save, Load gave %v", err)
	}
	if err := Save(path, State{Records: 1}); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(path); got.Records != 1 || err != nil {
		t.Errorf("Load = %+v, %v", got, err)
	}
}

func TestRenameTakesOverWhatAKillLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gomap")
	writeFile(t, path+".new", []byte("gomap che"))
	if err := createByRename(path, readFixture(t)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err != nil {
		t.Error(err)
	}
	checkAlone(t, path)
}

func TestEveryChangeIsDamage(t *testing.T) {
	good := readFixture(t)
	damaged := [][]byte{slices.Concat(good, []byte("\n")), slices.Concat(good, good)}
	for i := range good {
		damaged = append(damaged, good[:i])
		for _, mask := range []byte{0x01, 0x03, 0x20, 0x80} {
			changed := bytes.Clone(good)
			changed[i] ^= mask
			damaged = append(damaged, changed)
		}
	}
	for _, data := range damaged {
		if _, err := decode(data); !errors.Is(err, ErrDamaged) {
			t.Fatalf("decode(%q) gave %v", data, err)
		}
	}
}

func TestLaterVersionIsNotDamage(t *testing.T) {
	text := []byte("gomap checkpoint 2\nsomething new\n")
	_, err := decode(append(text, trailer(text)...))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("decode gave %v", err)
	}
}

func TestKillLeavesTheLatestState(t *testing.T) {
	const pathVariable = "CHECKPOINT_TEST_PATH"
	if path := os.Getenv(pathVariable); path != "" {
		for n := int64(1); ; n++ {
			if err := Save(path, State{Records: n, OutputBytes: n}); err != nil {
				t.Fatal(err)
			}
			fmt.Println("saved") // ends the process, should the test have gone
		}
	}
	for saves := int64(1); saves <= 10; saves++ {
		path := filepath.Join(t.TempDir(), "out.gomap")
		saver := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		saver.Env = append(os.Environ(), pathVariable+"="+path)
		reports, err := saver.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := saver.Start(); err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(reports)
		for range saves {
			lines.Scan()
		}
		if err := saver.Process.Kill(); err != nil || saver.Wait() == nil {
			t.Fatalf("the saver was not killed: %v", err)
		}
		if got, err := Load(path); err != nil || got.Records < saves || got.OutputBytes != got.Records {
			t.Errorf("after %d saves, Load = %+v, %v", saves, got, err)
		}
		checkAlone(t, path)
	}
}
