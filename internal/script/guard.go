package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// How gomap_judge reads the status of one part of a pipeline.
const (
	kindGrep     = 'g' // 1 means no match
	kindCompound = 'c' // the reserved status means no match
	kindOther    = 'o'
)

// judgeFunc defines `gomap_judge KINDS STATUS`, which follows a pipeline and
// returns in its place. STATUS is what to return if the last part matched
// nothing. Like all inserted text it is one line, so that the shell's messages
// keep the user's line numbers.
func judgeFunc() string {
	r := strconv.Itoa(reserved)
	return `gomap_judge() { local all=("${PIPESTATUS[@]}") s i=0 failed=0 last; ` +
		`for s in "${all[@]}"; do last=0; case ${1:i++:1}$s in ` +
		`g1|c` + r + `) last=$2;; ?0) ;; ?141) last=141;; ?` + r + `) failed=1;; *) failed=$s;; ` +
		`esac; done; [[ ${gomap_errexit-} ]] && set -e; return $((failed ? failed : last)); }; `
}

// errexitFuncs lift `set -e` from a pipeline, which would end the script before
// the pipeline is judged, and put it back inside each part. Both keep $?.
const errexitFuncs = `gomap_lift() { local s=$?; gomap_errexit=${-//[!e]}; set +e; return $s; }; ` +
	`gomap_part() { local s=$?; [[ ${gomap_errexit-} ]] && set -e; return $s; }; `

// guard returns text with each pipeline followed by a call that judges it, and
// whether the result can exit with the reserved status. It does so only if
// reserve is set.
func guard(text string, reserve bool) (guarded string, reserves bool) {
	file, err := Parse(text)
	if err != nil || !Guarded(text) {
		return text, false
	}
	g := guarder{reserving: map[*syntax.Stmt]bool{}}
	g.survey(file)
	if reserve && !isOneCommand(file) {
		reserves = g.reserve(file.Stmts)
	}
	syntax.Walk(file, g.visit)
	if len(g.insertions) == 0 {
		return text, false
	}
	guarded = g.apply(text)
	if _, err := Parse(guarded); err != nil {
		return text, false
	}
	return guarded, reserves
}

// A guarder collects the insertions for one script.
type guarder struct {
	errexit    bool                  // the script may run `set -e`
	shipsFuncs bool                  // it may hand its functions to a shell that lacks ours
	reserving  map[*syntax.Stmt]bool // greps and pipelines that say "no match" by the reserved status
	insertions []insertion
}

type insertion struct {
	offset uint
	text   string
}

func (g *guarder) survey(file *syntax.File) {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			switch Program(Words(node.Args)) {
			case "set", "shopt", "source", ".", "eval":
				g.errexit = true
			}
		case *syntax.DeclClause:
			for _, arg := range node.Args {
				if arg.Name == nil && arg.Value != nil && strings.Contains(arg.Value.Lit(), "f") {
					g.shipsFuncs = true
				}
			}
		}
	}
}

// reserve marks the greps whose status can be that of list, and reports whether
// there are any.
func (g *guarder) reserve(list []*syntax.Stmt) (found bool) {
	for _, stmt := range Finals(list) {
		if EndsWithGrep([]*syntax.Stmt{stmt}) && !replacesShell(stmt) {
			g.reserving[stmt], found = true, true
		}
	}
	return found
}

func replacesShell(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "exec"
}

func (g *guarder) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		return !g.shipsFuncs
	case *syntax.Stmt:
		if parts := Pipeline(node); len(parts) > 1 || g.reserving[node] {
			g.pipeline(parts, g.reserving[node])
			return false
		}
	}
	return true
}

// pipeline turns `a | b` into `{ a | b; gomap_judge KINDS STATUS; }`.
func (g *guarder) pipeline(parts []*syntax.Stmt, reserve bool) {
	g.insert(start(parts[0]), "{ ")
	if g.errexit {
		g.insert(start(parts[0]), "gomap_lift; ")
	}
	wrap := g.errexit && len(parts) > 1
	kinds := make([]byte, len(parts))
	for i, part := range parts {
		switch {
		case IsGrep(part):
			kinds[i] = kindGrep
		case g.reserve([]*syntax.Stmt{part}):
			kinds[i] = kindCompound
		default:
			kinds[i] = kindOther
		}
		if wrap {
			g.insert(start(part), "{ gomap_part && :; ")
		}
		syntax.Walk(part, func(node syntax.Node) bool { return node == syntax.Node(part) || g.visit(node) })
		if wrap {
			g.insert(end(part), "; }")
		}
	}
	status := 1
	if reserve {
		status = reserved
	}
	g.insert(end(parts[len(parts)-1]), "; gomap_judge "+string(kinds)+" "+strconv.Itoa(status)+"; }")
}

// start returns where a part of a pipeline starts, after any "!".
func start(part *syntax.Stmt) syntax.Pos {
	if part.Cmd == nil || len(part.Redirs) > 0 && part.Cmd.Pos().After(part.Redirs[0].Pos()) {
		return part.Redirs[0].Pos()
	}
	return part.Cmd.Pos()
}

// end returns where stmt ends on its own line: before any terminator, and
// before the bodies of its here-documents.
func end(stmt *syntax.Stmt) syntax.Pos {
	var pos syntax.Pos
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		pos = end(cmd.Y)
	default:
		pos = cmd.End()
	}
	for _, r := range stmt.Redirs {
		if r.Word.End().After(pos) {
			pos = r.Word.End()
		}
	}
	return pos
}

func (g *guarder) insert(pos syntax.Pos, text string) {
	g.insertions = append(g.insertions, insertion{pos.Offset(), text})
}

func (g *guarder) apply(text string) string {
	slices.SortStableFunc(g.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var b strings.Builder
	b.WriteString(judgeFunc())
	if g.errexit {
		b.WriteString(errexitFuncs)
	}
	var done uint
	for _, in := range g.insertions {
		b.WriteString(text[done:in.offset])
		b.WriteString(in.text)
		done = in.offset
	}
	b.WriteString(text[done:])
	return b.String()
}
