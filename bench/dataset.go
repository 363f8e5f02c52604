package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// A dataset is a recipe for an input file. The same recipe gives the same bytes.
type dataset struct {
	name     string // says how the file is compressed
	records  int
	unscaled bool // the workload is defined by its count, so -scale leaves it alone
	shards   int  // the file is also there as so many of PATH.*.gz
	header   string
	record   func(b []byte, i int, r *rand.Rand) []byte // appends the ith record to b
}

func (d dataset) fixed() dataset {
	d.unscaled = true
	return d
}

var (
	large  = jsonLines(8_000_000) // 1.1 GB
	medium = jsonLines(1_000_000) // 136 MB
	small  = jsonLines(400_000)   // 54 MB

	oneGzip    = dataset{name: "events.jsonl.gz", records: 2_000_000, record: appendEvent} // 272 MB, decompressed
	bgzfBlocks = dataset{name: "events.jsonl.bgz", records: 2_000_000, record: appendEvent}
	gzipShards = dataset{name: "events.jsonl.gz", records: 60_000, record: appendEvent, shards: 64}

	table = dataset{name: "table.csv", records: 1_700_000, header: "id,user,score,comment\n", record: appendRow} // 200 MB
	reads = dataset{name: "reads.fastq", records: 900_000, record: appendRead}                                   // 200 MB

	megabyteLines = dataset{name: "megabytes.txt", records: 400, record: func(b []byte, _ int, r *rand.Rand) []byte {
		return append(appendWords(b, 1e6, r), '\n')
	}}

	naps = dataset{name: "naps.txt", records: 2000, record: func(b []byte, _ int, _ *rand.Rand) []byte {
		return append(b, "0.2\n"...)
	}}

	// costs holds loop counts. One record in 16, as in the simulator, costs a hundred times the rest.
	costs = dataset{name: "costs.txt", records: 8000, record: func(b []byte, _ int, r *rand.Rand) []byte {
		if r.IntN(16) == 0 {
			return append(b, "150000\n"...)
		}
		return append(b, "1500\n"...)
	}}

	// slowTail holds loop counts too. Its last tenth is four fifths of the work.
	slowTail = dataset{name: "tail.txt", records: 100_000, unscaled: true, record: func(b []byte, i int, _ *rand.Rand) []byte {
		if i >= 90_000 {
			return append(b, "3600\n"...)
		}
		return append(b, "100\n"...)
	}}
)

// jsonLines is n JSON objects of about 136 bytes.
func jsonLines(n int) dataset {
	return dataset{name: "events.jsonl", records: n, record: appendEvent}
}

// numbers is what seq n prints.
func numbers(n int) dataset {
	return dataset{name: "numbers.txt", records: n, record: func(b []byte, i int, _ *rand.Rand) []byte {
		return append(strconv.AppendInt(b, int64(i+1), 10), '\n')
	}}
}

// short is n records of 8 bytes, newline included.
func short(n int) dataset {
	return dataset{name: "short.txt", records: n, record: func(b []byte, _ int, r *rand.Rand) []byte {
		return append(appendFrom(b, 7, "abcdefghijklmnopqrstuvwxyz0123456789", r), '\n')
	}}
}

func appendEvent(b []byte, i int, r *rand.Rand) []byte {
	level := "info"
	if r.IntN(10) == 0 {
		level = "error"
	}
	b = fmt.Appendf(b, `{"id":%d,"user":"%s","level":"%s","score":%d,"text":"`, i, word(r), level, r.IntN(1000))
	return append(appendWords(b, 66, r), "\"}\n"...)
}

// appendRow appends a CSV row. Its quoted field holds a comma, and one in ten
// holds doubled quotes and a newline too.
func appendRow(b []byte, i int, r *rand.Rand) []byte {
	b = fmt.Appendf(b, `%d,%s,%d,"%s, `, i, word(r), r.IntN(1000), word(r))
	if r.IntN(10) == 0 {
		b = fmt.Appendf(b, "\"\"%s\"\"\n", word(r))
	}
	return append(appendWords(b, 84, r), "\"\n"...)
}

// appendRead appends a FASTQ read, whose quality line may start with @.
func appendRead(b []byte, i int, r *rand.Rand) []byte {
	b = fmt.Appendf(b, "@run1.%d/1\n", i)
	b = append(appendFrom(b, 100, "ACGT", r), "\n+\n"...)
	return append(appendFrom(b, 100, "?@ABCDEFGHI", r), '\n')
}

// appendWords appends whole words until they come to at least n bytes.
func appendWords(b []byte, n int, r *rand.Rand) []byte {
	end := len(b) + n
	for b = append(b, word(r)...); len(b) < end; {
		b = append(append(b, ' '), word(r)...)
	}
	return b
}

func appendFrom(b []byte, n int, alphabet string, r *rand.Rand) []byte {
	for range n {
		b = append(b, alphabet[r.IntN(len(alphabet))])
	}
	return b
}

func word(r *rand.Rand) string { return vocabulary[r.IntN(len(vocabulary))] }

var vocabulary = func() []string {
	r := seeded()
	list := make([]string, 4096)
	for i := range list {
		list[i] = string(appendFrom(nil, 3+r.IntN(7), "abcdefghijklmnopqrstuvwxyz", r))
	}
	return list
}()

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
