package record

import (
	"bytes"
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A finder is a format, its reference, and the pieces of its awkward inputs.
type finder struct {
	name      string
	opts      Options
	reference reference
	pieces    []string
}

func finders() []finder {
	long := strings.Repeat("x", 90)
	lines := []string{"\n", "\n", "\r\n", "\x00", "a", "aa", "b", "ab", "END", long}
	rows := []string{"\n", "\r\n", "\r", `"`, `""`, `,"`, `",`, ",", ";", "\t", "|", "a", bom, long, `\`, `\"`, " "}
	reads := []string{"@r\nAC\n+\n@+\n", "@r\nAC\n+\n+@\n", "@r\r\nA\r\n+r\r\n@\r\n", "@\n\n+\n\n", bom + "@r\nA\n+\nI\n", "@r\nAC\nG\n+\n@+\n@\n"}
	broken := []string{"\n", "\r\n", "@r\nAC\n+\nI", "I", "@r\n"}
	pair := "@m/1\nAC\n+\nII\n@m/2 x\nA\nC\n+\nI\nI\n"
	return []finder{
		{"lines", Options{}, countedReference("\n", 1), lines},
		{"lines/tsv", Options{Name: "tsv"}, countedReference("\n", 1), rows},
		{"lines/null", Options{Delimiter: "\x00"}, countedReference("\x00", 1), lines},
		{"lines/crlf", Options{Delimiter: "\r\n"}, countedReference("\r\n", 1), lines},
		{"lines/overlapping", Options{Delimiter: "aba"}, countedReference("aba", 1), lines},
		{"lines/three", Options{Lines: 3}, countedReference("\n", 3), lines},
		{"lines/two-overlapping", Options{Delimiter: "aa", Lines: 2}, countedReference("aa", 2), lines},
		{"start", Options{Start: "^a.*b$"}, startedReference("\n", "^a.*b$"), lines},
		{"start/blank", Options{Start: "^$"}, startedReference("\n", "^$"), lines},
		{"start/overlapping", Options{Delimiter: "aa", Start: "^a"}, startedReference("aa", "^a"), lines},
		{"sentinel", Options{Sentinel: new("END")}, endedReference("\n", "END"), slices.Concat(lines, []string{"\nEND\n"})},
		{"sentinel/empty", Options{Sentinel: new("")}, endedReference("\n", ""), lines},
		{"sentinel/overlapping", Options{Delimiter: "aa", Sentinel: new("b")}, endedReference("aa", "b"), lines},
		{"prefixed", Options{Prefixed: true}, prefixedReference, []string{"\x00", "\x01\n", "\x02", "\xb4\x01" + long + long, "\xff\xff\xff\xff\xff"}},
		{"csv", Options{Name: "csv", Comma: ','}, csvReference(","), rows},
		{"csv/semicolon", Options{Name: "csv", Comma: ';'}, csvReference(";"), rows},
		{"csv/any", Options{Name: "csv"}, csvReference(commas), rows},
		{"csv/unquoted", Options{Name: "csv"}, csvReference(commas), lines},
		{"fasta", Options{Name: "fasta"}, startedReference("\n", "^>"), []string{">", "\n>", "\n", "\r\n", "ACGT", long}},
		{"fastq", Options{Name: "fastq"}, fastqReference, slices.Concat(reads, reads, reads, broken)},
		{"fastq/guessed", Options{Name: "fastq", Guessed: true}, guessed(fastqReference), slices.Concat(reads, broken)},
		{"fastq/mates", Options{Name: "fastq", Mates: ByName}, paired(fastqReference), []string{pair, pair + "@orphan\nA\n+\nI\n"}},
		{"csv/guessed", Options{Name: "csv", Comma: ',', Guessed: true}, guessed(csvReference(",")), rows},
	}
}

// A failer is the part of testing.T that rapid.T has too.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustNew(t failer, opts Options) *Format {
	t.Helper()
	f, err := New(opts)
	if err != nil {
		t.Fatalf("New(%+v): %v", opts, err)
	}
	return f
}

func collect(f *Format, whole []byte) (records []string) {
	for rec := range f.All(whole) {
		records = append(records, string(rec))
	}
	return records
}

// extentOf measures records without the help of a finder.
func extentOf(f *Format, records []string) Extent {
	e := Extent{Records: len(records)}
	for _, rec := range records {
		e.Bytes += len(rec)
		e.Lines += strings.Count(rec, string(f.Delimiter()))
	}
	if f.Options().Prefixed {
		e.Lines = e.Records
	}
	return e
}

// checkScan feeds input to a Scanner in reads of the given sizes, and checks
// that its batches are the reference's records, in order and with none missing.
func (c finder) checkScan(t failer, input string, reads []int) {
	f := mustNew(t, c.opts)
	want, ok := c.reference(input)
	s := f.NewScanner()
	var pending []byte
	for i, unread := 0, input; ; i++ {
		size := reads[i%len(reads)]
		atEOF := size > len(unread)
		size = min(size, len(unread))
		pending, unread = append(bytes.Clone(pending), unread[:size]...), unread[size:]

		got, err := s.Scan(pending, atEOF)
		if got.Records > len(want) || got != extentOf(f, want[:got.Records]) {
			t.Fatalf("Scan(%q) = %+v; the records to come are %q", pending, got, want)
		}
		if all := collect(f, pending[:got.Bytes]); !slices.Equal(all, want[:got.Records]) {
			t.Fatalf("All = %q, want %q", all, want[:got.Records])
		}
		pending, want = pending[got.Bytes:], want[got.Records:]
		if err == nil && !atEOF {
			continue
		}
		if (err == nil) != ok || len(want) > 0 || ok && len(pending) > 0 {
			t.Fatalf("Scan ended with %v, leaving %q; want success %t, after %q", err, pending, ok, want)
		}
		return
	}
}

// checkPrefix divides the good records of input into batches within the limits.
func (c finder) checkPrefix(t failer, input string, maxRecords, maxBytes int) {
	f := mustNew(t, c.opts)
	records, _ := c.reference(input)
	whole := []byte(strings.Join(records, ""))
	for len(records) > 0 {
		n := 1
		for size := len(records[0]); n < min(len(records), maxRecords) && size+len(records[n]) <= maxBytes; n++ {
			size += len(records[n])
		}
		want := extentOf(f, records[:n])
		if got := f.Prefix(whole, maxRecords, maxBytes); got != want {
			t.Fatalf("Prefix(%q, %d, %d) = %+v, want %+v", whole, maxRecords, maxBytes, got, want)
		}
		whole, records = whole[want.Bytes:], records[n:]
	}
}

func TestFindersAgreeWithReference(t *testing.T) {
	for _, c := range finders() {
		t.Run(c.name, rapid.MakeCheck(func(t *rapid.T) {
			pieces := rapid.SliceOfN(rapid.SampledFrom(c.pieces), rapid.IntRange(0, 40).Draw(t, "least"), 60)
			input := strings.Repeat(strings.Join(pieces.Draw(t, "pieces"), ""), rapid.IntRange(1, 4).Draw(t, "copies"))
			c.checkScan(t, input, rapid.SliceOfN(rapid.IntRange(1, 400), 1, 5).Draw(t, "reads"))
			c.checkScan(t, input, []int{math.MaxInt})
			limit := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(0, 2000), rapid.Just(math.MaxInt))
			c.checkPrefix(t, input, limit.Draw(t, "maxRecords"), limit.Draw(t, "maxBytes"))
		}))
	}
}

func FuzzLines(f *testing.F)    { fuzz(f, "lines") }
func FuzzStart(f *testing.F)    { fuzz(f, "start") }
func FuzzSentinel(f *testing.F) { fuzz(f, "sentinel") }
func FuzzPrefixed(f *testing.F) { fuzz(f, "prefixed") }
func FuzzCSV(f *testing.F)      { fuzz(f, "csv") }
func FuzzFASTA(f *testing.F)    { fuzz(f, "fasta") }
func FuzzFASTQ(f *testing.F)    { fuzz(f, "fastq") }

func fuzz(f *testing.F, family string) {
	cases := slices.DeleteFunc(finders(), func(c finder) bool { return !strings.HasPrefix(c.name, family) })
	for _, c := range cases {
		f.Add(strings.Join(c.pieces, ""), uint8(0), uint8(2), uint16(500))
	}
	f.Fuzz(func(t *testing.T, input string, read, maxRecords uint8, maxBytes uint16) {
		for _, c := range cases {
			c.checkScan(t, input, []int{int(read) + 1})
			c.checkPrefix(t, input, int(maxRecords), int(maxBytes))
		}
	})
}
