package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A collector keeps all that it is given.
type collector struct {
	head    Head
	records []string
	offered func() // unless nil, is called after each span
}

func (c *collector) Opened(head Head) error {
	c.head = head
	return nil
}

func (c *collector) Offer(s span.Span, _ int64) error {
	defer s.Release()
	for rec := range c.head.Format.All(s.Bytes()) {
		c.records = append(c.records, string(rec))
	}
	if c.offered != nil {
		c.offered()
	}
	return nil
}

func (*collector) Settle() bool { return false }

func open(t *testing.T, o Options, stdin io.Reader) *Input {
	t.Helper()
	o.MaxRecord = 1 << 20
	in, err := Open(o, stdin)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Close)
	return in
}

func collect(t *testing.T, o Options, stdin io.Reader) (*collector, error) {
	t.Helper()
	c, pool := &collector{}, buffer.NewPool(0)
	defer pool.Close()
	return c, open(t, o, stdin).Read(pool, c)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGuessedFormats(t *testing.T) {
	const a, b, wrapped = "@r/1\nAC\n+\n@I\n", "@r/2\nAC\n+\n+I\n", "@w\nAC\nGT\n+\n@I\n@I\n"
	for _, c := range []struct {
		use     Use
		header  string
		records []string
	}{
		{Streamed, "", []string{a, wrapped, a}},
		{Streamed, "", []string{a + b, wrapped, a + b}},
		{Streamed, "", []string{a, "not\n", "@a read\n", "at all"}},
		{Streamed, "", []string{">a\nAC\nGT\n", ">b\nA\n"}},
		{Streamed, "", []string{"1,\"a\nb\"\n", "2,\"never closed\n", "3,c\n"}},
		{Streamed, "@HD\tVN:1.6\n@CO\thi\n", []string{"r\t4\n"}},
		{Streamed, "##fileformat=VCFv4.2\n#CHROM\n", []string{"1\t5\n"}},
		{Answered, "", []string{b, a, "@cut\n"}},
		{Answered, "", []string{a + b, a + b}},
		{Answered, "", []string{"@HD\tVN:1.6\n", "r\t4\n"}},
		{Singly, "", strings.SplitAfter(a, "\n")[:4]},
		{Arguments, "", strings.SplitAfter(a, "\n")[:4]},
	} {
		got, err := collect(t, Options{Use: c.use}, strings.NewReader(c.header+strings.Join(c.records, "")))
		if err != nil || string(got.head.Header) != c.header || !slices.Equal(got.records, c.records) {
			t.Errorf("use %d: header %q, records %q, %v; want %q, %q", c.use, got.head.Header, got.records, err, c.header, c.records)
		}
	}
}

func TestGuessedHeaderTakesNothingFromLaterFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	got, err := collect(t, Options{Paths: []string{write(t, "a", "@HD\ta\n1\n"), write(t, "b", "@HD\tb\n2\n")}}, nil)
	if want := []string{"1\n", "@HD\tb\n", "2\n"}; err != nil || !slices.Equal(got.records, want) {
		t.Errorf("got %q, %v; want %q", got.records, err, want)
	}
}

func TestFirstRowOfArguments(t *testing.T) {
	named := func(columns []string) int { return slices.Index(columns, "who") + 1 }
	for text, want := range map[string]string{ // the first record
		"name,n\nann,1\n":                    "ann,1\n",
		"sample,R1\nS1,s_1.fq.gz\n":          "S1,s_1.fq.gz\n",
		"name,2024,total\nann,5,7\n":         "ann,5,7\n",
		"\n,\nname,n\r\nann,1\r\n":           "ann,1\n",
		"sep=;\nname;city\nann;oslo\n":       "ann;oslo\n",
		"Staff,\n\nname,n\n,\nann,1\n":       "ann,1\n",
		"name,n\rann,1\r":                    "ann,1\n",
		"\"unit\nprice\",n\nann,1\n":         "ann,1\n",
		"Staff\nby,me\nwho,city\nann,oslo\n": "ann,oslo\n",
		"a.fq,1\nb.fq,2\n":                   "a.fq,1\n",
		"a.fq,\nb.fq,x\nc.fq,3\n":            "a.fq,\n",
		"ann,NA,1\nbob,3,2\n":                "ann,NA,1\n",
		"ann,red\nbob,red\n":                 "ann,red\n",
		"a.fq,1\n":                           "a.fq,1\n",
		"name,city\nann,oslo\n":              "",
		"name,2024\nann,5\n":                 "",
		"id,1\n7,2\n":                        "",

		// An odd first record is never taken for a header.
		"geneA,1.2e-08\ngeneB,0.003\ngeneC,0.04\n":             "geneA,1.2e-08\n",
		"a,2024-01-01T10:00:00Z\nb,2024-01-02\nc,2024-01-03\n": "a,2024-01-01T10:00:00Z\n",
		"s2,oops\ns3,30\ns4,40\n":                              "s2,oops\n",
		"sample_1,oops\nsample_2,30\n":                         "sample_1,oops\n",
		"sep=;\na.fq;1\nb.fq;2\n":                              "a.fq;1\n",
		"file.txt\nb.png\nc.jpg\n":                             "file.txt\n",
		"sample.bam,x\nb.bam,3\n":                              "sample.bam,x\n",
		"control,1\ns1,2\ns2,3\n":                              "control,1\n",
		"alice,unknown\nbob,31\ncarol,45\n":                    "",
		"ann,\\N,\\N\nbob,3,4\ncy,5,6\n":                       "",
		"ann,#N/A,#DIV/0!\nbob,3,4\ncy,5,6\n":                  "",
		"sample_ctrl,wt\ns1,ko\ns2,ko\n":                       "",
		"alice,oops\nbob,31\ncarol,45\n":                       "",
		"alice,oops,oops\nbob,31,2\n":                          "",
		"alice,5kg\nbob,31\n":                                  "",
		"localhost,web\n10.0.0.1,db\n10.0.0.2,cache\n":         "",
		"gateway,web\n10.0.0.1,db1\n10.0.0.2,db2\n":            "",
		"Makefile\nmain.c\nutil.c\nx.h\n":                      "",
		"configure\nmain.c\nutil.c\n":                          "",

		// Nor is a header taken for a record.
		"sample,fastq.1,fastq.2\nA,a_1.fq,a_2.fq\n": "A,a_1.fq,a_2.fq\n",
		"file.name,label\na.png,cat\nb.png,dog\n":   "a.png,cat\n",
		"Sepal.Length,Species\n5.1,setosa\n":        "5.1,setosa\n",
		"id,name,score\n1,ann,2.5\n":                "1,ann,2.5\n",
		"sample,path\nA,/data/a\n":                  "A,/data/a\n",
		"sample,batch\nS1,x\nS2,y\n":                "S1,x\n",
		"file,size\na.txt,5kB\n":                    "a.txt,5kB\n",
		"Name;Größe\nAnna;1,70\n":                   "Anna;1,70\n",
		"userId\n7\n":                               "7\n",
		"alpha,beta\n1,2\n":                         "1,2\n",
		"sample,1,2\nA,5,6\n":                       "",
	} {
		got, err := collect(t, Options{Format: "csv", Use: Arguments, Names: named}, strings.NewReader(text))
		if want == "" && (err == nil || !strings.Contains(err.Error(), "Header 0") || got.records != nil) || want != "" && (err != nil || got.records[0] != want) {
			t.Errorf("%q gave %q, %v; want %q first", text, got.records, err, want)
		}
	}
}

