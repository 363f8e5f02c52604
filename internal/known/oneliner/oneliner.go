// Package oneliner reads a Perl or Ruby program that runs under -n or -p, and says
// whether it is per record. It understands only the small part of each language that
// such programs mostly keep to.
package oneliner

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

const rubyWords = `if unless else elsif then end do and or not nil true false next puts print printf chomp chop strip
	lstrip rstrip upcase downcase capitalize swapcase reverse length size split join sub gsub tr squeeze to_i to_f
	to_s first last sort uniq min max sum chars include start_with end_with match empty ljust rjust round abs`

// Ruby returns the traits of the body of Ruby's loop. Every variable outlives its record
// there, so the body may name none but $_ and $F.
func Ruby(code string) stage.Traits {
	// After an operand or the start of a comparison, "/" divides and "=" sets no variable.
	for operand := false; code != ""; {
		token, word := code[:1], scan.Word(code)
		switch c := code[0]; {
		case c == ' ' || c == '\t':
			code = code[1:]
			continue
		case c == '"' || c == '\'' || c == '/' && !operand:
			text, rest, ok := scan.Quoted(code)
			if !ok || strings.Contains(text, "#") {
				return stage.Unfamiliar(token)
			}
			token = code[:len(code)-len(rest)]
		case c == '$' && scan.Has("_ F", scan.Word(code[1:])):
			token = code[:2]
		case word != "" && (scan.IsDigit(c) || scan.Has(rubyWords, word)):
			token = word
		case strings.HasPrefix(code, "..") || !strings.Contains("\n;,.()[]=~!?<>+-*/&|", token):
			return stage.Unfamiliar(token + scan.Word(code[1:]))
		case c == '=' && !strings.HasPrefix(code, "==") && !strings.HasPrefix(code, "=~") && !operand:
			return stage.With("an assignment")
		}
		operand = strings.Contains(`$)]!=<>"'`, token[:1]) || scan.IsDigit(token[0])
		code = code[len(token):]
	}
	return stage.Traits{Unended: true}
}
