package known

import (
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// tokens is a run of awk tokens. A string keeps its quotes, a regular
// expression is reduced to "//", and a newline that ends a statement is ";".
type tokens []string

// awkTokens splits a program into tokens, or reports that it cannot.
func awkTokens(code string) (ts tokens, ok bool) {
	for code != "" {
		token, last := code[:1], ts.at(len(ts)-1)
		switch c := code[0]; {
		case c == ' ' || c == '\t' || c == '\r':
			code = code[1:]
			continue
		case strings.HasPrefix(code, "\\\n"):
			code = code[2:]
			continue
		case c == '#':
			code = skipTo(code, "\n")
			continue
		case c == '\n':
			if code = code[1:]; !has(", && || { do else ? :", last) && !ts.endsHeader() {
				ts = append(ts, ";")
			}
			continue
		case c == script.Unknown[0]:
			return nil, false
		case c == '/' && (!endsOperand(last) || ts.endsHeader()):
			if code, ok = skipDelimited(code, true); !ok {
				return nil, false
			}
			ts = append(ts, "//")
			continue
		case c == '"':
			rest, ok := skipDelimited(code, false)
			if !ok {
				return nil, false
			}
			token = code[:len(code)-len(rest)]
		case isWordByte(c):
			token = leadingWord(code)
		case len(code) > 1 && has("++ -- += -= *= /= %= ^= == != <= >= >> && || !~ **", code[:2]):
			token = code[:2]
		}
		ts, code = append(ts, token), code[len(token):]
	}
	return ts, true
}

// endsHeader reports whether ts ends with the parenthesis after if, for, while
// or a function's name, which a body must follow.
func (ts tokens) endsHeader() bool {
	depth := 0
	for i := len(ts) - 1; i >= 0; i-- {
		switch ts[i] {
		case ")":
			depth++
		case "(":
			depth--
		}
		if depth == 0 {
			return ts[i] == "(" && (has("if for while", ts.at(i-1)) || has("function func", ts.at(i-2)))
		}
	}
	return false
}

// endsOperand reports whether a slash after token divides.
func endsOperand(token string) bool {
	return token != "" && (has(") ] ++ -- . //", token) || token[0] == '"' ||
		isWordByte(token[0]) && !has("print printf return case else do in", token))
}

func isName(token string) bool { return token != "" && isWordByte(token[0]) && token[0] > '9' }

// at returns token i, or "" beyond either end.
func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i]
}

// from returns the tokens from i on, of which there may be none.
func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// index returns the position of the first of the listed tokens outside any
// brackets, or len(ts).
func (ts tokens) index(list string) int {
	depth := 0
	for i, token := range ts {
		if depth == 0 && has(list, token) {
			return i
		}
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
	}
	return len(ts)
}

// group splits tokens that start with an opening bracket into what is inside
// the brackets and what follows them.
func (ts tokens) group() (inside, rest tokens) {
	inside = ts.from(1)
	n := inside.index(") ] }")
	return inside[:n], inside.from(n + 1)
}

// cut splits ts around the first sep outside any brackets.
func (ts tokens) cut(sep string) (before, after tokens) {
	n := ts.index(sep)
	return ts[:n], ts.from(n + 1)
}

// argument returns argument n, from 0, of the call whose "(" starts ts.
func (ts tokens) argument(n int) (arg tokens) {
	args, _ := ts.group()
	for ; n >= 0; n-- {
		arg, args = args.cut(",")
	}
	return arg
}
