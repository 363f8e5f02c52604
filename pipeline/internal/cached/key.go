package cached

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/cache"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/workerproc/protocol"
)

// mostEntries bounds the folder that a key covers, since a record such as "/" may be just text.
const mostEntries = 10_000

// A Command is all that a result depends on, but for its record.
type Command struct {
	Argv     []string
	Shell    bool
	Settings string // that shape a result, in any unambiguous form
	Header   []byte // of the input

	MayPrintHeader bool // before its replies

	Format      *record.Format
	ReplyFormat *record.Format      // if it is persistent
	Arguments   *protocol.Arguments // if not
}

// A keyer makes the keys of one run's records. Its recipe is part of the cache's format.
type keyer struct {
	base          cache.Key // of all but the record
	before, after []byte    // the header, in what that is made of

	// If records become arguments:
	format    *record.Format
	numbered  bool                 // the command is told which record it has
	runsFiles bool                 // a script that a record names may be run
	words     []*template.Template // of those that depend on the record
}

func newKeyer(c Command) *keyer {
	var text []byte
	words := argfile.Of(c.Argv, c.Shell)
	for _, word := range words {
		text = appendContent(text, word.Path)
	}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(variable, "BASH_FUNC_") { // an exported function may be the program, or part of it
			text = strconv.AppendQuote(text, variable)
		}
	}
	text = appendNamedBy(text, strings.Join(c.Argv, " "), argfile.Programs(words))
	k := &keyer{before: fmt.Appendf(nil, "%q %t %q", c.Argv, c.Shell, c.Settings), after: text}
	if c.Arguments == nil {
		return k
	}
	k.format, k.numbered = c.Format, strings.Contains(strings.Join(c.Argv, " "), "{#}")
	k.runsFiles = script.Interprets(script.Program(c.Argv)) || strings.Contains(c.Argv[0], "{")
	plain := *c.Arguments
	plain.Shell = false
	// A word without a placeholder gives itself and the record.
	for _, word := range append(words, argfile.Word{}) {
		if t, err := plain.Template([]string{"true", word.Path}, protocol.Each); err == nil && !isFile(word.Path) {
			k.words = append(k.words, t)
		}
	}
	return k
}

// under makes the keys from now on those of records under header.
func (k *keyer) under(header []byte) {
	k.base = cache.KeyOf(fmt.Appendf(nil, "%s %q%s", k.before, header, k.after))
}

// of returns the key of a record, which is the number-th.
func (k *keyer) of(rec []byte, number int64) cache.Key {
	text := append(make([]byte, 0, 512), k.base[:]...)
	if k.format == nil {
		return cache.KeyOf(append(text, rec...))
	}
	job := template.Job{Records: []string{string(k.format.Body(rec))}, Number: number}
	if text = strconv.AppendQuote(text, job.Records[0]); k.numbered {
		text = strconv.AppendInt(text, number, 10)
	}
	var paths, fields []string
	for _, word := range k.words {
		if argv, _, err := word.Expand(job, math.MaxInt); err == nil { // or else the job fails too
			paths, fields = append(paths, argv[1:]...), argv[1:] // the last word is empty, so it gives just those
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		// A folder that all jobs share, such as ".", mostly holds their outputs too.
		if slices.ContainsFunc(fields, func(field string) bool { return field != "" && strings.Contains(path, field) }) {
			text = appendFolder(text, path)
		}
		if text = appendContent(text, path); k.runsFiles && argfile.IsScript(path) {
			text = appendNamedBy(text, "", []string{path})
		}
	}
	return cache.KeyOf(text)
}

// appendFolder adds the names and the contents of all under path, if that is a folder.
func appendFolder(text []byte, path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return text
	}
	var names []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, err error) error {
		if names = append(names, name); len(names) > mostEntries {
			return errors.ErrUnsupported
		}
		return err
	})
	if err != nil {
		return appendUnknown(text, path)
	}
	for _, name := range names {
		text = appendContent(strconv.AppendQuote(text, name), path+"/"+name)
	}
	return text
}

// appendUnknown makes a key that no other is like.
func appendUnknown(text []byte, path string) []byte {
	return fmt.Appendf(text, " %q unknown %d", path, rand.Uint64())
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// appendContent adds a digest of the file at path, if there is one.
func appendContent(text []byte, path string) []byte {
	if !isFile(path) {
		return text
	}
	sum := sha256.New()
	file, err := os.Open(path)
	if err == nil {
		_, err = io.Copy(sum, file)
		err = errors.Join(err, file.Close())
	}
	if err != nil { // the command may still see its size, or read it elsewhere
		return appendUnknown(text, path)
	}
	return fmt.Appendf(text, " %q %x", path, sum.Sum(nil))
}
