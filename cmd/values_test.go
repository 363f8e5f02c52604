package cmd

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"
)

func testParser[T any](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %#v, %v; want %#v", text, got, err, want)
		}
	}
	for _, text := range append(bad, "") {
		if got, err := parse(text); err == nil {
			t.Errorf("%q gives %#v; want an error", text, got)
		}
	}
}

func TestBetween(t *testing.T) {
	testParser(t, between(1, 4096), map[string]int{"1": 1, "4096": 4096, "010": 10}, "0", "-1", "4097", "1.0", "0x8", "50%")
	testParser(t, between(0, math.MaxInt), map[string]int{"0": 0}, "-1", "99999999999999999999")
}

func TestParseSize(t *testing.T) {
	testParser(t, parseSize, map[string]int64{
		"1": 1, "512B": 512, "1K": 1 << 10, "1k": 1 << 10, "64KiB": 64 << 10, "1M": 1 << 20,
		"2MB": 2 << 20, "3Mi": 3 << 20, "1.5G": 3 << 29, "1T": 1 << 40,
	}, "0", "0.1", "-1M", "M", "1X", "1MM", "1iB", "1 M", "1e3", "Inf", "99999999T")
}

func TestParseDuration(t *testing.T) {
	testParser(t, parseDuration, map[string]time.Duration{
		"30": 30 * time.Second, "0.25": 250 * time.Millisecond, "1.5s": 1500 * time.Millisecond,
		"2m": 2 * time.Minute, "1h30m": 90 * time.Minute, "200ms": 200 * time.Millisecond,
	}, "0", "0s", "-1", "-1s", "soon", "1d", "1e3", "99999999999999")
}

func TestParseRate(t *testing.T) {
	testParser(t, parseRate, map[string]float64{"10/s": 10, "0.5/s": 0.5, "120/m": 2, "30/min": 0.5, "1800/h": 0.5},
		"10", "0/s", "-1/s", "/s", "10/", "10/ms", "NaN/s")
}

func TestParsePart(t *testing.T) {
	testParser(t, func(s string) ([2]int, error) {
		k, n, err := parsePart(s)
		return [2]int{k, n}, err
	}, map[string][2]int{"1/1": {1, 1}, "2/8": {2, 8}}, "0/8", "9/8", "2", "1/0", "a/b", "1/2/3")
}

func TestParseLimit(t *testing.T) {
	testParser(t, func(s string) (string, error) {
		n, p, err := parseLimit(s)
		return fmt.Sprint(n, p), err
	}, map[string]string{"10": "10 0", "5%": "0 5", "0.5%": "0 0.5", "100%": "0 100"}, "0", "0%", "101%", "1.5", "%", "-1")
}

func TestParseStatuses(t *testing.T) {
	testParser(t, parseStatuses, map[string][]int{"1": {1}, "0,1": {0, 1}, "1-3": {1, 2, 3}, "0,254-255": {0, 254, 255}},
		"256", "-1", "3-1", "1,", "1-", "1--2", "one")
}

func TestParseEscaped(t *testing.T) {
	testParser(t, parseEscaped, map[string]string{
		",": ",", "|": "|", `\t`: "\t", `\0`: "\x00", `\0\0`: "\x00\x00", `\r\n`: "\r\n", `a\nb`: "a\nb",
		`\x1e`: "\x1e", `\036`: "\x1e", `\xff`: "\xff", `\u00e9`: "é", `\\t`: `\t`, `\`: `\`, "\xff\"'": "\xff\"'",
	}, `\|`, `\s+`, `\x1`)
}

func TestParseWorkers(t *testing.T) {
	testParser(t, func(s string) (int, error) { return parseWorkers(s, 8, 100*jobMemory) },
		map[string]int{"3": 3, "0": 100, "200%": 16, "1%": 1, "+2": 10, "+0": 8, "-1": 7, "-20": 1, "999999%": 4096},
		"4097", "0%", "+50%", "1.5", "two", "-9223372036854775808")
}

func TestParseColsep(t *testing.T) {
	testParser(t, parseColsep, map[string]string{"|": "|", "||": "||", " | ": " | ", "+": "+", "**": "**", `\t`: "\t", ` \x2b`: " +"},
		" +", `\t+`, `\s`, `\|`, "[,;]", ",|;", ", *", " {2,}")
}
