// Package jq reads a jq filter, and says whether it is per record. Nothing in the
// language outlives one input, so that depends only on the functions that it calls.
package jq

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

const (
	keywords = "if then elif else end and or not try catch reduce foreach as def label break null true false"

	// These builtins of jq 1.5 to 1.8 see no further than the value that they are given.
	pure = `IN INDEX JOIN abs acos acosh add all any arrays ascii ascii_downcase ascii_upcase asin asinh atan atan2
		atanh booleans bsearch capture cbrt ceil combinations contains cos cosh debug del delpaths empty endswith env
		error exp exp10 exp2 explode fabs finites first flatten floor fmax fmin fmod format from_entries fromdate
		fromdateiso8601 fromjson getpath gmtime group_by gsub has implode in index indices infinite inside isempty
		isfinite isinfinite isnan isnormal iterables join keys keys_unsorted last leaf_paths length limit localtime
		log log10 log2 ltrim ltrimstr map map_values match max max_by min min_by mktime nan normals now nth nulls
		numbers objects path paths pick pow range recurse repeat reverse rindex round rtrim rtrimstr scalars scan
		select setpath sin sinh skip sort sort_by split splits sqrt startswith stderr strflocaltime strftime strings
		strptime sub tan tanh test to_entries toboolean todate todateiso8601 tojson tonumber tostream tostring
		transpose trim trimstr trunc truncate_stream fromstream type unique unique_by until utf8bytelength values
		walk while with_entries`
)

// Judge returns the traits of a filter.
func Judge(code string) stage.Traits {
	ts := lex(code)
	var defined scan.Names
	var open scan.Tokens // brackets
	inHeader := false    // of a definition
	for i, token := range ts {
		startsMember := open.Last() == "{" && scan.Has("{ ,", ts.At(i-1))
		switch {
		case token == script.Unknown:
			return stage.Because("has a program that only the running script knows")
		case scan.Has("( [ {", token):
			open = append(open, token)
		case scan.Has(") ] }", token):
			open = open[:max(len(open)-1, 0)]
		case token == "def" && !startsMember, token == ":":
			inHeader = token == "def"
		case !scan.IsName(token), startsMember:
		case scan.Has("input inputs input_line_number halt halt_error", token):
			return stage.With(token)
		case inHeader:
			defined = append(defined, token)
		case !scan.Has(keywords, token) && !scan.Has(pure, token) && !defined.Has(token):
			return stage.Unfamiliar(token)
		}
	}
	return stage.Traits{}
}

// lex cuts a filter into tokens. Fields, variables and formats keep their sign, and of
// a string only the expressions in it are left.
func lex(code string) (ts scan.Tokens) {
	var open []bool // for each open parenthesis, whether it interrupts a string
	inString := false
	for code != "" {
		token := code[:1]
		switch c := code[0]; {
		case inString && strings.HasPrefix(code, `\(`):
			open, inString, code, token = append(open, true), false, code[1:], "("
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			code = code[min(2, len(code)):]
			continue
		case inString:
			code = code[1:]
			continue
		case c == ' ' || c == '\t' || c == '\n':
			code = code[1:]
			continue
		case c == '#':
			code = scan.To(code, "\n")
			continue
		case c == '(':
			open = append(open, false)
		case c == ')' && len(open) > 0:
			open, inString = open[:len(open)-1], open[len(open)-1]
		case c == '.' || c == '$' || c == '@' || scan.Word(token) != "":
			token += scan.Word(code[1:])
		}
		ts, code = append(ts, token), code[len(token):]
	}
	return ts
}
