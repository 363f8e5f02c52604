package record

import (
	"strings"
	"testing"
)

func TestSniff(t *testing.T) {
	read := func(name string) string { return "@" + name + "\nACGT\n+\n@III\n" }
	for _, c := range []struct {
		head, name string
		sure       bool
	}{
		{read("a") + read("b") + read("c"), "fastq", true},
		{"\ufeff\r\n" + read("a"), "fastq", false},
		{"@a\nAC\nGT\n+\nII\n", "fastq", false},
		{"@a\n", "", false},
		{"\n# a comment\n", "", false},
		{"@ann see you\n@bob at five\n", "", true},
		{">a\r\nMKV*\r\n>b\r\nMK\r\n>c\r\nM\r\n>d", "fasta", true},
		{"\n>a\nAC\n", "fasta", false},
		{"\ufeff;old\n\n# style\n>empty\n>a\n;note\nAC \n", "fasta", false},
		{"> a quotation\nand a reply\n", "", true},
		{"\n@HD\tVN:1.6\n", "sam", true},
		{"\nA title\n# a comment\nid,note\n\n1,no quotes yet\n", "csv", true},
		{"@HD\tVN:1.6\n", "sam", true},
		{"##fileformat=VCFv4.2\n", "vcf", true},
		{"1,\"a\nb\"\n", "csv", true},
		{"1,\"a\n", "csv", false},
		{"A title\n\"a\";5\" disk;\"b\"\n", "csv", true},
		{"id,note\n1,no quotes yet\n", "csv", true},
		{"a\tb\n1\t2\n", "", true},
		{"{\"a\":\"b\",\"c\":[\"d\",\"e\",\"f\"]}\n", "", true},
		{"::1 - - [now] \"GET /\" 200 \"-\"\n", "", true},
		{"1\n2\n", "", true},
	} {
		got, sure := Sniff([]byte(c.head))
		if got.Name != c.name || sure != c.sure || got.Guessed != (c.name != "") {
			t.Errorf("Sniff(%q) = %+v, %t; want %q, %t", c.head, got, sure, c.name, c.sure)
		}
	}
}

func TestMates(t *testing.T) {
	for _, c := range []struct{ format, records string }{ // + joins the names in one record
		{"fastq", "a/1+a/2 orphan/1 b/1+b/2"},
		{"fastq", "instrument:run:1+instrument:run:1 instrument:run:2"},
		{"fastq", strings.Repeat("a b ", sniffRows) + "r1+r1 r2_1+r2_2"},
		{"fastq", "r1_1+r1_2 r2.1+r2.2 r3_1 r3_22 r11 r12"},
		{"fastq", "SRR1.7.1+SRR1.7.2 SRR1.7.3"},
		{"fastq", "SRR1.1 SRR1.2 SRR1.3"},
		{"fasta", "r1_1+r1_2 r2_1+r2_2 r3_1+r3_2"},
		{"fasta", "seq_1 seq_2"},
		{"fasta", "g.1.1 g.2.1 g.2.2 g.3.1 g.4.1 g.4.2 g.5.1 a/1+a/2"},
	} {
		var want []string
		for names := range strings.FieldsSeq(c.records) {
			rec := ""
			for name := range strings.SplitSeq(names, "+") {
				rec += map[string]string{"fastq": "@" + name + " x\nA\n+\nI\n", "fasta": ">" + name + "\nA\n"}[c.format]
			}
			want = append(want, rec)
		}
		input := strings.Join(want, "")
		guess, _ := Sniff([]byte(input))
		finder{opts: guess, reference: func(string) ([]string, bool) { return want, true }}.checkScan(t, input, []int{1})
	}
}
