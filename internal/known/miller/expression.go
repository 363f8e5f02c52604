package miller

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// Only an @ variable outlives a record. These words of Miller's language see no further either.
const (
	// With these alone, an expression gives every record the same fields.
	scalarWords = `true false M_PI M_E NF IFS IPS OFS OPS filter unset var str num int float bool
		abs acos asin atan atan2 bitcount boolean capitalize cbrt ceil ceiling clean_whitespace collapse_whitespace
		cos crc32 dhms2fsec dhms2sec exp expm1 floor fmtifnum fmtnum format fsec2dhms fsec2hms gmt2localtime gmt2sec
		gssub gsub hexfmt hms2fsec hms2sec is_absent is_empty is_error is_float is_int is_nan is_not_empty
		is_not_null is_null is_numeric is_present is_string leftpad localtime2gmt localtime2sec log log10 log1p
		lstrip max md5 min pow regextract_or_else rightpad round roundm rstrip sec2dhms sec2gmt sec2gmtdate sec2hms
		sec2localdate sec2localtime sgn sha1 sha256 sha512 sin sqrt ssub strftime strftime_local string strip strlen
		strptime strptime_local sub substr substr0 substr1 tan tolower toupper truncate typeof`
	otherWords = `if elif else for in while do break continue func return map arr any print
		append apply concat every flatten fold get_keys get_values haskey is_array is_map joink joinkv joinv
		json_decode json_encode json_parse json_stringify leafcount length mapdiff mapexcept mapselect mapsum reduce
		regextract select sort splita splitax splitkv splitkvx splitnv splitnvx unflatten unformat`
)

// expression judges the text given to put or filter, and reports whether it sets the
// same fields in every record that has its Columns. What is made of a missing one is not set.
func expression(code string) (t stage.Traits, keepsShape bool) {
	ts := lex(code)
	keepsShape = true
	var locals scan.Names
	declares, prints := false, false // in the parentheses of for or func; a ">" or "|" may redirect
	for i, token := range ts {
		switch {
		case token == script.Unknown:
			return stage.Because("has a program that only the running script knows"), false
		case token == "@":
			return stage.With("an @ variable"), false
		case prints && (token == ">" || token == "|"):
			return stage.With("a redirection"), false
		case token == "{" || token == "[" || token == "$":
			keepsShape, declares = false, false
		case token == ";":
			prints = false
		case token[0] == '$' && ts.At(i+1) == "=" && !scan.Has("= ~", ts.At(i+2)):
			locals = append(locals, token)
		case token[0] == '$' && scan.IsName(token[1:]) && !locals.Has(token):
			t.Columns += " " + token[1:]
		case !scan.IsName(token) || scan.Has(scalarWords, token):
		case scan.Has(otherWords, token):
			keepsShape, declares, prints = false, declares && token != "in" || token == "for" || token == "func", prints || token == "print"
		case token != strings.ToUpper(token) && (declares || ts.At(i+1) == "=" && ts.At(i+2) != "=" && ts.At(i+2) != "~"):
			locals = append(locals, token)
		case scan.Has("NR FNR begin end", token):
			return stage.With(token), false
		case !locals.Has(token):
			return stage.Unfamiliar(token), false
		}
	}
	return t, keepsShape
}

// lex cuts an expression into tokens. A string is reduced to its quote, and a field
// keeps its sign.
func lex(code string) (ts scan.Tokens) {
	for code != "" {
		token, rest := code[:1], code[1:]
		switch c := code[0]; {
		case c == ' ' || c == '\t' || c == '\n':
			code = rest
			continue
		case c == '#':
			code = scan.To(code, "\n")
			continue
		case c == '"':
			_, rest, _ = scan.Quoted(code)
			rest = strings.TrimPrefix(rest, "i") // which makes a pattern ignore case
		case strings.HasPrefix(code, "${"):
			token, rest = "${}", strings.TrimPrefix(scan.To(code, "}"), "}")
		case c == '$' || scan.Word(token) != "":
			token += scan.Word(rest)
			rest = code[len(token):]
		}
		ts, code = append(ts, token), rest
	}
	return ts
}
