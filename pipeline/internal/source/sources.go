package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// combines reports whether the records are made from sources, as fields that
// each end in NUL. One file is simply read, so that it can be live.
func combines(sources []List) bool {
	return len(sources) > 1 || len(sources) == 1 && sources[0].File == ""
}

// readSources emits the product of the sources. inputs are those that are files.
func (r *reader) readSources(sources []List, inputs []*file) error {
	var factors [][]string // paired sources make one factor
	for i, source := range sources {
		values := slices.Clone(source.Records)
		if source.File != "" {
			var err error
			if values, err = r.readList(inputs[0]); err != nil {
				return err
			}
			inputs = inputs[1:]
		}
		if at := slices.IndexFunc(values, func(v string) bool { return strings.Contains(v, "\x00") }); at >= 0 {
			return fmt.Errorf("record %d of source %d holds a NUL byte, which an argument cannot (-0 ends records at NUL)", at+1, i+1)
		}
		if source.Paired && i > 0 {
			partners := factors[len(factors)-1]
			factors, values = factors[:len(factors)-1], values[:min(len(values), len(partners))]
			for j := range values {
				values[j] = partners[j] + "\x00" + values[j]
			}
		}
		factors = append(factors, values)
	}
	if err := r.open(nil); err != nil {
		return err
	}
	from := &span.Origin{Unit: "argument"}
	if len(sources) > 1 {
		from.Unit = "combination"
	}
	return r.emitProduct(factors, from)
}

// readList returns all the records of in.
func (r *reader) readList(in *file) (values []string, err error) {
	list := reader{layout: &layout{format: r.fileFormat, fileFormat: r.fileFormat, text: r.text}, pool: r.pool, maxRecord: r.maxRecord, isOpen: true}
	list.emit = func(s span.Span) error {
		defer s.Release()
		for rec := range r.fileFormat.All(s.Bytes()) {
			values = append(values, string(r.fileFormat.Body(rec)))
		}
		return nil
	}
	if r.text {
		list.emit = list.tidying(list.emit)
	}
	err = list.readAll([]*file{in})
	return values, err
}

// emitProduct emits each combination, the last factor changing fastest.
func (r *reader) emitProduct(factors [][]string, from *span.Origin) error {
	r.size = 1
	for _, values := range factors {
		r.size = int64(min(float64(r.size)*float64(len(values)), span.Unlimited))
	}
	var (
		text    []byte
		numbers []int64
	)
	for r.raw < r.size {
		for i, stride := 0, r.size; i < len(factors); i++ {
			stride = max(stride/int64(len(factors[i])), 1)
			text = append(append(text, factors[i][r.raw/stride%int64(len(factors[i]))]...), 0)
		}
		r.raw++
		if numbers = append(numbers, r.raw); len(text) >= firstBlock || r.raw == r.size {
			if err := r.emit(span.Span{Piece: r.pool.Adopt(text), Records: len(numbers), At: span.Position{Origin: from}, Numbers: numbers}); err != nil {
				return err
			}
			text, numbers = nil, nil
		}
	}
	return nil
}
