package awk

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
)

const keywords = "BEGIN END BEGINFILE ENDFILE function func if else while for do in break continue next nextfile " +
	"exit return delete print printf getline switch case default"

// newline is the token of a newline that can end a statement.
const newline = `\n`

// lex cuts a program into tokens. A string keeps its quotes, a regular expression is
// reduced to "//", and a name that is called takes its "(" along.
// What is not closed leaves a token that no grammar has.
func lex(code string) (ts scan.Tokens) {
	for code != "" {
		token, word := code[:1], scan.Word(code)
		switch c := code[0]; {
		case c == ' ' || c == '\t' || c == '\n' && scan.Has(", && || ? :", ts.Last()):
			code = code[1:]
			continue
		case strings.HasPrefix(code, "\\\n"):
			code = code[2:]
			continue
		case c == '#':
			code = scan.To(code, "\n")
			continue
		case c == '\n':
			ts, code = append(ts, newline), code[1:]
			continue
		case c == '/' && !endsOperand(ts.Last()):
			_, rest, ok := scan.Regexp(code)
			if !ok {
				return append(ts, "\\")
			}
			ts, code = append(ts, "//"), rest
			continue
		case c == '"':
			_, rest, ok := scan.Quoted(code)
			if !ok {
				return append(ts, "\\")
			}
			token = code[:len(code)-len(rest)]
		case scan.IsDigit(c) || c == '.':
			token = code[:len(code)-len(strings.TrimLeft(code, "0123456789."))]
		case word != "":
			if token = word; strings.HasPrefix(code[len(word):], "(") && !scan.Has(keywords, word) {
				token += "("
			}
		case len(code) > 1 && scan.Has("++ -- += -= *= /= %= ^= == != <= >= >> && || !~ **", code[:2]):
			token = code[:2]
		}
		ts, code = append(ts, token), code[len(token):]
	}
	return ts
}

// endsOperand reports whether a slash after token divides.
func endsOperand(token string) bool {
	return scan.Has(") ] ++ -- //", token) || isConstant(token) || isVariable(token)
}

func isConstant(token string) bool {
	return token != "" && (token[0] == '"' || token[0] == '.' || scan.IsDigit(token[0]))
}

func isVariable(token string) bool { return scan.IsName(token) && !scan.Has(keywords, token) }

func isCall(token string) bool {
	return len(token) > 1 && token[0] != '"' && strings.HasSuffix(token, "(")
}
