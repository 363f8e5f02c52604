package awk

import "strings"

// levels lists the binary operators, from those that bind least. An empty level is concatenation.
var levels = [...]string{"||", "&&", "in", "~ !~", "< <= > >= == !=", "", "+ -", "* / %"}

// list parses expressions with commas between them, of which there may be none.
func (p *parser) list() (list []*node) {
	for more := len(p.ts) > 0 && !p.sees("; } ) ] > >> | "+newline); more; more = p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

// enclosed parses a list up to its closing bracket.
func (p *parser) enclosed(end string) []*node {
	defer func(outer bool) { p.inPrint = outer }(p.inPrint)
	defer p.expect(end)
	p.inPrint = false
	return p.list()
}

func (p *parser) subscripts() []*node {
	if p.accept("[") {
		return p.enclosed("]")
	}
	return nil
}

func (p *parser) expression() *node {
	n := p.binary(0)
	if p.accept("?") {
		then := p.expression()
		p.expect(":")
		return tree("if", n, then, p.expression())
	}
	return n
}

func (p *parser) binary(level int) *node {
	if level == len(levels) {
		return p.unary()
	}
	for n := p.binary(level + 1); ; {
		switch op := p.ts.At(0); {
		case levels[level] == "" && (isConstant(op) || isVariable(op) || isCall(op) || p.sees("$ ( ++ --")):
			n = tree("list", n, p.binary(level+1))
		case op == ">" && p.inPrint, !p.accept(levels[level]):
			return n
		case op == "in":
			n = &node{op, p.name(), []*node{n}}
		default:
			n = tree(op, n, p.binary(level+1))
		}
	}
}

func (p *parser) unary() *node {
	op := p.ts.At(0)
	if p.accept("! - +") {
		return tree(op, p.unary())
	}
	n := p.primary()
	switch op = p.ts.At(0); {
	case !n.isAssignable():
	case p.accept("++ --"):
		n = &node{"=", op, []*node{n, always()}}
	case p.accept("= += -= *= /= %= ^="):
		return &node{"=", op, []*node{n, p.expression()}}
	}
	if p.accept("^ **") {
		return tree("^", n, p.unary())
	}
	return n
}

func (n *node) isAssignable() bool { return n.op == "var" || n.op == "[" || n.op == "$" }

func (p *parser) primary() *node {
	switch token := p.ts.At(0); {
	case isConstant(token) || token == "//":
		return &node{op: "const", text: p.next()}
	case p.accept("$"):
		return tree(token, p.primary())
	case p.accept("++ --"):
		return &node{"=", token, []*node{p.primary(), always()}}
	case p.accept("("):
		list := p.enclosed(")")
		if len(list) == 1 {
			return list[0]
		}
		return tree("list", list...)
	case token == "getline":
		return p.getline()
	case isCall(token):
		return &node{"(", strings.TrimSuffix(p.next(), "("), p.enclosed(")")}
	case isVariable(token) && isBuiltin(token) && p.ts.At(1) == "(":
		p.ts = p.ts[2:]
		return &node{"(", token, p.enclosed(")")}
	case isVariable(token) && p.ts.At(1) == "[":
		return &node{"[", p.next(), p.subscripts()}
	case isVariable(token):
		return &node{op: "var", text: p.next()}
	}
	return p.fail()
}

// getline parses the one form that leaves the input alone: getline [VARIABLE] < FILE.
func (p *parser) getline() *node {
	target := tree("$", always())
	switch {
	case isVariable(p.ts.At(1)) && p.ts.At(2) == "<":
		target, p.ts = &node{op: "var", text: p.ts[1]}, p.ts[3:]
	case p.ts.At(1) == "<":
		p.ts = p.ts[2:]
	default:
		return p.fail()
	}
	return tree("getline", target, p.primary())
}
