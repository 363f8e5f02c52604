package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestNewRefuses(t *testing.T) {
	for want, opts := range map[string]Options{
		`Format "xml" is not one of`:                   {Name: "xml"},
		"Format csv cannot be used with Delimiter":     {Name: "csv", Delimiter: "\x00"},
		"Format fastq cannot be used with RecordLines": {Name: "fastq", Lines: 4},
		"RecordLines cannot be used with RecordStart":  {Lines: 2, Start: "^a"},
		"RecordStart cannot be used with Sentinel":     {Start: "^a", Sentinel: new("")},
		"length-prefixed records cannot be used with":  {Prefixed: true, Delimiter: ","},
		"RecordLines must be at least 1":               {Lines: -1},
		"RecordStart: error parsing regexp":            {Start: "("},
		"Sentinel must be a single line":               {Sentinel: new("a\nb")},
		"cannot separate csv fields":                   {Name: "csv", Comma: '"'},
	} {
		if _, err := New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%+v) = %v, want %q", opts, err, want)
		}
	}
}

func TestOptionsSurviveJSON(t *testing.T) {
	for _, want := range []Options{
		{},
		{Sentinel: new("")},
		{"csv", "\xff\x00", 2, "^é", new("\xfe"), ';', true, true, true, ByNumber, true},
	} {
		data, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got Options
		if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v came back as %+v, %v", want, got, err)
		}
	}
}

func TestImplied(t *testing.T) {
	for path, want := range map[string]string{
		"a.csv": "csv", "dir/A.CSV.GZ": "csv", "a.tab.zst": "tsv", "a.tsv": "tsv", "a.FNA": "fasta", "a.fq.bgz": "fastq",
		"a.sam": "sam", "a.vcf.gz": "vcf", "a.csv.xz": "csv",
		"csv": "", "a.csv/b": "", "a.gz": "", "a.csv.bak": "", "-": "",
	} {
		if got := Implied(path); got != want {
			t.Errorf("Implied(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestSimple(t *testing.T) {
	for _, c := range finders() {
		want := c.name == "lines" || c.name == "lines/tsv" || c.name == "lines/null"
		f := mustNew(t, c.opts)
		if delim, ok := f.Simple(); ok != want || ok && delim != f.Delimiter()[0] {
			t.Errorf("%s: Simple() = %q, %t", c.name, delim, ok)
		}
	}
}

func TestBody(t *testing.T) {
	for _, c := range []struct {
		opts      Options
		rec, want string
	}{
		{Options{}, "a\r\n", "a\r"},
		{Options{}, "a", "a"},
		{Options{}, "", ""},
		{Options{Lines: 2}, "a\n\n", "a\n"},
		{Options{Delimiter: "--"}, "a--", "a"},
		{Options{Delimiter: "--", Lines: 2}, "a---", "a---"},
		{Options{Sentinel: new("END")}, "a\nb\nEND\n", "a\nb\n"},
		{Options{Sentinel: new("END")}, "a\r\nEND\r\n", "a\r\n"},
		{Options{Sentinel: new("END")}, "END", ""},
		{Options{Sentinel: new("")}, "a\n\n", "a\n"},
		{Options{Sentinel: new("")}, "\n", ""},
		{Options{Sentinel: new("-x"), Delimiter: "--"}, "a---x--", "a--"},
		{Options{Prefixed: true}, "\x02a\n", "a\n"},
	} {
		if got := mustNew(t, c.opts).Body([]byte(c.rec)); string(got) != c.want {
			t.Errorf("%+v: Body(%q) = %q, want %q", c.opts, c.rec, got, c.want)
		}
	}
}

func TestPrefixedRoundTrip(t *testing.T) {
	sizes := []int{0, 1, 127, 128, 16383, 16384}
	var whole, payload []byte
	for _, size := range sizes {
		whole = appendPrefixed(whole, strings.Repeat("\x80", size))
	}
	for _, size := range sizes {
		if payload, whole = NextPrefixed(whole); string(payload) != strings.Repeat("\x80", size) || cap(payload) != size {
			t.Fatalf("a payload of %d bytes came back with length %d, capacity %d", size, len(payload), cap(payload))
		}
	}
}

func TestScanErrors(t *testing.T) {
	const read = "@r\nACGT\n+\n@III\n"
	for _, c := range []struct {
		opts            Options
		good, bad, want string
	}{
		{Options{Name: "csv"}, "a,\"b\nc\"\n", "d,\"e\nf\n", "never closed"},
		{Options{Name: "fastq"}, read, "@r\nACGT\n+\n", "cut off"},
		{Options{Name: "fastq"}, read, "@r\nACGT\n+\nII", "cut off"},
		{Options{Name: "fastq"}, read, "@r\nAC\n@s\nGT\n", "starts with +"},
		{Options{Name: "fastq"}, read, "@r\nAC\nGT\n+\nIII\n", "cut off"},
		{Options{Name: "fastq"}, read, "\n" + read, "does not start with @"},
		{Options{Lines: 3}, "a\nb\nc\n", "d\ne", "2 of the 3 lines"},
		{Options{Sentinel: new("END")}, "END\n", "a\n", `Sentinel line "END"`},
		{Options{Prefixed: true}, "\x01a", "\x02a", "cut off"},
		{Options{Prefixed: true}, "\x01a", strings.Repeat("\xff", 11), "overflows"},
	} {
		f := mustNew(t, c.opts)
		got, err := f.NewScanner().Scan([]byte(c.good+c.bad), true)
		if got != extentOf(f, []string{c.good}) || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Scan(%q) = %+v, %v; want one record and %q", c.good+c.bad, got, err, c.want)
		}
	}
}

// A Scanner that looked again at what it had passed would take quadratic time.
// Here it would also find the boundaries that are planted behind it.
func TestScanDoesNotLookBack(t *testing.T) {
	for _, c := range finders() {
		if c.opts.Prefixed {
			continue
		}
		f := mustNew(t, c.opts)
		s := f.NewScanner()
		pending := bytes.Repeat([]byte("x"), 1000)
		for range 2 {
			if got, err := s.Scan(pending, false); got != (Extent{}) || err != nil {
				t.Errorf("%s: Scan = %+v, %v", c.name, got, err)
			}
			copy(pending, strings.Repeat(string(f.Delimiter())+"ab"+string(f.Delimiter())+"END\n>\n\n", 9))
			pending = append(pending, 'x')
		}
	}
}

func appendPrefixed(dst []byte, payload string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(payload))), payload...)
}
