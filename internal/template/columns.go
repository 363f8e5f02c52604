package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// bracedName matches what would be a placeholder if a column had its name.
var bracedName = regexp.MustCompile(`(?:^|[^$])\{([\pL_][\pL\pN_-]*)[./]*\}`)

// checkColumns refuses a {name} that was evidently meant for a column, though
// none has that name: it differs from one only in case or padding, or the
// command would otherwise have no placeholder. Left as typed, it would run every
// command on the wrong arguments.
func checkColumns(argv []string, o *Options) error {
	if len(o.Columns) == 0 {
		return nil
	}
	hasPlaceholder := slices.ContainsFunc(argv, func(arg string) bool { return scanner{o, argv}.word(arg).hasPlaceholder() })
	for _, match := range bracedName.FindAllStringSubmatch(strings.Join(argv, " "), -1) {
		name := match[1]
		resembles := func(column string) bool { return strings.EqualFold(strings.TrimSpace(column), name) }
		switch {
		case slices.Contains(o.Columns, name):
		case slices.ContainsFunc(o.Columns, resembles):
			return fmt.Errorf("{%s} names no column; the columns are %q", name, o.Columns)
		case !hasPlaceholder:
			return fmt.Errorf("{%s} names no column; the columns are %q (if those braces are the command's own, %s)", name, o.Columns, placeIt)
		}
	}
	return nil
}
