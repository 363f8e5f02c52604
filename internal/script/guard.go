package script

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Like all inserted text, the functions here are one line, so that the shell's messages
// keep the user's line numbers. Their numbers are 141 for SIGPIPE, and packed.
const (
	// `gomap_remark STATUS PACKED COMMAND...` packs the status by which the command itself makes
	// its remark. The same status from a redirection or an expansion stays a failure.
	remarkFunc = `gomap_remark() { local s=0; "${@:3}" || s=$?; return $((s == $1 ? $2 : s)); }; `

	// `gomap_writer` makes a part of a pipeline exit with packed if it gets SIGPIPE while the next
	// part still reads. A pipe's writing end polls as ready for reading only once its reader has left.
	writerFunc = `gomap_writer() { local s=$?; ` +
		`trap '(($? != 141 || BASH_VERSINFO < 4)) || read -t 0 -u 1 || exit 208' EXIT; return $s; }; `

	// `gomap_judge PACKING LASTING BASE` follows a pipeline, and returns in its place. PACKING has a
	// 1 for each part that may pack remarks. Those in LASTING count from any part, and the others
	// from the last alone. They are returned on top of BASE.
	judgeFunc = `gomap_judge() { local all=("${PIPESTATUS[@]}") s i=0 failed=0 made=0; ` +
		`for s in "${all[@]}"; do made=$((made & $2)); case ${1:i++:1}$s in ` +
		`?0) ;; ?141) ((i < ${#all[@]})) || failed=$((failed ? failed : s));; ?208) failed=141;; ` +
		`1209|121[0-5]) made=$((made | s - 208));; ?209|?21[0-5]) failed=1;; *) failed=$s;; ` +
		`esac; done; [[ ${gomap_errexit-} ]] && set -e; return $((failed ? failed : made ? $3 + made : 0)); }; `
)

// errexitFuncs lift `set -e` from a pipeline, which would end the script before
// the pipeline is judged, and put it back inside each part. Both keep $?.
const errexitFuncs = `gomap_lift() { local s=$?; gomap_errexit=${-//[!e]}; set +e; return $s; }; ` +
	`gomap_part() { local s=$?; [[ ${gomap_errexit-} ]] && set -e; return $s; }; `

// guard returns text with each pipeline followed by a call that judges it, and how to
// take the status of the result.
func guard(text string, g guarder) (string, Statuses) {
	file, err := Parse(text)
	if err != nil || !Guarded(text) {
		return text, Statuses{}
	}
	plainly := Plainly(FinalRemark(file.Stmts) & g.heed)
	g.packing = map[*syntax.Stmt]Remark{}
	g.survey(file)
	if g.heed != 0 && !isOneCommand(file) {
		g.pack(file.Stmts, g.heed)
	}
	syntax.Walk(file, g.visit)
	if len(g.insertions) == 0 {
		return text, plainly
	}
	guarded := g.apply(text)
	if _, err := Parse(guarded); err != nil {
		return text, Statuses{}
	}
	if isOneCommand(file) {
		return guarded, plainly
	}
	return guarded, Statuses{possible: g.heed, packs: true}
}

// A guarder collects the insertions for one script.
type guarder struct {
	heed    Remark // what the script may pack into its status
	lasting Remark // what counts from any part of a pipeline

	errexit    bool                    // the script may run `set -e`
	shipsFuncs bool                    // it may hand its functions to a shell that lacks ours
	packing    map[*syntax.Stmt]Remark // commands and pipelines, and the remarks that they pack
	insertions []Edit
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

// pack marks the commands and pipelines whose status can be that of list.
func (g *guarder) pack(list []*syntax.Stmt, remarks Remark) (packs bool) {
	for _, stmt := range Finals(list) {
		if len(Pipeline(stmt)) > 1 || remarkOf(stmt)&remarks != 0 && !replacesShell(stmt) {
			g.packing[stmt], packs = remarks, true
		}
	}
	return packs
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
		if parts := Pipeline(node); len(parts) > 1 {
			g.pipeline(parts, g.packing[node])
			return false
		}
		if r := remarkOf(node) & g.packing[node]; r != 0 {
			g.insert(node.Cmd.(*syntax.CallExpr).Args[0].Pos(), fmt.Sprintf("gomap_remark %d %d ", r.status(), packed+r))
		}
	}
	return true
}

// pipeline turns `a | b` into `{ { gomap_writer; a; } | b; gomap_judge ...; }`, which packs
// the given remarks. If there are none, no match in its last part gives the status 1.
func (g *guarder) pipeline(parts []*syntax.Stmt, remarks Remark) {
	g.insert(Start(parts[0]), "{ ")
	if g.errexit {
		g.insert(Start(parts[0]), "gomap_lift; ")
	}
	packing := make([]byte, len(parts))
	for i, part := range parts {
		if packing[i] = '0'; g.pack([]*syntax.Stmt{part}, remarks|NoMatch) {
			packing[i] = '1'
		}
		var opening string
		if i < len(parts)-1 {
			opening += "gomap_writer && :; "
		}
		if g.errexit {
			opening += "gomap_part && :; "
		}
		if opening != "" {
			g.insert(Start(part), "{ "+opening)
		}
		if syntax.Walk(part, g.visit); opening != "" {
			g.insert(End(part), "; }")
		}
	}
	base := 0
	if remarks != 0 {
		base = packed
	}
	g.insert(End(parts[len(parts)-1]), fmt.Sprintf("; gomap_judge %s %d %d; }", packing, g.lasting, base))
}

// Start returns where a part of a pipeline starts, after any "!".
func Start(part *syntax.Stmt) syntax.Pos {
	if part.Cmd == nil || len(part.Redirs) > 0 && part.Cmd.Pos().After(part.Redirs[0].Pos()) {
		return part.Redirs[0].Pos()
	}
	return part.Cmd.Pos()
}

// End returns where stmt ends on its own line: before any terminator, and
// before the bodies of its here-documents.
func End(stmt *syntax.Stmt) syntax.Pos {
	var pos syntax.Pos
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		pos = End(cmd.Y)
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
	g.insertions = append(g.insertions, Insertion(pos.Offset(), text))
}

func (g *guarder) apply(text string) string {
	funcs := remarkFunc + writerFunc + judgeFunc
	if g.errexit {
		funcs += errexitFuncs
	}
	return funcs + Apply(text, All(text), g.insertions)
}
