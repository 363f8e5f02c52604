package known

import (
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// tr works byte by byte, but it may take away the end of a record, or squeeze a run
// that crosses one.
func tr(c call) stage.Traits {
	if len(c.texts) == 0 {
		return stage.Because("has no set")
	}
	first, sure := holds(c.texts[0].value, c.end)
	first = !sure || first != c.has("-c -C --complement")
	changes := len(c.texts) == 2 || c.has("-d --delete")
	if last, sure := holds(c.texts[len(c.texts)-1].value, c.end); c.has("-s --squeeze-repeats") && (first || changes && (last || !sure)) {
		return stage.Because("-s squeezes across lines")
	}
	t := stage.Traits{Unended: first && changes}
	if has, sure := holds(c.texts[0].value, 0); changes && sure && has != c.has("-c -C --complement") && !c.has("-t --truncate-set1") {
		t.NULs = stage.DropsNULs
	}
	if has, sure := holds(c.texts[len(c.texts)-1].value, 0); len(c.texts) == 2 && (has || !sure) {
		t.NULs = stage.MakesNULs
	}
	return t
}

// holds reports whether a set of tr has b in it, and whether that is sure.
func holds(set string, b byte) (has, sure bool) {
	if strings.Contains(set, script.Unknown) || strings.Contains(set, "[:") && b > '\n' {
		return false, false
	}
	has = strings.Contains(set, "[:cntrl:]") || strings.Contains(set, "[:space:]") && b >= '\t'
	for set != "" {
		var from, to byte
		from, set = member(set)
		if to = from; len(set) > 1 && set[0] == '-' {
			to, set = member(set[1:])
		}
		has = has || from <= b && b <= to
	}
	return has, true
}

// member returns the first byte of a set, and the rest.
func member(set string) (b byte, rest string) {
	if set[0] != '\\' || len(set) == 1 {
		return set[0], set[1:]
	}
	octal := min(len(set)-len(strings.TrimLeft(set[1:], "01234567")), 4)
	if n, err := strconv.ParseUint(set[1:octal], 8, 8); err == nil {
		return byte(n), set[octal:]
	}
	if i := strings.IndexByte("abtnvfr", set[1]); i >= 0 {
		return '\a' + byte(i), set[2:]
	}
	return set[1], set[2:]
}
