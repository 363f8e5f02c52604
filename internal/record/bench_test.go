package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// A sample is a batch of typical records, whose lengths vary as real ones do.
type sample struct {
	name string
	opts Options
	data []byte
}

func samples() []sample {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(mean int) string { return strings.Repeat("x", mean/2+random.IntN(mean)) }
	fill := func(record func() string) (data []byte) {
		for len(data) < 1<<20 {
			data = append(data, record()...)
		}
		return data
	}
	rows := fill(func() string {
		note := word(30)
		if random.IntN(10) == 0 {
			note += "\n\"\"" + word(8) + `""`
		}
		return fmt.Sprintf("%s,\"%s, %s\",%s,\"%s\",%s\n", word(8), word(10), word(10), word(30), note, word(30))
	})
	return []sample{
		{"lines", Options{}, rows},
		{"short-lines", Options{}, fill(func() string { return word(8) + "\n" })},
		{"csv", Options{Name: "csv", Comma: ','}, rows},
		{"csv-all-quoted", Options{Name: "csv", Comma: ','}, fill(func() string { return strings.Repeat(`"`+word(10)+`",`, 9) + "\"x\"\n" })},
		{"csv-unquoted", Options{Name: "csv", Comma: ','}, fill(func() string { return word(130) + "\n" })},
		{"fasta", Options{Name: "fasta"}, fill(func() string { return ">" + word(30) + strings.Repeat("\n"+word(60), 6) + "\n" })},
		{"fastq", Options{Name: "fastq"}, fill(func() string { return fmt.Sprintf("@%s\n%[2]s\n+\n%[2]s\n", word(40), word(150)) })},
		{"prefixed", Options{Prefixed: true}, fill(func() string { return string(appendPrefixed(nil, word(100))) })},
	}
}

// benchmark times measure, which must account for every byte of each sample.
func benchmark(b *testing.B, measure func(f *Format, data []byte) int) {
	for _, s := range samples() {
		b.Run(s.name, func(b *testing.B) {
			f := mustNew(b, s.opts)
			b.SetBytes(int64(len(s.data)))
			for b.Loop() {
				if got := measure(f, s.data); got != len(s.data) {
					b.Fatalf("found %d bytes of %d", got, len(s.data))
				}
			}
		})
	}
}

func BenchmarkScan(b *testing.B) {
	benchmark(b, func(f *Format, data []byte) int {
		found, _ := f.NewScanner().Scan(data, true)
		return found.Bytes
	})
}

func BenchmarkPrefix(b *testing.B) {
	benchmark(b, func(f *Format, data []byte) int { return f.Prefix(data, math.MaxInt, math.MaxInt).Bytes })
}

func BenchmarkAll(b *testing.B) {
	benchmark(b, func(f *Format, data []byte) (size int) {
		for rec := range f.All(data) {
			size += len(rec)
		}
		return size
	})
}
