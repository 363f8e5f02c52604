package jobs

import (
	"cmp"
	"os"

	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A File is where the Report of a run goes. The zero File has no Report.
type File struct {
	Report *Report
	file   *os.File
}

// Create returns the zero File if there is no path. An old report is emptied, so that
// it cannot pass for that of a run which is killed.
func Create(path, name string, accepted []int) (File, error) {
	if path == "" {
		return File{}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return File{}, failure.Cannot("write", failure.Name(path), err)
	}
	return File{NewReport(name, accepted), file}, nil
}

// Close writes the report of a run that ended with outcome.
func (f File) Close(outcome error) error {
	if f.Report == nil {
		return nil
	}
	if err := cmp.Or(f.Report.Encode(f.file, outcome), f.file.Close()); err != nil {
		return failure.Cannot("write", failure.Name(f.file.Name()), err)
	}
	return nil
}
