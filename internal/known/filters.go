package known

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// The judges of programs that have no language of their own.

func lineFilter(call) stage.Traits { return stage.Traits{} }

func cut(c call) stage.Traits {
	if slices.Contains(c.values("-d --delimiter"), string(c.end)) {
		return stage.With("lines for fields")
	}
	return stage.Traits{NULs: makesNULs(slices.Contains(c.values("--output-delimiter"), ""))}
}

func makesNULs(may bool) stage.NULs {
	if may {
		return stage.MakesNULs
	}
	return stage.PassesNULs
}

func grep(c call) stage.Traits {
	t := stage.Traits{OnlyText: !c.has("-a --text -z --null-data"), DropsMark: c.name == "rg"}
	t.Selects = scan.Has("grep egrep fgrep", c.name) && !c.has("-o -c -H -s --only-matching --count --with-filename --no-messages --color --colour")
	for _, text := range c.texts {
		inFile := scan.Has("-f --file", text.option)
		if inFile && (text.value == "-" || scan.IsStandardStream(text.value)) {
			return stage.Because("reads its patterns from its input")
		}
		// With no pattern, or one that leaves nothing to print, grep does not read.
		size, _ := c.size(text.value)
		t.StopsEarly = t.StopsEarly || inFile && size <= 1 || text.value == "" || script.IsComputed(text.value)
	}
	switch counts := c.has("-c --count"); {
	case counts && c.has("-H --with-filename"):
		return stage.With("-c")
	case counts:
		t.Kind, t.Merge, t.Why, t.OnlyText = stage.Mergeable, stage.Sum, "-c counts all its input", false
	}
	return t
}

// iconv is per record between encodings that have no shift state or byte-order mark,
// and in which a newline is the byte 10 and nothing else is.
func iconv(c call) stage.Traits {
	families := strings.Fields("UTF8 ASCII USASCII LATIN ISO8859 CP125 WINDOWS125 CP437 CP850 KOI8 EUC SJIS SHIFTJIS GB BIG5 MAC")
	for _, name := range c.values("-f -t --from-code --to-code") {
		plain := strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(name))
		if !slices.ContainsFunc(families, func(family string) bool { return strings.HasPrefix(plain, family) }) {
			return stage.With(name)
		}
		if strings.Contains(plain, "//IGNORE") && !c.has("-c") { // glibc's then goes on only to the end of its buffer
			return stage.With("//IGNORE but no -c")
		}
	}
	return stage.Traits{}
}

func wc(c call) stage.Traits {
	if len(c.options) != 1 { // the width of several columns depends on the size of the input
		return stage.Because(stage.NeedsAll)
	}
	return stage.Merged(stage.Sum, "counts all its input")
}

func sort(c call) stage.Traits {
	if c.has("-u --unique") {
		return stage.Merged(stage.Repeat, "-u keeps one of each line")
	}
	return stage.Traits{Kind: stage.Whole, Merge: stage.Sorts, Why: stage.NeedsAll}
}

func uniq(c call) stage.Traits {
	switch counts := c.has("-c --count"); {
	case counts && len(c.options) == 1:
		return stage.Traits{Kind: stage.Whole, Merge: stage.Counts, Why: "-c " + stage.NeedsAll}
	case counts:
		return stage.Because("-c " + stage.NeedsAll)
	case len(c.options) == 0:
		return stage.Merged(stage.Thins, "drops a line that repeats the last")
	}
	return stage.Merged(stage.Repeat, "drops a line that repeats the last")
}

// takesEnd reports whether head or tail is given a plain number of lines.
func (c call) takesEnd() bool {
	return !c.has("-c --bytes") && !slices.ContainsFunc(c.values("-n --lines"), func(n string) bool {
		digits, rest := scan.Digits(n)
		return digits == "" || rest != ""
	})
}

func head(c call) stage.Traits {
	t := stage.Traits{Kind: stage.Whole, Why: "takes the start of its whole input", StopsEarly: true}
	if c.takesEnd() {
		t.Merge = stage.Picks
	}
	return t
}

func tail(c call) (t stage.Traits) {
	if c.takesEnd() {
		return stage.Traits{Kind: stage.Whole, Merge: stage.Picks, Why: "takes the end of its whole input"}
	}
	lines := c.values("-n --lines")
	if from, ok := strings.CutPrefix(lines[0], "+"); !ok || len(c.options) > 1 || !t.SetApart(from, -1) {
		return stage.Because(stage.NeedsAll)
	}
	return t
}

func paste(c call) (t stage.Traits) {
	if !t.Cycle(strconv.Itoa(max(len(c.files), 1))) || slices.ContainsFunc(c.files, func(f argument) bool { return f.value != "-" }) {
		return stage.Because(readsFile)
	}
	return t
}
