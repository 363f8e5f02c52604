package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gomap/gomap/internal/option"
)

// Column returns the index of the column that name asks for, or -1. Case and
// padding count only where they tell two columns apart; it is an error if nothing does.
func Column(columns []string, name string) (int, error) {
	for _, matches := range []func(string) bool{
		func(column string) bool { return column == name },
		func(column string) bool { return strings.EqualFold(strings.TrimSpace(column), name) },
	} {
		i := slices.IndexFunc(columns, matches)
		if i < 0 {
			continue
		}
		if j := slices.IndexFunc(columns[i+1:], matches); j >= 0 {
			return i, fmt.Errorf("{%s} names two columns (write {%d} or {%d})", name, i+1, i+j+2)
		}
		return i, nil
	}
	return -1, nil
}

// Members returns the names in the JSON object that text starts with, as far as it
// goes, and whether there is one.
func Members(text string) (names []string, ok bool) {
	first, _, _ := strings.Cut(strings.TrimLeft(text, "\ufeff \t\r\n"), "\n")
	if object := gjson.Parse(first); object.IsObject() {
		for name := range object.ForEach {
			names = append(names, name.Str)
		}
	}
	return names, len(names) > 0 || strings.HasPrefix(first, "{}")
}

// isName reports whether s looks like the name of a column, or a path in JSON.
var isName = lazyRegexp(`^[\pL_][\pL\pN_-]*([. ][\pL\pN_-]+)*$`)

// selectField makes p stand for the field with the given name or number. It
// returns false if that is neither.
func (o *Options) selectField(p *placeholder, name string) bool {
	if name == "" {
		return true
	}
	column, err := Column(o.Columns, name)
	if column >= 0 {
		p.Kind, p.name, p.IsColumn, p.missing = Named, name, true, err
		switch {
		case o.JSON:
			p.path = gjson.Escape(o.Columns[column])
		case !o.hasFields() && len(o.Columns) > 1:
			p.missing = fmt.Errorf("%s is a column, but nothing splits records into fields (give %s or %s)", p, option.Colsep, option.Format)
		default:
			p.field = column + 1
		}
		return true
	}
	if n, err := strconv.Atoi(name); err == nil && n != 0 && name == strconv.Itoa(n) {
		p.Kind, p.field, p.missing = Numbered, n, o.lacksField(p, max(n, -n))
		return true
	}
	if !isName(name) {
		return false
	}
	p.Kind, p.name = Named, name
	switch first, _, _ := strings.Cut(name, "."); {
	case o.JSON: // a later record may have it
		p.path, p.IsColumn = name, slices.Contains(o.Columns, first)
	case len(o.Columns) > 0:
		p.missing = fmt.Errorf("%s names no column; the columns are %q (%s)", p, o.Columns, keepBraces())
	default:
		p.missing = fmt.Errorf("%s names no column, as the input has no header (give %s csv, or %s 1 and %s; %s)",
			p, option.Format, option.Header, option.Colsep, keepBraces())
	}
	return true
}

// lacksField returns an error if no record can have n fields.
func (o *Options) lacksField(p *placeholder, n int) error {
	switch {
	case o.Split != nil || n <= max(o.Sources, 1):
		return nil
	case o.Sources > 1:
		return fmt.Errorf("%s cannot be filled from %d sources (%s)", p, o.Sources, keepBraces())
	}
	return fmt.Errorf("%s cannot be filled, as a record is one field (%s splits it, and each further %s adds one; %s)",
		p, option.Colsep, option.Sources, keepBraces())
}

func keepBraces() string {
	return fmt.Sprintf("if the braces are the command's own, %s @ makes @ the placeholder", option.Placeholder)
}
