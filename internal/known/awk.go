package known

import (
	"slices"
	"strconv"
	"strings"
)

func awk(args []string) string {
	a, why := options{
		plain:  "-b -P -c -M --posix --traditional --characters-as-bytes --re-interval --bignum --sandbox",
		valued: "-F -v -f -e --field-separator --assign --file --source",
	}.parse(args)
	if why != "" {
		return why
	}
	code, operands, why := a.program("-e --source", "-f --file")
	if why != "" {
		return why
	}
	for _, arg := range append(a.values("-v --assign"), operands...) {
		if strings.HasPrefix(arg, "RS=") {
			return with("RS")
		}
	}
	ts, ok := awkTokens(code)
	if !ok {
		return unreadable
	}
	if why := awkProgram(ts); why != "" {
		return why
	}
	return onlyStdin(slices.DeleteFunc(operands, func(arg string) bool { return strings.Contains(arg, "=") }))
}

// An awkRule is a pattern with its action, or a function's header with its body.
type awkRule struct{ pattern, action tokens }

func (r awkRule) isFunction() bool { return has("function func", r.pattern.at(0)) }

func awkProgram(ts tokens) (why string) {
	for i, token := range ts {
		switch {
		case token == "exit" && fails(ts.at(i+1)) && has("; }", ts.at(i+2)): // that ends gomap's run too
		case has("NR FNR END BEGINFILE ENDFILE getline exit nextfile RS ARGV ARGC rand srand SYMTAB switch @", token):
			return with(token)
		case token == "|", has("print printf", token) && redirects(ts[i:]):
			return with("an output redirection")
		}
	}

	var rules []awkRule
	var begin tokens
	for len(ts) > 0 {
		n := ts.index("{ ;")
		rule := awkRule{pattern: ts[:n]}
		if ts.at(n) == "{" {
			rule.action, ts = ts[n:].group()
		} else {
			ts = ts.from(n + 1)
		}
		switch {
		case rule.pattern.index(",") < len(rule.pattern):
			return with("a range")
		case rule.pattern.at(0) == "BEGIN":
			begin = append(begin, rule.action...)
		default:
			rules = append(rules, rule)
		}
	}

	// BEGIN runs once in every batch, so it may only set things up.
	for _, token := range begin {
		calls := func(r awkRule) bool { return r.isFunction() && r.pattern.at(1) == token }
		if has("print printf system", token) || slices.ContainsFunc(rules, calls) {
			return with("a BEGIN that may print")
		}
	}
	if name := awkState(rules); name != "" {
		return "carries " + name + " from one record to the next"
	}
	return ""
}

// fails reports whether status is a number that means failure.
func fails(status string) bool {
	n, err := strconv.ParseUint(status, 10, 8)
	return err == nil && n > 0
}

// redirects reports whether the print statement that starts ts writes to a file.
func redirects(ts tokens) bool {
	n := ts.index("> >> ; }")
	return has("> >>", ts.at(n)) && !has(`"/dev/stderr" "/dev/stdout"`, ts.at(n+1))
}