func TestLineEndsOfLists(t *testing.T) {
	for _, text := range []string{"a\nb\n", "a\r\nb\r\n", "a\rb\r", "a\r\rb"} {
		for _, stdin := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := collect(t, Options{Use: Arguments}, stdin)
			if err != nil || strings.TrimSuffix(strings.Join(got.records, ""), "\n") != "a\nb" {
				t.Errorf("%q gave %q, %v", text, got.records, err)
			}
		}
	}
}

func TestProductOfLongLists(t *testing.T) {
	var long, want []string
	for i := range listChunk / 2 {
		long = append(long, fmt.Sprint(i))
	}
	for _, outer := range []string{"a", "b"} {
		for _, value := range long[:len(long)-1] {
			want = append(want, outer+"\x00"+value+"\x00"+value+"\x00")
		}
	}
	lists := []List{{Records: []string{"a", "b"}}, {File: "-"}, {Records: long[:len(long)-1], Paired: true}}
	got, err := collect(t, Options{Lists: lists, Use: Arguments}, strings.NewReader(strings.Join(long, "\n")))
	if err != nil || !slices.Equal(got.records, want) {
		t.Errorf("got %d combinations, %v; want %d in order", len(got.records), err, len(want))
	}
}

func TestGlob(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"r/x.txt", "r/a/y.txt", "r/a/b/z.txt", "r/a/.hidden.txt", "r/.git/g.txt", "r/d.txt/w", "r/[1].txt"} {
		write(t, path, "")
	}
	if err := errors.Join(os.Symlink("..", "r/a/up"), os.Symlink("x.txt", "r/link.txt")); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"r/**/*.txt": "r/[1].txt r/a/b/z.txt r/a/y.txt r/link.txt r/x.txt",
		"r/a/**":     "r/a/b/z.txt r/a/y.txt",
		"r/[!a-l[]*": "r/x.txt",
		"r/a/.h*":    "r/a/.hidden.txt",
		"r/*/y.txt":  "r/a/y.txt",
		"r/[1].txt":  "r/[1].txt",
		"r/**/*.csv": "",
		"none/*":     "",
	} {
		if got, err := glob(pattern); strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("glob(%q) = %q, %v; want %q", pattern, got, err, want)
		}
	}
}

// The first line could be the name of a read, yet it flows. Once the input is
// closed, the pipe is its owner's again.
func TestClosedInputLeavesItsPipeAlone(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	in, offered, done := open(t, Options{}, r), make(chan struct{}), make(chan error)
	go func() { done <- in.Read(buffer.NewPool(0), &collector{offered: func() { close(offered) }}) }()
	fmt.Fprintln(w, "@ann")
	<-offered
	in.Close()
	fmt.Fprintln(w, "the caller's")
	if err := errors.Join(<-done, w.Close()); !errors.Is(err, failure.ErrOver) {
		t.Errorf("Read returned %v", err)
	}
	if rest, _ := io.ReadAll(r); string(rest) != "the caller's\n" {
		t.Errorf("the pipe has %q left", rest)
	}
}

// A hoarder holds on to its spans, as a run does that keeps its input.
type hoarder struct {
	collector
	span.Queue
}

func (h *hoarder) Offer(s span.Span, _ int64) error {
	h.Push(s)
	return nil
}

func TestTinyFilesHoldLittleMemory(t *testing.T) {
	var paths []string
	for dir := t.TempDir(); len(paths) < 200; {
		paths = append(paths, write(t, filepath.Join(dir, fmt.Sprint(len(paths))), "a\n"))
	}
	h, pool := &hoarder{}, buffer.NewPool(1<<30)
	defer h.Clear()
	err := open(t, Options{Paths: paths}, nil).Read(pool, h)
	if pool.Close(); err != nil || h.Records != 200 || pool.Used() > 1<<20 {
		t.Errorf("%d records hold %d bytes; error %v", h.Records, pool.Used(), err)
	}
}
