package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in the result of [Words] for text that only the running shell
// can supply. No real argument holds it.
const Unknown = "\x00"

// IsComputed reports whether an argument from [Words] has any such text.
func IsComputed(arg string) bool { return strings.Contains(arg, Unknown) }

// Elided returns text from [Words] as a message shows it.
func Elided(text string) string { return strings.ReplaceAll(text, Unknown, "...") }

// Words returns the arguments that words become, as far as the text tells:
// quotes are removed and each expansion is replaced by [Unknown].
func Words(words []*syntax.Word) []string {
	args := make([]string, len(words))
	for i, word := range words {
		var b strings.Builder
		writeParts(&b, word.Parts, false)
		args[i] = b.String()
	}
	return args
}

func writeParts(b *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i, s := 0, part.Value; i < len(s); i++ {
				if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
					i++
				}
				b.WriteByte(s[i])
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				b.WriteString(strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\n`, "\n", `\t`, "\t").Replace(part.Value))
			} else {
				b.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			writeParts(b, part.Parts, true)
		default:
			b.WriteString(Unknown)
		}
	}
}

// Pipeline returns the parts of stmt in order: stmt alone if it has no pipe.
func Pipeline(stmt *syntax.Stmt) []*syntax.Stmt {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll) {
		return append(Pipeline(cmd.X), Pipeline(cmd.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

// Finals returns the commands and pipelines that can run last in list and give
// it their status unaltered. It does not look into loops or function calls.
func Finals(list []*syntax.Stmt) []*syntax.Stmt {
	if len(list) == 0 {
		return nil
	}
	stmt := list[len(list)-1]
	if stmt.Negated || stmt.Background {
		return nil
	}
	var finals []*syntax.Stmt
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return Finals(cmd.Stmts)
	case *syntax.Subshell:
		return Finals(cmd.Stmts)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return Finals([]*syntax.Stmt{cmd.Stmt})
		}
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			finals = append(finals, Finals(cmd.Then)...)
		}
		return finals
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			finals = append(finals, Finals(item.Stmts)...)
		}
		return finals
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.OrStmt && isNoting(cmd.Y) {
			return Finals([]*syntax.Stmt{cmd.X})
		}
		if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
			return Finals([]*syntax.Stmt{cmd.Y})
		}
	}
	return []*syntax.Stmt{stmt}
}

// FinalRemark returns a remark that the status of list can make, if any.
func FinalRemark(list []*syntax.Stmt) Remark {
	for _, stmt := range Finals(list) {
		r := remarkOf(stmt)
		if parts := Pipeline(stmt); len(parts) > 1 {
			r = FinalRemark(parts)
		}
		if r != 0 {
			return r
		}
	}
	return 0
}

// EndsWithGrep reports whether the status of list can be that of a grep.
func EndsWithGrep(list []*syntax.Stmt) bool { return FinalRemark(list) == NoMatch }

// remarkOf is [RemarkOf] if stmt is one command.
func remarkOf(stmt *syntax.Stmt) Remark {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return RemarkOf(Words(call.Args))
	}
	return 0
}
