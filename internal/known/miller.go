package known

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// miller is per-record when both formats have one record to a line and every
// verb of the chain works on one record at a time.
func miller(args []string) string {
	var headerIn, headerOut, implicit, headerless bool
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		switch flag := args[0]; {
		case has("--csv --tsv --csvlite --tsvlite --c2t --t2c -c -t", flag):
			headerIn, headerOut = true, true
		case has("--icsv --itsv --icsvlite --itsvlite --c2l --t2l --c2d --t2d --c2n --t2n", flag):
			headerIn = true
		case has("--ocsv --otsv --ocsvlite --otsvlite", flag):
			headerOut = true
		case has("--implicit-csv-header --implicit-tsv-header --hi", flag):
			implicit = true
		case has("--headerless-csv-output --headerless-tsv-output --ho", flag):
			headerless = true
		case flag == "-N":
			implicit, headerless = true, true
		case has("--jsonl --ijsonl --ojsonl --dkvp --idkvp --odkvp --nidx --inidx --onidx --repifs --quote-all "+
			"--quote-original --allow-ragged-csv-input --no-auto-flatten --no-auto-unflatten -S -A -O", flag):
		case has("--fs --ifs --ofs --ps --ips --ops --ofmt --flatsep --records-per-batch", flag) && len(args) > 1:
			args = args[1:]
		default:
			return flag + " " + needsAll
		}
	}
	for len(args) > 0 {
		n := slices.Index(args, "then")
		if n < 0 {
			n = len(args)
		}
		if n > 0 {
			if why := millerVerb(args[0], args[1:n]); why != "" {
				return why
			}
		}
		args = args[min(n+1, len(args)):]
	}
	switch {
	case headerIn && !implicit:
		return readsHeader
	case headerOut && !headerless:
		return "prints one header for its whole input"
	}
	return ""
}

func millerVerb(verb string, args []string) string {
	switch {
	case verb == "put" || verb == "filter":
		a, why := options{plain: "-q -x -S -F", valued: "-f -e"}.parse(args)
		if why != "" {
			return verb + " " + why
		}
		code, files, why := a.program("-e", "-f")
		if why == "" {
			why = millerExpression(code)
		}
		if why != "" {
			return why
		}
		return onlyStdin(files)
	case verb == "cat" && len(args) == 0,
		verb == "nest" && (slices.Contains(args, "--explode") || slices.Contains(args, "--evar")),
		has("cut rename reorder label template sort-within-records sec2gmt sec2gmtdate gmt2sec fill-empty grep "+
			"having-fields json-parse json-stringify flatten unflatten sub gsub ssub format-values altkv "+
			"clean-whitespace skip-trivial-records utf8-to-latin1 latin1-to-utf8", verb):
		return ""
	}
	return verb + " " + needsAll
}

func millerExpression(code string) string {
	prints := false // a later ">" or "|" may redirect
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '"':
			rest, _ := skipDelimited(code[i:], false)
			i = len(code) - len(rest) - 1
		case c == '#':
			i = len(code) - len(skipTo(code[i:], "\n"))
		case c == script.Unknown[0]:
			return unreadable
		case c == '@':
			return with("an @ variable")
		case prints && (c == '>' || c == '|'):
			return with("an output redirection")
		case isWordByte(c):
			name := leadingWord(code[i:])
			if i == 0 || code[i-1] != '$' {
				if has("NR FNR begin end tee dump edump all ENV", name) {
					return with(name)
				}
				prints = prints || strings.HasPrefix(name, "print") || strings.HasPrefix(name, "emit")
			}
			i += len(name) - 1
		}
	}
	return ""
}
