package known

import (
	"strings"

	"github.com/gomap/gomap/internal/script"
)

func jq(args []string) string {
	a, why := options{
		plain: "-c -r -j -a -S -C -M -R -f --compact-output --raw-output --raw-output0 --join-output --ascii-output " +
			"--sort-keys --color-output --monochrome-output --raw-input --from-file --tab --unbuffered --stream",
		valued: "-L --indent",
		paired: "--arg --argjson --slurpfile --rawfile --argfile",
	}.parse(args)
	if why != "" || len(a.operands) == 0 {
		return why
	}
	filter := a.operands[0]
	if a.has("-f --from-file") {
		if filter, why = readProgram(filter); why != "" {
			return why
		}
	}
	if why := jqFilter(filter); why != "" {
		return why
	}
	return onlyStdin(a.operands[1:])
}

// jqFilter looks for the builtins that reach beyond the current value. Fields,
// variables, keys and strings with the same names do not count.
func jqFilter(code string) string {
	var open []bool // for each open parenthesis, whether it interrupts a string
	inString := false
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case inString && c == '\\':
			if i++; strings.HasPrefix(code[i:], "(") {
				open, inString = append(open, true), false
			}
		case c == '"':
			inString = !inString
		case inString:
		case c == script.Unknown[0]:
			return unreadable
		case c == '#':
			i = len(code) - len(skipTo(code[i:], "\n"))
		case c == '(':
			open = append(open, false)
		case c == ')' && len(open) > 0:
			open, inString = open[:len(open)-1], open[len(open)-1]
		case isWordByte(c):
			name := leadingWord(code[i:])
			isBuiltin := (i == 0 || code[i-1] != '.' && code[i-1] != '$') && !strings.HasPrefix(code[i+len(name):], ":")
			if isBuiltin && has("input inputs input_line_number halt halt_error import include", name) {
				return with(name)
			}
			i += len(name) - 1
		}
	}
	return ""
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// leadingWord returns the letters, digits and underscores that s starts with.
func leadingWord(s string) string {
	i := 0
	for i < len(s) && isWordByte(s[i]) {
		i++
	}
	return s[:i]
}
