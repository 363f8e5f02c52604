package cmd

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// The errors of these parsers say what is wanted; the caller names the flag.

var errEmpty = errors.New("must not be empty")

func parseText(s string) (string, error) {
	if s == "" {
		return "", errEmpty
	}
	return s, nil
}

// parseOutput returns "" for stdout.
func parseOutput(s string) (string, error) {
	if s == "-" {
		return "", nil
	}
	return parseText(s)
}

// between returns a parser of whole numbers from lo to hi.
func between(lo, hi int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		switch {
		case err == nil && lo <= n && n <= hi:
			return n, nil
		case hi == math.MaxInt:
			return 0, fmt.Errorf("want a whole number, %d or more", lo)
		}
		return 0, fmt.Errorf("want a whole number from %d to %d", lo, hi)
	}
}

// optional adapts parse to a field in which zero differs from unset.
func optional(parse func(string) (int, error)) func(string) (*int, error) {
	return func(s string) (*int, error) {
		n, err := parse(s)
		return &n, err
	}
}

// positiveNumber reads digits with an optional point: no sign, exponent or Inf.
func positiveNumber(s string) (float64, bool) {
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil && n > 0 && strings.Trim(s, "0123456789.") == ""
}

// parseSize reads a number of bytes. Every unit is binary: K, KB and KiB alike.
func parseSize(s string) (int64, error) {
	number := strings.TrimRightFunc(s, unicode.IsLetter)
	unit := strings.TrimSuffix(strings.ToLower(s[len(number):]), "b")
	if len(unit) == 1 {
		unit += "i" // or the library would count in thousands
	}
	n, err := humanize.ParseBytes(number + unit)
	if _, plain := positiveNumber(number); !plain || err != nil || n < 1 || n > math.MaxInt64 { // it reads 1,5 as 15
		return 0, errors.New("want a size such as 4096, 64K or 1.5G")
	}
	return int64(n), nil
}

func parseHeader(s string) (int, error) {
	if s == ":" {
		return 0, errors.New("want a number of lines (for the --header : of GNU parallel, write --header 1)")
	}
	return between(0, math.MaxInt)(s)
}

// parseColsep refuses what GNU parallel would read as a regular expression: a class,
// a repeated character or a choice. Doubled signs such as || and ** are literal.
func parseColsep(s string) (string, error) {
	text, err := parseEscaped(s)
	left, right, _ := strings.Cut(s, "|")
	isChoice := left != "" && right != "" && left != right && !strings.HasPrefix(right, "|")
	isRepeated := strings.TrimRight(s, "+*?") != s && strings.Trim(s, "+*?") != "" && s[0] != s[len(s)-1]
	if s != "" && (err != nil || isChoice || isRepeated || regexp.MustCompile(`\[.+\]|.\{\d.*\}`).MatchString(s)) {
		return "", errors.New(`want literal text, not a regular expression: write | for \|, let sed -E make one separator of many, or spell a sign that is meant, as in \x2b`)
	}
	return text, err
}

// parseDuration reads Go's durations, and bare seconds.
func parseDuration(s string) (time.Duration, error) {
	if _, bare := positiveNumber(s); bare {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New("want a duration such as 30, 1.5s, 200ms or 2m")
	}
	return d, nil
}

// parseRate reads N/UNIT, and returns records a second.
func parseRate(s string) (float64, error) {
	number, unit, _ := strings.Cut(s, "/")
	if n, ok := positiveNumber(number); ok {
		switch unit {
		case "s", "sec", "second":
			return n, nil
		case "m", "min", "minute":
			return n / 60, nil
		case "h", "hour":
			return n / 3600, nil
		}
	}
	return 0, errors.New("want records per s, m or h, such as 10/s")
}

// parsePart reads K/N.
func parsePart(s string) (k, n int, err error) {
	before, after, _ := strings.Cut(s, "/")
	k, errK := strconv.Atoi(before)
	n, errN := strconv.Atoi(after)
	if errK != nil || errN != nil || k < 1 || k > n {
		return 0, 0, errors.New("want K/N with K from 1 to N, such as 2/8")
	}
	return k, n, nil
}

// parseLimit reads N or N%, and returns zero for the other.
func parseLimit(s string) (count int, percent float64, err error) {
	if number, isPercent := strings.CutSuffix(s, "%"); isPercent {
		if p, ok := positiveNumber(number); ok && p <= 100 {
			return 0, p, nil
		}
	} else if n, err := strconv.Atoi(s); err == nil && n > 0 {
		return n, 0, nil
	}
	return 0, 0, errors.New("want a count such as 10, or a share such as 5%")
}

// parseStatuses reads a list of exit statuses and ranges of them.
func parseStatuses(s string) ([]int, error) {
	var statuses []int
	for item := range strings.SplitSeq(s, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		lo, errLo := strconv.Atoi(from)
		hi, errHi := strconv.Atoi(to)
		if errLo != nil || errHi != nil || lo > hi || hi > 255 {
			return nil, errors.New("want statuses from 0 to 255, such as 0,1 or 1-3")
		}
		for status := lo; status <= hi; status++ {
			statuses = append(statuses, status)
		}
	}
	return statuses, nil
}

func parseList(s string) ([]string, error) {
	items := strings.Split(s, ",")
	if slices.Contains(items, "") {
		return nil, errors.New("want a list such as a,b,c with no empty item")
	}
	return items, nil
}

// parseSlotEnv reads NAME=A,B,C. One of several values may be empty.
func parseSlotEnv(s string) (name string, values []string, err error) {
	name, list, _ := strings.Cut(s, "=")
	if name == "" || list == "" {
		return "", nil, errors.New("want NAME=A,B,C")
	}
	return name, strings.Split(list, ","), nil
}

// parseEscaped undoes Go's escapes and \0. Other bytes, valid UTF-8 or not,
// stand for themselves, and so does a final backslash.
func parseEscaped(s string) (string, error) {
	var b strings.Builder
	for {
		plain, escape, found := strings.Cut(s, `\`)
		b.WriteString(plain)
		if escape == "" {
			if found {
				b.WriteByte('\\')
			}
			return parseText(b.String())
		}
		r, multibyte, rest, err := strconv.UnquoteChar(`\`+escape, 0)
		switch {
		case err != nil && escape[0] == '0':
			b.WriteByte(0)
			rest = escape[1:]
		case err != nil:
			return "", errors.New(`want literal text, or escapes such as \t, \0, \x1e and \\`)
		case multibyte:
			b.WriteRune(r)
		default:
			b.WriteByte(byte(r))
		}
		s = rest
	}
}
