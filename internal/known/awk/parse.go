package awk

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
)

// A node is a statement or an expression. Its op is the keyword or operator, or one of:
//
//	const  text is a number, a string with its quotes, or "//"
//	var    text names a variable
//	[      text names an array, and kids are the subscripts; so too for "in" and "delete"
//	(      text names a function, and kids are the arguments
//	list   kids run, or are evaluated, one after another
//	loop   kids are the start, the condition, the step and the body
//	each   text names an array, and kids are the variable and the body
type node struct {
	op, text string
	kids     []*node
}

func tree(op string, kids ...*node) *node { return &node{op: op, kids: kids} }

func (n *node) String() string {
	s := n.op + n.text
	for _, kid := range n.kids {
		s += "(" + kid.String() + ")"
	}
	return s
}

// all reports whether ok holds for n and for every node under it.
func (n *node) all(ok func(*node) bool) bool {
	return ok(n) && !slices.ContainsFunc(n.kids, func(kid *node) bool { return !kid.all(ok) })
}

// A program is the part of awk that can be per record: it has no END and no range.
type program struct {
	begin     *node
	rules     *node // a list of "if"
	functions map[string]function
}

type function struct {
	params []string
	body   *node
}

// A parser stops at the first token that it does not expect.
type parser struct {
	ts         scan.Tokens
	unexpected string
	inPrint    bool // ">" redirects
}

// parse returns the program, or the first token that has no place in one.
func parse(ts scan.Tokens) (prog program, unexpected string) {
	p := parser{ts: ts}
	prog = program{tree("list"), tree("list"), map[string]function{}}
	for p.skipEmpty(); len(p.ts) > 0; p.skipEmpty() {
		switch {
		case p.accept("BEGIN"):
			prog.begin.kids = append(prog.begin.kids, p.statement())
		case p.accept("function func"):
			name, f := p.next(), function{}
			for p.accept("("); len(p.ts) > 0 && !p.accept(")"); p.accept(",") {
				f.params = append(f.params, p.name())
			}
			p.skipEmpty()
			f.body = p.statement()
			prog.functions[strings.TrimSuffix(name, "(")] = f
		default:
			pattern, action := always(), tree("list", tree("print"))
			if !p.sees("{") {
				pattern = p.expression()
			}
			if p.sees("{") {
				action = p.statement()
			} else if len(p.ts) > 0 && !p.sees("; "+newline) {
				p.fail()
			}
			prog.rules.kids = append(prog.rules.kids, tree("if", pattern, action, tree("list")))
		}
	}
	return prog, p.unexpected
}

func always() *node { return &node{op: "const", text: "1"} }

func (p *parser) sees(list string) bool { return scan.Has(list, p.ts.At(0)) }

func (p *parser) next() string {
	token := p.ts.At(0)
	p.ts = p.ts[min(1, len(p.ts)):]
	return token
}

func (p *parser) accept(list string) bool { return p.sees(list) && p.next() != "" }

func (p *parser) fail() *node {
	if p.unexpected == "" {
		p.unexpected = append(p.ts, "an unfinished statement")[0]
	}
	p.ts = nil
	return always()
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail()
	}
}

func (p *parser) name() string {
	if !isVariable(p.ts.At(0)) {
		p.fail()
	}
	return p.next()
}

func (p *parser) skipEmpty() {
	for p.accept("; " + newline) {
	}
}

func (p *parser) statement() *node {
	switch op := p.ts.At(0); {
	case p.accept("{"):
		block := tree("list")
		for p.skipEmpty(); len(p.ts) > 0 && !p.sees("}"); p.skipEmpty() {
			block.kids = append(block.kids, p.statement())
		}
		p.expect("}")
		return block
	case p.accept("if"):
		n := tree(op, p.condition(), p.body(), tree("list"))
		if p.skipEmpty(); p.accept("else") {
			n.kids[2] = p.body()
		}
		return n
	case p.accept("while"):
		return tree("loop", always(), p.condition(), always(), p.body())
	case p.accept("do"):
		body := p.body()
		p.skipEmpty()
		p.expect("while")
		return tree("list", tree("loop", always(), always(), always(), body), tree("loop", always(), p.condition(), always(), body))
	case p.accept("for"):
		p.expect("(")
		if p.ts.At(1) == "in" && p.ts.At(3) == ")" {
			key, _, array, _ := p.name(), p.next(), p.name(), p.next()
			return &node{"each", array, []*node{{op: "var", text: key}, p.body()}}
		}
		return tree("loop", p.optional(";"), p.optional(";"), p.optional(")"), p.body())
	}
	n := p.simple()
	if !p.sees("; } " + newline) {
		p.fail()
	}
	return n
}

// body parses the statement that another one governs.
func (p *parser) body() *node {
	for p.accept(newline) {
	}
	if p.sees(";") {
		return tree("list")
	}
	return p.statement()
}

func (p *parser) condition() *node {
	p.expect("(")
	return p.optional(")")
}

func (p *parser) optional(end string) *node {
	defer p.expect(end)
	if p.sees(end) {
		return always()
	}
	return p.expression()
}

func (p *parser) simple() *node {
	switch op := p.ts.At(0); {
	case p.accept("next break continue"):
		return tree(op)
	case p.accept("exit return"):
		return tree(op, p.list()...)
	case p.accept("delete"):
		return &node{op, p.name(), p.subscripts()}
	case p.accept("print printf"):
		p.inPrint = true
		n := tree(op, p.list()...)
		if p.inPrint = false; len(n.kids) == 1 && n.kids[0].op == "list" {
			n.kids = n.kids[0].kids
		}
		if p.sees("> >>") && scan.Has(`"/dev/stderr" "/dev/stdout"`, p.ts.At(1)) {
			_, n.text = p.next(), p.next()
		}
		return n
	}
	return p.expression()
}
