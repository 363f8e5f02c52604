package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Braces that look like a placeholder, whether or not they are one.
var (
	bracedName         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^$])\{([\pL_][\pL\pN_-]*)[./]*\}`) })
	bracedSubstitution = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^$])(\{s/((?:\\.|[^\\/])*)/(?:\\.|[^\\/])*/[gi]*\})`)
	})
	bracedPerl = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{-?\d*=.+=\}`) })
)

// mistake refuses braces that were evidently meant as a placeholder, but cannot
// work as one. Left as typed they would give every command the same argument,
// and mv would move every file to one name.
func (s scanner) mistake() error {
	line := strings.Join(s.argv, " ")
	if !strings.Contains(strings.ReplaceAll(line, "{}", ""), "{") {
		return nil // every worker asks, and is spared compiling the patterns
	}
	if perl := bracedPerl().FindString(line); perl != "" {
		return fmt.Errorf("%s is GNU parallel's Perl, which gomap does not run (write {s/old/new/}, or use -c)", perl)
	}
	for _, match := range bracedSubstitution().FindAllStringSubmatch(line, -1) {
		if _, err := regexp.Compile(match[2]); err != nil && !s.runs("sed") && !s.runs("perl") {
			return fmt.Errorf("%s: %w", match[1], err)
		}
	}
	for _, match := range bracedName().FindAllStringSubmatch(line, -1) {
		if err := s.mistakenColumn(match[1]); err != nil {
			return err
		}
	}
	return nil
}

// mistakenColumn judges {name}. If no column has that name it is taken for the
// command's own, unless it resembles one or nothing else is a placeholder.
func (s scanner) mistakenColumn(name string) error {
	columns := s.options.Columns
	resembles := func(column string) bool { return strings.EqualFold(strings.TrimSpace(column), name) }
	hasPlaceholder := func(arg string) bool { return s.word(arg).hasPlaceholder() }
	switch isColumn := slices.Contains(columns, name); {
	case isColumn && !s.options.hasFields() && len(columns) > 1:
		return fmt.Errorf("{%s} is a column, but nothing splits records into fields (give --colsep or --format)", name)
	case isColumn, len(columns) == 0:
	case slices.ContainsFunc(columns, resembles):
		return fmt.Errorf("{%s} names no column; the columns are %q", name, columns)
	case !slices.ContainsFunc(s.argv, hasPlaceholder):
		return fmt.Errorf("{%s} names no column; the columns are %q (if those braces are the command's own, %s)", name, columns, placeIt)
	}
	return nil
}
