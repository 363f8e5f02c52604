package record

import "testing"

func TestSniff(t *testing.T) {
	read := func(name string) string { return "@" + name + "\nACGT\n+\n@III\n" }
	for _, c := range []struct {
		head, name  string
		mates, sure bool
	}{
		{read("a") + read("b"), "fastq", false, true},
		{read("a/1") + read("a/2"), "fastq", true, true},
		{read("a 1:N:0") + read("a 2:N:0"), "fastq", true, true},
		{read("orphan/1") + read("a/1") + read("a/2"), "fastq", true, true},
		{read("SRR1.7.1") + read("SRR1.7.2"), "fastq", true, true},
		{read("SRR1.1") + read("SRR1.2"), "fastq", false, true},
		{"@a\nAC\nGT\n+\nII\n", "fastq", false, false},
		{"@a\n", "", false, false},
		{"@ann see you\n@bob at five\n", "", false, true},
		{">a\r\nMKV*\r\n>b\r\nMK\r\n>c\r\n", "fasta", false, true},
		{"> a quotation\nand a reply\n", "", false, true},
		{"@HD\tVN:1.6\n", "sam", false, true},
		{"##fileformat=VCFv4.2\n", "vcf", false, true},
		{"1,\"a\nb\"\n", "csv", false, true},
		{"1,\"a\n", "csv", false, false},
		{"A title\n\"a\";5\" disk;\"b\"\n", "csv", false, true},
		{"id,note\n1,no quotes yet\n", "csv", false, true},
		{"a\tb\n1\t2\n", "", false, true},
		{"{\"a\":\"b\",\"c\":[\"d\",\"e\",\"f\"]}\n", "", false, true},
		{"::1 - - [now] \"GET /\" 200 \"-\"\n", "", false, true},
		{"1\n2\n", "", false, true},
	} {
		got, sure := Sniff([]byte(c.head))
		if got.Name != c.name || got.Mates != c.mates || sure != c.sure || got.Guessed != (c.name != "") {
			t.Errorf("Sniff(%q) = %+v, %t; want %q, mates %t, %t", c.head, got, sure, c.name, c.mates, c.sure)
		}
	}
}
