package checkpoint

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gomap/gomap/internal/buffer"
)

// The fixtures stand for checkpoints that users already have: never regenerate them.
const (
	version1 = "testdata/v1.gomap"
	version2 = "testdata/v2.gomap"
)

// The state in version2, which also holds these results. Each printed its own name.
var (
	state2 = State{
		Version: 2, Job: "9f86d081884c7d65", Program: 0xfeedbeef,
		Prefix:   Stretch{0, 4096, 100, 0x0badcafe},
		Written:  []Stretch{{5000, 200, 5, 17}, {6000, 40, 1, 18}},
		Failures: 3, Failed: []Failure{{Stretch{40, 40, 1, 19}, 12, 0}, {Stretch{5000, 80, 2, 20}, 900, 6}},
		Statuses: []int{1, 0},
		Output:   Mark{512, 0x01020304}, Rejects: Mark{120, 0x05060708}, Plain: 1000, HeaderBytes: 8,
	}
	results2 = []Result{
		{Stretch: Stretch{4200, 40, 1, 21}, Status: 1, HeaderLines: 1},
		{Stretch: Stretch{4240, 40, 1, 22}, Error: &Error{3, "job exited 3", "in line 104", "a reason"}},
		{Stretch: Stretch{40, 40, 1, 19}, Header: []byte("id\n"), Redone: true},
	}
)

func outputOf(r Result) []byte { return fmt.Appendln(nil, "result", r.Offset) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func create(t *testing.T, s State, results ...Result) *File {
	t.Helper()
	f := New(filepath.Join(t.TempDir(), "out.gomap"))
	err := f.Rewrite(s)
	for _, r := range results {
		err = errors.Join(err, f.Add(r, []buffer.Piece{buffer.Static(outputOf(r))}))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// load returns the state at path and its results, whose outputs it checks.
func load(t *testing.T, path string) (s State, results []Result, err error) {
	t.Helper()
	f, s, err := Load(path)
	if err != nil {
		return s, nil, err
	}
	defer f.Close()
	for _, r := range f.Results() {
		var output bytes.Buffer
		if _, err := r.Output.WriteTo(&output); err != nil || !bytes.Equal(output.Bytes(), outputOf(r)) {
			t.Errorf("the result at %d is %q, %v", r.Offset, &output, err)
		}
		r.Size, r.Output, r.start, r.end = 0, buffer.Piece{}, 0, 0
		results = append(results, r)
	}
	return s, results, nil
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
		Version: 1, Job: "9f86d081884c7d65", Prefix: Stretch{0, 1048576, 8192, 0x0badcafe}, Failures: 2,
		Output: Mark{Bytes: 524288}, Rejects: Mark{Bytes: 256},
	}
	if got, _, err := load(t, version1); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("Load = %+v, %v; want %+v", got, err, want)
	}
}

func TestVersion2(t *testing.T) {
	if got, results, err := load(t, version2); !reflect.DeepEqual(got, state2) || !reflect.DeepEqual(results, results2) || err != nil {
		t.Errorf("Load = %+v, %+v, %v", got, results, err)
	}
	if got := readFile(t, create(t, state2, results2...).path); !bytes.Equal(got, readFile(t, version2)) {
		t.Errorf("wrote %q; want the fixture", got)
	}
}

func TestTheLargestHeadFits(t *testing.T) {
	const most = math.MaxInt64
	want := State{
		Version: Version, Job: Digest(nil), Prefix: Stretch{0, most, most, 1}, Failures: most,
		Output: Mark{most, 1}, Rejects: Mark{most, 1}, Plain: most, HeaderBytes: most,
	}
	for status := range 256 {
		want.AddStatus(1<<17 + status)
	}
	head := encodeHead(want, most)
	if got, _, err := decodeHead(head); len(head) != headSize || !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("a head of %d bytes came back as %+v, %v", len(head), got, err)
	}
}

