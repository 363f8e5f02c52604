package sink

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// Old looks after the files that a run writes over, for as long as a record may turn out
// to name one. Records from a pipe must run before the last is known, so a file that has
// to be emptied by then is copied first, and is put back if a record does name it. The
// output waits for its first result, by when most lists have ended.
//
// It is safe for concurrent use, and Restore does nothing on a nil Old.
type Old struct {
	targets []target

	mu      sync.Mutex
	copies  map[string]*os.File // by the path of the target
	empty   func() error        // the output, until that has been done
	refusal error
}

// FindOld returns nil if the run has nothing to destroy.
func FindOld(o Options) *Old {
	if targets := o.endangered(o.targets(nil)); len(targets) > 0 {
		return &Old{targets: targets, copies: map[string]*os.File{}}
	}
	return nil
}

// Check refuses a word that names one of the files.
func (o *Old) Check(word string) error {
	err := checkArgument(o.targets, word)
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.refusal = err
	}
	return err
}

// Keep copies the files that are emptied as the run starts.
func (o *Old) Keep() error { return o.keep(false) }

func (o *Old) keep(output bool) error {
	for _, t := range o.targets {
		if t.isOutput() != output {
			continue
		}
		spare, err := copyOf(t.path)
		if err != nil {
			return fmt.Errorf("cannot keep a copy of the old %s until all records are known (remove it first): %w", t.what, err)
		}
		o.copies[t.path] = spare
	}
	return nil
}

// postpone takes over the emptying of the output, if that is one of the files.
func (o *Old) postpone(empty func() error) bool {
	if o == nil || !o.targets[0].isOutput() {
		return false
	}
	o.empty = empty
	return true
}

// makeWay comes before each write to the output.
func (o *Old) makeWay() error {
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.empty == nil {
		return nil
	}
	if err := o.keep(true); err != nil {
		return err
	}
	return o.emptyNow()
}

func (o *Old) emptyNow() error {
	empty := o.empty
	if o.empty = nil; empty == nil {
		return nil
	}
	return empty()
}

// spare reports whether the output still is as it was, and sees to it that it stays so.
func (o *Old) spare() (untouched bool) {
	if o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		untouched, o.empty = o.empty != nil, nil
	}
	return untouched
}

// Release says that no record has named any of the files.
func (o *Old) Release() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropCopies()
	return o.emptyNow()
}

func (o *Old) dropCopies() {
	for _, spare := range o.copies {
		_ = spare.Close() // it has no name
	}
	clear(o.copies)
}

// Restore comes last, when all files are closed. If a record was refused, it returns
// that error, puts the files back, and writes to stdout the results that the output had.
func (o *Old) Restore(stdout io.Writer) (err error) {
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.dropCopies()
	if o.refusal == nil {
		return nil
	}
	for _, t := range o.targets {
		spare := o.copies[t.path]
		if spare == nil {
			continue
		}
		if t.isOutput() {
			if results, err := copyOf(t.path); err == nil {
				defer show(results, compression.ByName(t.path), Direct(stdout))
			}
		}
		err = cmp.Or(err, t.putBack(spare))
	}
	return cmp.Or(err, o.refusal)
}

// show writes and closes the results of a run that has failed in any case.
func show(results *os.File, kind compression.Kind, to io.Writer) {
	defer results.Close()
	if text, err := compression.NewReader(kind, results); err == nil {
		defer text.Close()
		_, _ = io.Copy(to, text)
	}
}

// putBack writes in place, for the sake of the file's other names.
func (t target) putBack(spare *os.File) error {
	file, err := os.Create(t.path)
	if err == nil {
		_, err = io.Copy(file, spare)
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return failure.Cannot("restore", failure.Name(t.path), err)
	}
	_ = os.Chtimes(t.path, time.Time{}, t.info.ModTime()) // only its owner may
	return nil
}

// copyOf returns a copy without a name, to be read from its start. It lies beside the
// file if it may, where many file systems need no room for it.
func copyOf(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	spare, err := buffer.UnlinkedFile(filepath.Dir(path))
	if err != nil {
		if spare, err = buffer.UnlinkedFile(os.TempDir()); err != nil {
			return nil, err
		}
	}
	if _, err = io.Copy(spare, file); err == nil {
		_, err = spare.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, spare.Close())
	}
	return spare, nil
}
