package known

import "slices"

// awkState returns a variable that may carry a value from one record to the
// next, or "". That is one which the rules change somewhere, and read where the
// current record has not certainly set it.
func awkState(rules []awkRule) string {
	var all tokens
	for _, rule := range rules {
		all = slices.Concat(all, rule.pattern, tokens{";"}, rule.action, tokens{";"})
	}
	f := awkFlow{changed: awkChanges(all)}
	for _, name := range f.changed {
		// Awk itself reads these for every record.
		if has("FS OFS ORS OFMT CONVFMT SUBSEP FPAT FIELDWIDTHS IGNORECASE PROCINFO ENVIRON", name) {
			return name
		}
	}

	set := names{"NF"}
	for _, rule := range rules {
		switch {
		case rule.isFunction():
			params, _ := rule.pattern.from(2).group()
			for i, token := range rule.action {
				// An array parameter may be any of the caller's arrays.
				if slices.Contains(params, token) && isName(token) && rule.action.at(i+1) == "[" {
					return token
				}
			}
			f.block(rule.action, names{"NF"}.and(params...))
		case len(rule.pattern) == 0:
			set = f.block(rule.action, set)
		default:
			set = f.expression(rule.pattern, set)
			f.block(rule.action, set)
		}
	}
	return f.carried
}

// names is a small set that is never modified, so branches can share it.
type names []string

func (s names) has(name string) bool     { return slices.Contains(s, name) }
func (s names) and(more ...string) names { return append(slices.Clip(s), more...) }

// common returns the names that are in both s and t.
func (s names) common(t names) names {
	return slices.DeleteFunc(slices.Clone(s), func(name string) bool { return !t.has(name) })
}

// awkChanges returns the variables that ts may change.
func awkChanges(ts tokens) (changed names) {
	var subscripted, bare names
	for i, token := range ts {
		if !isName(token) {
			continue
		}
		before, after := ts.at(i-1), ts.from(i+1)
		if after.at(0) == "[" {
			subscripted = append(subscripted, token)
		} else {
			bare = append(bare, token)
		}
		for after.at(0) == "[" {
			_, after = after.group()
		}
		assigned := has("= += -= *= /= %= ^= ++ --", after.at(0)) || after.at(0) == "**" && after.at(1) == "="
		switch {
		case assigned && before != "$", has("++ -- delete", before), ts.at(i-2) == "for" && after.at(0) == "in":
			changed = append(changed, token)
		case has("split patsplit", token):
			changed = append(changed, after.argument(1).at(0), after.argument(3).at(0))
		case has("asort asorti", token):
			changed = append(changed, after.argument(0).at(0), after.argument(1).at(0))
		case has("sub gsub", token):
			changed = append(changed, after.argument(2).at(0))
		case token == "match":
			changed = append(changed, after.argument(2).at(0), "RSTART", "RLENGTH")
		}
	}
	// Merely naming a[k] creates it, which `k in a` and length(a) can see.
	changed = append(changed, subscripted.common(bare)...)
	return slices.DeleteFunc(changed, func(token string) bool { return !isName(token) })
}

// awkFlow follows statements in order. Each method takes the variables that the
// current record has certainly set, and returns them as they are afterwards.
type awkFlow struct {
	changed names
	carried string // the first of changed that is read before it is set
}

func (f *awkFlow) block(ts tokens, set names) names {
	for len(ts) > 0 {
		ts, set = f.statement(ts, set)
	}
	return set
}

// statement follows the first statement of ts and returns the rest.
func (f *awkFlow) statement(ts tokens, set names) (tokens, names) {
	switch ts.at(0) {
	case "{":
		body, rest := ts.group()
		return rest, f.block(body, set)
	case "if":
		condition, rest := ts.from(1).group()
		set = f.expression(condition, set)
		rest, then := f.statement(rest, set)
		if rest = skipEmpty(rest); rest.at(0) != "else" {
			return rest, set
		}
		rest, otherwise := f.statement(rest.from(1), set)
		return rest, then.common(otherwise)
	case "for", "while":
		header, rest := ts.from(1).group()
		var inner names
		if ts[0] == "for" && header.at(1) == "in" {
			inner = set.and(header[0])
		} else {
			var first tokens
			first, header = header.cut(";")
			set = f.expression(first, set)
			inner = set
		}
		f.expression(header, inner)
		rest, _ = f.statement(rest, inner)
		return rest, set
	case "do":
		rest, _ := f.statement(ts.from(1), set)
		return rest, set
	}
	simple, rest := ts.cut(";")
	if len(simple) == 2 && simple[0] == "delete" {
		return rest, set.and(simple[1])
	}
	return rest, f.expression(simple, set)
}

func skipEmpty(ts tokens) tokens {
	for ts.at(0) == ";" {
		ts = ts[1:]
	}
	return ts
}

func (f *awkFlow) expression(ts tokens, set names) names {
	if isName(ts.at(0)) && ts.at(1) == "=" {
		return f.expression(ts[2:], set).and(ts[0])
	}
	certain := true // no short circuit has been passed
	for i, token := range ts {
		switch {
		case has("&& || ?", token):
			certain = false
		case certain && token == "split":
			f.expression(ts.from(i+1).argument(0), set)
			set = set.and(ts.from(i + 1).argument(1).at(0))
		case certain && token == "match":
			f.expression(ts.from(i+1).argument(0), set)
			set = set.and(ts.from(i+1).argument(2).at(0), "RSTART", "RLENGTH")
		case f.carried == "" && f.changed.has(token) && !set.has(token):
			f.carried = token
		}
	}
	return set
}
