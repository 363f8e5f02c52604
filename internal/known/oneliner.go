package known

import (
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// Perl and Ruby are too rich to parse here. A one-liner is per-record when it
// runs under -n or -p and its text shows no sign of reaching across records; a
// script in a file, run without them, is an unknown program.

func perl(args []string) string {
	code, why := oneLiner(args, "eE", "FMmICd")
	if why != "" {
		return why
	}
	declared := "_ F ENV"
	if strings.Contains(code, "sort") {
		declared += " a b"
	}
	for i := 0; i < len(code); i++ {
		if rest, ok := strings.CutPrefix(code[i:], "my"); ok && leadingWord(rest) == "" && (i == 0 || !isWordByte(code[i-1])) {
			names := rest[:len(rest)-len(skipTo(rest, "=;)"))]
			if names = strings.TrimSpace(names); !strings.HasPrefix(names, "(") {
				names, _, _ = strings.Cut(names, " ")
			}
			declared += " " + strings.NewReplacer("$", " ", "@", " ", "%", " ", ",", " ", "(", " ").Replace(names)
		}
		switch code[i] {
		case '\\':
			i++
		case '$', '@':
			name := leadingWord(strings.TrimPrefix(code[i+1:], "{"))
			if name != "" && name[0] > '9' && !has(declared, name) {
				return with("the variable " + code[i:i+1] + name)
			}
		}
	}
	return ""
}

func ruby(args []string) string {
	code, why := oneLiner(args, "e", "FrIE")
	if why != "" {
		return why
	}
	// Every variable outlives its record, locals included.
	plain := strings.NewReplacer("$_ =", "", "$_=", "", "==", "", "!=", "", "<=", "", ">=", "", "=~", "", "=>", "").Replace(code)
	if strings.Contains(plain, "=") || strings.Contains(plain, "<<") {
		return with("an assignment")
	}
	return ""
}

// oneLiner returns the code that the interpreter runs for each record, if any.
// The letters in inline introduce code, and those in valued some other value.
func oneLiner(args []string, inline, valued string) (code, why string) {
	var loops, given bool
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; args = args[1:] {
	letters:
		for flags := args[0][1:]; flags != ""; flags = flags[1:] {
			switch letter := flags[:1]; {
			case strings.Contains(inline, letter):
				if flags = flags[1:]; flags == "" && len(args) > 1 {
					args = args[1:]
					flags = args[0]
				}
				code, given = code+flags+"\n", true
				break letters
			case strings.Contains(valued, letter):
				loops = loops || letter == "F"
				if len(flags) == 1 && strings.Contains("IrE", letter) && len(args) > 1 {
					args = args[1:]
				}
				break letters
			case strings.Contains("npa", letter):
				loops = true
			case !strings.Contains("lwWXTt", letter):
				return "", "-" + flags + " " + needsAll
			}
		}
	}
	switch {
	case !loops && given:
		return "", "without -n or -p may need its whole input"
	case !loops:
		return "", ""
	case !given && len(args) > 0:
		if code, why = readProgram(args[0]); why != "" {
			return "", why
		}
		args = args[1:]
	}
	if why = spansRecords(code); why == "" {
		why = onlyStdin(args)
	}
	return code, why
}

func spansRecords(code string) (why string) {
	if strings.Contains(code, script.Unknown) {
		return unreadable
	}
	if closesLoop(code) {
		return with("}{")
	}
	for sign := range strings.FieldsSeq("$. <> $<") {
		if strings.Contains(code, sign) {
			return with(sign)
		}
	}
	depth := 0
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == '\\':
			i++
		case depth <= 0 && strings.HasPrefix(code[i:], ".."):
			return with("a range")
		case isWordByte(c):
			name := leadingWord(code[i:])
			if has("BEGIN END INIT at_exit eof last break exit state STDIN stdin ARGV ARGF gets readline getc read "+
				"open File srand", name) {
				return with(name)
			}
			i += len(name) - 1
		}
	}
	return ""
}

// closesLoop reports whether code closes the brace that -n opens before it, so
// that the rest runs once at the end.
func closesLoop(code string) bool {
	depth := 0
	for _, c := range code {
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return true
			}
		}
	}
	return false
}
