package known

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// The rules for programs that are judged by their options alone.

func cat(args []string) string {
	return options{
		plain: "-u -v -t -T -e -E -A --show-all --show-ends --show-tabs --show-nonprinting",
	}.filter(args)
}

func cut(args []string) string {
	return options{
		plain:  "-s -n -w --only-delimited --complement",
		valued: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter",
	}.filter(args)
}

func rev(args []string) string { return options{}.filter(args) }

const digits = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"

func tabsAndWidths(args []string) string {
	return options{
		plain:  digits + " -a -b -i -s --all --bytes --initial --spaces --first-only",
		valued: "-t -w --tabs --width",
	}.filter(args)
}

func compressor(args []string) string {
	return options{
		plain: digits + " -c -e -f -k -n -q -z --fast --best --stdout --to-stdout --force --keep --no-name " +
			"--quiet --compress --extreme --ultra --long --rsyncable --adapt --single-thread --no-check",
		valued: "-T -p -@ --threads --processes",
	}.filter(args)
}

func grep(args []string) string {
	return matcher(args, options{
		plain: "-E -F -G -P -i -y -v -w -x -o -h -H -a -s -U --extended-regexp --fixed-strings --basic-regexp " +
			"--perl-regexp --ignore-case --no-ignore-case --invert-match --word-regexp --line-regexp " +
			"--only-matching --no-filename --with-filename --text --no-messages --binary --line-buffered " +
			"--color --colour",
		valued: "-e -f --regexp --file --label",
	})
}

func ripgrep(args []string) string {
	return matcher(args, options{
		plain: "-F -P -i -s -S -v -w -x -o -N -I -a --fixed-strings --pcre2 --ignore-case --case-sensitive " +
			"--smart-case --invert-match --word-regexp --line-regexp --only-matching --no-line-number " +
			"--no-filename --text --line-buffered --no-config --no-unicode --passthru --trim --crlf",
		valued: "-e -f -r -j --regexp --file --replace --threads --color",
	})
}

func matcher(args []string, o options) string {
	a, why := o.parse(args)
	switch {
	case why != "":
		return why
	case slices.ContainsFunc(a.values("-f --file"), func(f string) bool { return f == "-" || isStandardStream(f) }):
		return "reads its patterns from its input"
	case a.has("-e -f --regexp --file") || len(a.operands) == 0:
		return onlyStdin(a.operands)
	}
	return onlyStdin(a.operands[1:])
}

func parseTr(args []string) (arguments, string) {
	return options{
		plain: "-c -C -d -s -t -u --complement --delete --squeeze-repeats --truncate-set1",
	}.parse(args)
}

// tr works byte by byte, except that a squeezed run may cross a newline.
func tr(args []string) string {
	a, why := parseTr(args)
	if why == "" && a.has("-s --squeeze-repeats") && touchesNewline(a, a.operands) {
		return "-s squeezes across lines"
	}
	return why
}

// joinsLines reports whether argv is a tr that may remove newlines. It is
// per-record itself, but a filter after it sees one line for each batch.
func joinsLines(argv []string) bool {
	if name := script.Program(argv); name != "tr" && name != "gtr" {
		return false
	}
	a, _ := parseTr(script.Unwrap(argv)[1:])
	return touchesNewline(a, a.operands[:min(1, len(a.operands))])
}

// touchesNewline reports whether one of the sets may stand for a newline or NUL.
func touchesNewline(a arguments, sets []string) bool {
	return a.has("-c -C --complement") || slices.ContainsFunc(sets, func(set string) bool {
		if strings.Contains(set, `\t-`) || strings.Contains(set, "\t-") {
			return true
		}
		set = strings.NewReplacer(`\\`, "", `\t`, "", `\r`, "", "\t", "").Replace(set)
		return strings.ContainsFunc(set, func(r rune) bool { return r == '\\' || r <= '\n' }) ||
			strings.Contains(set, ":space:") || strings.Contains(set, ":cntrl:")
	})
}

// iconv is per-record between encodings that have no shift state or byte-order
// mark, and in which a newline is the byte 10 and nothing else is.
func iconv(args []string) string {
	const encodings = "-f -t --from-code --to-code"
	a, why := options{plain: "-c -s --silent", valued: encodings}.parse(args)
	if why != "" {
		return why
	}
	for _, name := range a.values(encodings) {
		plain := strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(name))
		if !slices.ContainsFunc(
			strings.Fields("UTF8 ASCII USASCII LATIN ISO8859 CP125 WINDOWS125 CP437 CP850 KOI8 EUC SJIS SHIFTJIS GB BIG5 MAC"),
			func(family string) bool { return strings.HasPrefix(plain, family) },
		) {
			return with(name)
		}
	}
	return onlyStdin(a.operands)
}
