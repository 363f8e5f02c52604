package oneliner

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// These functions and keywords keep nothing from one call to the next.
const perlWords = `if unless elsif else for foreach while until and or not my next x eq ne lt gt le ge cmp print say
	printf sprintf warn die STDERR chomp chop lc uc lcfirst ucfirst length substr index rindex reverse split join
	map grep sort scalar defined exists keys values push pop shift unshift splice abs int sqrt log exp sin cos hex oct ord chr
	pack unpack quotemeta localtime gmtime strftime floor ceil sum min max uniq uri_escape uri_unescape
	encode_base64 decode_base64 md5_hex sha1_hex sha256_hex`

// Perl returns the traits of the body of Perl's loop. endsLines says that it has -l, and
// splits that it has -a.
func Perl(code string, endsLines, splits bool) stage.Traits {
	l := perlLexer{rest: code}
	if l.lex(); l.unfamiliar != "" {
		return stage.Unfamiliar(l.unfamiliar)
	}
	p := perl{fresh: scan.Names{"$_"}}
	if splits {
		p.fresh = p.fresh.And("@F")
	}
	p.traits.Unended = !endsLines || slices.Contains(l.ts, "printf")
	for ts := l.ts; len(ts) > 0 && p.traits.Kind == stage.PerRecord; {
		n := statementEnd(ts)
		if p.statement(ts[:n]); ts.At(n) == ";" {
			n++
		}
		ts = ts[n:]
	}
	if p.traits.Lead > 0 {
		p.traits.Header = stage.Uncounted
	}
	return p.traits
}

// statementEnd returns the length of the first statement: to its semicolon or its last block's end.
func statementEnd(ts scan.Tokens) (n int) {
	end := closing(ts, ";")
	if !scan.Has("if unless for foreach while until", ts[0]) {
		return end
	}
	for more := true; more && n < end; more = scan.Has("else elsif", ts.At(n)) {
		n = min(n+closing(ts[n:end], "{")+1, end)
		n = min(n+closing(ts[n:end], "}")+1, end)
	}
	return n
}

// closing returns the index of the first of the listed tokens outside brackets, or len(ts).
func closing(ts scan.Tokens, list string) int {
	depth := 0
	for i, token := range ts {
		switch {
		case depth == 0 && scan.Has(list, token):
			return i
		case scan.Has("( [ {", token):
			depth++
		case scan.Has(") ] }", token):
			depth--
		}
	}
	return len(ts)
}

// perl follows the statements at the top of a loop's body.
type perl struct {
	fresh   scan.Names // variables that this record has certainly set
	matched bool       // and so has it the groups of a match
	traits  stage.Traits
}

func (p *perl) statement(ts scan.Tokens) {
	targets, fresh := assigned(ts), p.fresh
	var (
		open  scan.Tokens
		outer []scan.Names // fresh, as it was before each of those
	)
	for i, token := range ts {
		switch {
		case scan.Has("( [ {", token):
			open, outer = append(open, token), append(outer, fresh)
		case scan.Has(") ] }", token) && len(open) > 0:
			if token == "}" {
				fresh = outer[len(outer)-1]
			}
			open, outer = open[:len(open)-1], outer[:len(outer)-1]
		case token == "}":
			p.traits = stage.With("}{")
		case token == ".." && !slices.Contains(open, "[") && !slices.ContainsFunc(ts[max(i-4, 0):i], isLoop):
			p.traits = stage.With("a range")
		case token == "my":
			n := 1
			if ts.At(i+1) == "(" {
				n = closing(ts[i+2:], ")") + 1
			}
			fresh = fresh.And(ts[i+1 : min(i+1+n, len(ts))]...)
		case token == "$.":
			if !p.position(ts, i) {
				p.traits = stage.With("$.")
			}
		case token == "$1":
			if !p.matched && !testsMatch(ts, i) {
				p.traits = stage.Carries("the groups of a match")
			}
		case isVariable(token):
			sorts := (token == "$a" || token == "$b") && slices.Contains(ts[:i], "sort") && open.Last() == "{"
			if !fresh.Has(token) && i >= len(targets) && !sorts {
				p.traits = stage.Carries(token)
			}
		case scan.IsName(token) && !scan.Has(perlWords, token):
			p.traits = stage.Unfamiliar(token)
		}
		if p.traits.Kind != stage.PerRecord {
			return
		}
	}
	if ts.At(0) == "my" {
		targets = assigned(ts[1:])
		p.fresh = p.fresh.And(ts[:min(2, len(ts))]...)
	}
	p.fresh = p.fresh.And(targets...)
	p.matched = p.matched || slices.Equal(ts, scan.Tokens{"next", "unless", "m//"}) || slices.Equal(ts, scan.Tokens{"m//", "or", "next"})
}

// testsMatch reports whether a statement gets to ts[at] only if its match succeeds. One that
// fails leaves the groups of the last that did not, which may be an earlier record's.
func testsMatch(ts scan.Tokens, at int) (tests bool) {
	for i, token := range ts {
		switch {
		case scan.Has("! !~ not || or unless until else elsif ?", token), token == "m//" && i+1 < len(ts) && !scan.Has(") && and", ts[i+1]):
			return false
		case token == "m//" && ts.At(i+2) == ",": // it is in a list
			return false
		case scan.Has("if while && and", token):
			tests = true
		}
	}
	condition := ts[closing(ts[at:], "if while")+at:] // one that follows runs first
	return tests && (slices.Contains(ts[:at], "m//") || slices.Contains(condition, "m//"))
}

func isLoop(token string) bool { return token == "for" || token == "foreach" }
func isVariable(token string) bool {
	return len(token) > 1 && strings.Contains("$@%", token[:1]) && token != "%="
}

// assigned returns the tokens before the "=", if the statement always sets them.
func assigned(ts scan.Tokens) scan.Tokens {
	targets := ts[:closing(ts, "=")]
	plain := !slices.ContainsFunc(targets, func(t string) bool { return !isVariable(t) && !scan.Has("( , )", t) })
	if !plain || len(targets) == len(ts) || closing(ts, "if unless while until for foreach") < len(ts) {
		return nil
	}
	return targets
}

// position notes the use of the line number at ts[i], and reports whether it is one
// that allows splitting: $. > 1, or $. % 4.
func (p *perl) position(ts scan.Tokens, i int) bool {
	const before, after = "if unless ( && || and or ;", "if unless ) && || and or ; ? == !="
	switch {
	case i > 0 && !scan.Has(before, ts[i-1]), i+3 < len(ts) && !scan.Has(after, ts[i+3]):
		return false
	case ts.At(i+1) == "%":
		return p.traits.Cycle(ts.At(i + 2))
	}
	return p.traits.Compared(ts.At(i+1), ts.At(i+2))
}