func TestDamageIsRefusedOrCostsOnlyResults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gomap")
	for fixture, lists := range map[string]int{version1: headSize, version2: bytes.Index(readFile(t, version2), []byte(`{"result"`))} {
		good := readFile(t, fixture)
		for i := range good {
			changed := bytes.Clone(good)
			changed[i] ^= 1 << (i % 8)
			for _, data := range [][]byte{good[:i], changed} {
				writeFile(t, path, data)
				s, results, err := load(t, path)
				if i < lists && !errors.Is(err, ErrDamaged) || i >= lists && (!reflect.DeepEqual(s, state2) || len(results) == len(results2)) {
					t.Fatalf("%s, damaged at byte %d: %+v, %d results, %v", fixture, i, s, len(results), err)
				}
			}
		}
	}
}

func TestLaterVersionIsNotDamage(t *testing.T) {
	text := []byte("gomap checkpoint 3\nsomething new\n")
	_, _, err := decodeHead(fmt.Appendf(text, trailerLayout, crc32.ChecksumIEEE(text)))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("decode gave %v", err)
	}
}

func TestStretchesJoinInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		input []byte
		parts []Stretch
		s     State
	)
	for range 200 {
		part := fmt.Append(nil, strings.Repeat("x", random.IntN(3000)), random.Int())
		parts, input = append(parts, Stretch{int64(len(input)), int64(len(part)), 1, crc32.ChecksumIEEE(part)}), append(input, part...)
	}
	for _, i := range random.Perm(len(parts)) {
		before := s.Overlaps(parts[i])
		if s.Add(parts[i]); before || !s.Overlaps(parts[i]) {
			t.Fatalf("adding %v gave %v", parts[i], s.Stretches())
		}
	}
	if want := []Stretch{{0, int64(len(input)), 200, crc32.ChecksumIEEE(input)}}; !slices.Equal(s.Stretches(), want) {
		t.Errorf("got %v, want %v", s.Stretches(), want)
	}
}

func TestItGrowsOnlyWithWhatWaits(t *testing.T) {
	late := Result{Stretch: Stretch{Offset: 1 << 40, Bytes: 1}}
	var s State
	f := create(t, s, late)
	for offset := range int64(40_000) {
		r := Result{Stretch: Stretch{Offset: offset, Bytes: 1}}
		err := f.Add(r, []buffer.Piece{buffer.Static(outputOf(r))})
		if s.Add(r.Stretch); offset%2000 == 1999 {
			err = errors.Join(err, f.Save(s))
		}
		if err != nil || f.size > 3*slack/2 {
			t.Fatalf("after %d results it has %d bytes, %v", offset, f.size, err)
		}
	}
	if _, results, err := load(t, f.path); !reflect.DeepEqual(results, []Result{late}) || err != nil {
		t.Errorf("it holds %+v, %v", results, err)
	}
	checkAlone(t, f.path)
}

func TestRemoveSparesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gomap")
	for text, removed := range map[string]bool{"notes\n": false, "gomap checkpoint 2\n": false, string(readFile(t, version1)): true} {
		writeFile(t, path, []byte(text))
		err := Remove(path)
		if _, gone := os.Stat(path); err != nil || errors.Is(gone, fs.ErrNotExist) != removed {
			t.Errorf("with %q, Remove gave %v and Stat %v", text, err, gone)
		}
	}
}

func TestKillLeavesTheLatestState(t *testing.T) {
	const pathVariable = "CHECKPOINT_TEST_PATH"
	if path := os.Getenv(pathVariable); path != "" {
		f := New(path)
		for n, save := int64(1), f.Rewrite; ; n, save = n+1, f.Save {
			if err := save(State{Failures: n, Plain: n}); err != nil {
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
		if got, _, err := load(t, path); err != nil || got.Failures < saves || got.Plain != got.Failures {
			t.Errorf("after %d saves, Load = %+v, %v", saves, got, err)
		}
		checkAlone(t, path)
	}
}
