package known

import "strings"

func sed(args []string) string {
	a, why := options{
		plain:  "-n -E -r -u --quiet --silent --regexp-extended --unbuffered --posix --sandbox",
		valued: "-e -f -l --expression --file --line-length",
	}.parse(args)
	if why != "" {
		return why
	}
	code, files, why := a.program("-e --expression", "-f --file")
	for rest := code; why == "" && rest != ""; {
		rest, why = sedCommand(rest)
	}
	if why != "" {
		return why
	}
	return onlyStdin(files)
}

// sedCommand judges the first command of code and returns what follows it.
func sedCommand(code string) (rest, why string) {
	code = strings.TrimLeft(code, " \t\n;")
	if strings.HasPrefix(code, "/") || strings.HasPrefix(code, `\`) {
		after, ok := skipDelimited(strings.TrimPrefix(code, `\`), true)
		if !ok {
			return "", unreadable
		}
		code = strings.TrimLeft(after, "IM \t")
	}
	if code = strings.TrimLeft(code, "! \t"); code == "" {
		return "", ""
	}

	switch name, rest := code[0], code[1:]; name {
	case '{', '}', 'p', 'P', 'd', 'z', 'l':
		return rest, ""
	case ':', 'b', 't', 'T':
		return skipTo(rest, ";\n"), ""
	case '#':
		return skipTo(rest, "\n"), ""
	case 'a', 'i', 'c':
		for rest != "" && rest[0] != '\n' {
			if rest[0] == '\\' && len(rest) > 1 {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		return rest, ""
	case 's', 'y':
		after, ok := skipDelimited(rest, name == 's')
		if ok {
			after, ok = skipDelimited(rest[:1]+after, false)
		}
		if !ok {
			return "", unreadable
		}
		return strings.TrimLeft(after, "gpiImM0123456789"), "" // the flags w and e are left to be refused
	case ',':
		return "", with("a range")
	case '$', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return "", with("a line address")
	case 'h', 'H', 'g', 'G', 'x':
		return "", with("the hold space")
	case 'n', 'N', 'D', 'q', 'Q', '=', 'w', 'W', 'r', 'R', 'e':
		return "", with(code[:1])
	}
	return "", unreadable
}

// skipDelimited returns what follows the text that s opens with its first byte
// and closes with the next like it. In a regular expression, a bracket
// expression may hold that byte.
func skipDelimited(s string, isRegexp bool) (rest string, ok bool) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == s[0]:
			return s[i+1:], true
		case s[i] == '\\':
			i++
		case s[i] == '[' && isRegexp:
			first := i + 1
			if strings.HasPrefix(s[first:], "^") {
				first++
			}
			// The first member may itself be "]".
			if n := strings.IndexByte(s[min(first+1, len(s)):], ']'); n >= 0 {
				i = first + 1 + n
			}
		}
	}
	return "", false
}

// skipTo returns s from the first of chars on, or "".
func skipTo(s, chars string) string {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[i:]
	}
	return ""
}
