package sed

import (
	"math"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

type command struct {
	address    *address
	name       byte
	text       string    // of a, i and c
	block      []command // of {
	keepsLines bool      // it has no bearing on how many lines are printed
}

// An address selects lines by their content, or every step-th from first to last.
type address struct {
	byContent         bool
	first, last, step int
	toEnd, negated    bool
}

func (a *address) selects(line int) (selected, known bool) {
	if a == nil {
		return true, true
	}
	if a.byContent {
		return false, false
	}
	return (a.first <= line && line <= a.last && (line-a.first)%a.step == 0) != a.negated, true
}

// A parser stops at the first thing that is not known to be per record.
type parser struct {
	rest            string
	traits, refusal stage.Traits
}

func (p *parser) refuse(t stage.Traits) {
	if p.refusal.Kind != stage.Whole {
		p.refusal = t
	}
	p.rest = ""
}

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(strings.TrimLeft(p.rest, " \t"), prefix)
	return ok
}

// block parses commands up to a closing brace or the end.
func (p *parser) block() (commands []command) {
	for {
		if p.rest = strings.TrimLeft(p.rest, " \t\n;"); p.rest == "" || p.rest[0] == '}' {
			return commands
		}
		c := command{address: p.address()}
		if p.accept(""); p.rest == "" {
			p.refuse(stage.Because("has an address without a command"))
			return commands
		}
		c.name, p.rest = p.rest[0], p.rest[1:]
		p.operands(&c)
		commands = append(commands, c)
	}
}

func (p *parser) number() (digits string, n int) {
	digits, p.rest = scan.Digits(strings.TrimLeft(p.rest, " \t"))
	n, _ = strconv.Atoi(digits) // Traits refuses what is no small number
	return digits, n
}

func (p *parser) address() *address {
	if p.accept("$!N") { // it differs from N only at the end of the input, where a batch may end too
		p.rest = "N" + p.rest
	}
	a, ok := address{step: 1}, true
	switch first, n := p.number(); {
	case first != "" && p.accept("~"):
		var step string
		step, a.step = p.number()
		a.first, a.last = n, math.MaxInt
		ok = p.traits.Cycle(step) && p.traits.SetApart(first, -a.step)
	case first != "" && p.accept(",$"):
		a.first, a.last, a.toEnd = n, math.MaxInt, true
		ok = p.traits.SetApart(first, -1)
	case first != "":
		last := first
		if a.first, a.last = n, n; p.accept(",") {
			last, a.last = p.number()
		}
		ok = a.first <= a.last && p.traits.SetApart(last, 0)
	case p.accept("$"):
		ok = false
	case p.accept(`\`) || strings.HasPrefix(p.rest, "/"):
		p.delimited(scan.Regexp)
		a.byContent, p.rest = true, strings.TrimLeft(p.rest, "IM")
	default:
		return nil
	}
	if !ok {
		p.refuse(stage.With("a line address"))
	} else if p.accept(",") {
		p.refuse(stage.With("a range"))
	}
	a.negated = p.accept("!")
	return &a
}

// delimited takes the text that rest opens with, and returns it with its delimiter.
func (p *parser) delimited(cut func(string) (text, rest string, ok bool)) (text, delimiter string) {
	text, rest, ok := cut(p.rest)
	if !ok {
		p.refuse(stage.Because("has an expression that is not closed"))
		return "", ""
	}
	delimiter, p.rest = p.rest[:1], rest
	return text, delimiter
}

// operands parses what follows the name of c.
func (p *parser) operands(c *command) {
	switch c.name {
	case '{':
		if c.block = p.block(); !p.accept("}") {
			p.refuse(stage.Unfamiliar("{"))
		}
	case 'p', 'P', 'd', 'z', 'l', 'n', 'N', 'h', 'H', 'g', 'G', 'x':
	case ':', 'b', 't', 'T':
		// GNU sed ends a label sooner than the others do, so its reading shows the most commands.
		p.accept("")
		p.rest = p.rest[len(scan.Word(p.rest)):]
		if p.rest != "" && !strings.Contains(" \t\n;}", p.rest[:1]) {
			p.refuse(stage.Unfamiliar(p.rest[:1]))
		}
	case '#':
		c.keepsLines, p.rest = true, scan.To(p.rest, "\n")
	case 'a', 'i', 'c':
		if a := c.address; c.name == 'c' && a != nil && a.toEnd && !a.negated { // it prints once, at the end
			p.refuse(stage.With("a range"))
		}
		p.accept("\\\n")
		c.text, p.rest, _ = scan.Quoted("\n" + p.rest + "\n\n")
	case 's', 'y':
		pattern := scan.Quoted
		if c.name == 's' {
			pattern = scan.Regexp
		}
		_, delimiter := p.delimited(pattern)
		p.rest = delimiter + p.rest
		replacement, _ := p.delimited(scan.Quoted)
		rest := strings.TrimLeft(p.rest, "gpiImM0123456789") // the flags w and e are left to be refused
		c.keepsLines = !mayBreakLine(replacement) && !strings.Contains(p.rest[:len(p.rest)-len(rest)], "p")
		p.rest = rest
	case 'q', 'Q':
		t := stage.With(string(c.name))
		t.StopsEarly = true
		p.refuse(t)
	case 'D', '=', 'w', 'W', 'r', 'R', 'e':
		p.refuse(stage.With(string(c.name)))
	default:
		p.refuse(stage.Unfamiliar(string(c.name)))
	}
}
