package known

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/awk"
	"github.com/gomap/gomap/internal/known/jq"
	"github.com/gomap/gomap/internal/known/miller"
	"github.com/gomap/gomap/internal/known/oneliner"
	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/sed"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// The judges that find a program's text, and hand it to the reader of its language.

func sedScript(c call) stage.Traits {
	code, ok := c.code("-f --file")
	if !ok {
		return stage.Because(unreadable)
	}
	t := sed.Judge(code, c.has("-n --quiet --silent"))
	t.NULs = makesNULs(scan.MaySpellNUL(code))
	return t
}

func awkProgram(c call) stage.Traits {
	code, ok := c.code("-f --file")
	if !ok {
		return stage.Because(unreadable)
	}
	program := awk.Call{Code: code, Assigned: map[string]string{}}
	assignments, files := c.values("-v --assign"), scan.Tokens{}
	for _, operand := range c.files {
		if name, _, ok := strings.Cut(operand.value, "="); ok && scan.IsName(name) {
			assignments = append(assignments, operand.value)
		} else {
			files = append(files, operand.value)
		}
	}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		program.Assigned[name] = value
	}
	size, _ := c.size(files.At(0))
	if program.Lookup = len(files) == 2 && size > 0; program.Lookup {
		files = files[1:]
	}
	if len(files) > 1 || len(files) == 1 && !isStdin(files[0]) {
		return stage.Because(readsFile)
	}
	t := awk.Judge(program)
	t.NULs = makesNULs(program.Lookup || awk.PrintsByCode(code) || slices.ContainsFunc(append(assignments, code), scan.MaySpellNUL))
	return t
}

func jqFilter(c call) stage.Traits {
	code, ok := c.code("")
	if c.has("-f --from-file") {
		code, ok = c.file(code)
	}
	definitions, known := c.settingsFiles(filepath.Join(os.Getenv("HOME"), ".jq"))
	if !ok || !known {
		return stage.Because(unreadable)
	}
	t := jq.Judge(definitions + code)
	t.Unended, t.NULs = c.has("-j --join-output --raw-output0"), stage.DropsNULs
	if t.JSON = !c.has("-R --raw-input"); t.Unended || c.has("-r --raw-output") {
		t.NULs = stage.MakesNULs
	}
	return t
}

func millerChain(c call) stage.Traits {
	paths := []string{filepath.Join(os.Getenv("HOME"), ".mlrrc"), ".mlrrc"}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		paths = slices.Insert(paths, 1, filepath.Join(dir, "miller", "mlrrc"))
	}
	if path := os.Getenv("MLRRC"); path != "" {
		paths = []string{path}
	}
	settings, known := c.settingsFiles(paths...)
	if !known || c.sets("MLRRC") || c.moved {
		return stage.Because("may have settings that gomap cannot read")
	}
	t := miller.Judge(settings, c.args, c.file)
	t.NULs = stage.MakesNULs
	return t
}

// settingsFiles returns the text of those of the files that exist, if it can be known.
func (r reader) settingsFiles(paths ...string) (text string, ok bool) {
	for _, path := range paths {
		if _, exists := r.size(path); exists {
			more, ok := r.file(path)
			if !ok {
				return "", false
			}
			text += more + "\n"
		}
	}
	return text, !r.sets("HOME")
}

func perlProgram(c call) stage.Traits {
	if strings.ContainsAny(strings.Join(c.values("-M"), ""), ";{") {
		return stage.With("code after -M")
	}
	return c.loop("-n -p -a -F -l -w -W -X -T -t -e -E -I -M -C", func(code string) stage.Traits {
		return oneliner.Perl(code, c.has("-l"), c.has("-a -F"))
	})
}

func rubyProgram(c call) stage.Traits { return c.loop("-n -p -a -F -l -w -e -r -I -E", oneliner.Ruby) }

// loop judges a call of Perl or Ruby, which only -n or -p makes a known filter.
func (c call) loop(harmless string, judge func(code string) stage.Traits) stage.Traits {
	code, ok := c.code("")
	switch loops := c.has("-n -p -a -F"); {
	case !loops && len(c.texts) == 0:
		return unknown(c.args)
	case !loops:
		return stage.Because("without -n or -p may need its whole input")
	case c.other(harmless) != "":
		return stage.With(c.other(harmless))
	case len(c.texts) == 0 && len(c.files) > 0:
		code, ok = c.file(c.files[0].value)
		c.files = c.files[1:]
	}
	switch {
	case !ok || script.IsComputed(code):
		return stage.Because(unreadable)
	case c.readsFile():
		return stage.Because(readsFile)
	}
	t := judge(code)
	t.NULs = stage.MakesNULs
	return t
}
