// Package site judges a place in a command where a value is to go: what the argument
// is to its program, how a shell script must refer to the value there, and whether
// anything would then run it as code.
package site

// A Site is the place of a placeholder in a script.
type Site struct {
	Quoting    Quoting
	Start, End int  // of the shell word around it
	InList     bool // that word may become several
	InFunction bool
	CanInline  bool // plain text here means the same as a variable
}

// Quoting is the quotes around a place in a script.
type Quoting int

// The kinds of quotes.
const (
	AsText Quoting = iota // no variable will do here, so only plain values may come
	Unquoted
	InSingleQuotes
	InDollarQuotes
	InDoubleQuotes // or in a here-document
)

// Enclose returns what must surround a variable here for it to be one piece
// of a word, whatever its value.
func (q Quoting) Enclose() (before, after string) {
	switch q {
	case InSingleQuotes:
		return `'"`, `"'`
	case InDollarQuotes:
		return `'"`, `"$'`
	case InDoubleQuotes:
		return "", ""
	}
	return `"`, `"`
}
