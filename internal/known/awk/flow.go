package awk

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// A state is what is certain at one point of a program.
type state struct {
	dead  bool       // the point is not reached
	set   scan.Names // variables that this cycle has set, and facts
	lines int        // printed so far, or stage.Uncounted
	open  bool       // the last of them may be unfinished
}

// join returns what is certain at a point that is reached from s or from t.
func (s state) join(t state) state {
	switch {
	case s.dead:
		return t
	case t.dead:
		return s
	case s.lines != t.lines:
		s.lines = stage.Uncounted
	}
	return state{set: s.set.Common(t.set), lines: s.lines, open: s.open || t.open}
}

// A fact says that an array has an element, so that naming the element does not create it.
func fact(array string, subscripts []*node) string {
	if len(subscripts) == 1 && subscripts[0].op == "list" {
		subscripts = subscripts[0].kids
	}
	return "[" + array + tree("list", subscripts...).String()
}

func isFact(name string) bool { return name[0] == '[' }

// A flow follows a program in the order in which it runs.
type flow struct {
	Call
	program

	line    int  // the value of NR
	steady  bool // the line is past the Lead
	now     state
	skipped state             // where the record was left by next
	params  map[string]string // of the current function: the caller's array that each may stand for
	calling scan.Names

	written, exposed scan.Names // in a cycle: changed, and read before they are set
	created, counted scan.Names // arrays: that may gain an element, and whose elements are asked for
	runsCommands     bool
	leavesOpen       bool // it may jump past the end of a line that it has begun
	traits, refusal  stage.Traits
}

func (f *flow) refuse(t stage.Traits) {
	if f.refusal.Kind != stage.Whole {
		f.refusal = t
	}
}

func (f *flow) runAll(list []*node) {
	for _, n := range list {
		f.run(n)
	}
}

func (f *flow) run(n *node) {
	if _, _, ok := f.position(n); ok && f.line > 0 || f.now.dead {
		return
	}
	switch n.op {
	case "var":
		f.read(f.scalar(n.text))
		f.note(&f.counted, f.array(n.text)) // it may be an array, as in length(a)
	case "[":
		f.runAll(n.kids)
		if f.read(f.array(n.text)); !f.now.set.Has(fact(n.text, n.kids)) {
			f.note(&f.created, f.array(n.text))
		}
	case "in", "&&", "||":
		yes, no := f.test(n)
		f.now = yes.join(no)
	case "=":
		f.run(n.kids[1])
		f.assign(n.kids[0], n.text != "=")
	case "delete":
		f.runAll(n.kids)
		f.write(f.array(n.text), len(n.kids) == 0)
	case "if":
		yes, no := f.test(n.kids[0])
		f.now = f.from(yes, n.kids[1]).join(f.from(no, n.kids[2]))
	case "loop":
		f.run(n.kids[0])
		f.now.set = f.now.set.Without(isFact)
		start := f.now
		yes, _ := f.test(n.kids[1])
		f.now = start.join(f.from(yes, n.kids[3])).join(f.from(yes, n.kids[2]))
	case "each":
		f.count(n.text)
		start := f.now
		f.now.set = f.now.set.Without(isFact)
		f.assign(n.kids[0], false)
		f.now.set = f.now.set.And(fact(n.text, n.kids[:1]))
		f.now = start.join(f.from(f.now, n.kids[1]))
	case "(":
		f.call(n)
	case "print", "printf":
		f.print(n)
	case "next":
		f.skipped, f.now = f.skipped.join(f.now), state{dead: true}
	case "exit":
		f.runAll(n.kids) // only a failure ends gomap's run too
		if status, _ := f.value(append(n.kids, n)[0]); status%256 <= 0 {
			f.refuse(stage.With("exit"))
		}
	case "getline":
		if f.line > 0 || !f.namesFile(n.kids[1]) {
			f.refuse(stage.With("getline"))
		}
	default: // After break, continue and return, it is safe to assume that the rest may run.
		f.runAll(n.kids)
		f.leavesOpen = f.leavesOpen || f.now.open && scan.Has("break continue return", n.op)
	}
}

// from returns the state after n, if it starts in s.
func (f *flow) from(s state, n *node) state {
	f.now = s
	f.run(n)
	return f.now
}

// test follows a condition, and returns the states in which it is true and false.
func (f *flow) test(n *node) (yes, no state) {
	switch n.op {
	case "!":
		no, yes = f.test(n.kids[0])
	case "&&":
		var early state
		f.now, early = f.test(n.kids[0])
		yes, no = f.test(n.kids[1])
		no = no.join(early)
	case "||":
		var early state
		early, f.now = f.test(n.kids[0])
		yes, no = f.test(n.kids[1])
		yes = yes.join(early)
	case "in":
		f.runAll(n.kids)
		f.count(n.text)
		if yes, no = f.now, f.now; n.kids[0].isPure() {
			yes.set = yes.set.And(fact(n.text, n.kids))
		}
	default:
		f.run(n)
		value, known := f.value(n)
		yes, no = f.now, f.now
		yes.dead, no.dead = yes.dead || known && value == 0, no.dead || known && value != 0
	}
	return yes, no
}

// value returns the value of n, if it follows from the line number alone.
func (f *flow) value(n *node) (value int, known bool) {
	switch {
	case n.op == "const":
		value, err := strconv.Atoi(n.text)
		return value, err == nil
	case n.op == "var":
		return f.line, n.text == "NR" || n.text == "FNR"
	case len(n.kids) != 2:
		return 0, false
	}
	a, knowsA := f.value(n.kids[0])
	b, knowsB := f.value(n.kids[1])
	holds, compares := map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}[n.op]
	switch {
	case n.op == "%" && b > 0:
		return a % b, knowsA && knowsB
	case holds:
		value = 1
	}
	return value, knowsA && knowsB && compares
}

func (f *flow) call(n *node) {
	arg := func(i int) *node { return append(slices.Clone(n.kids[min(i, len(n.kids)):]), tree("$", always()))[0] }
	switch function, defined := f.functions[n.text]; {
	case scan.Has(pureFunctions, n.text):
		f.runAll(n.kids)
	case n.text == "sub" || n.text == "gsub":
		f.runAll([]*node{arg(0), arg(1)})
		f.assign(arg(2), true)
	case n.text == "split" && len(n.kids) <= 3:
		f.runAll([]*node{arg(0), arg(2)})
		f.write(f.array(arg(1).text), true)
	case n.text == "match":
		f.runAll([]*node{arg(0), arg(1)})
		f.write(f.array(arg(2).text), true)
		f.write("RSTART", true)
		f.write("RLENGTH", true)
	case n.text == "system" && f.steady:
		f.runAll(n.kids)
		f.runsCommands = true
	case defined && !f.calling.Has(n.text):
		f.runAll(n.kids)
		params := map[string]string{}
		for i, name := range function.params {
			params[name] = f.array(arg(i).text)
		}
		outer, calling, start := f.params, f.calling, f.now
		f.params, f.calling, f.now.set = params, calling.And(n.text), start.set.Without(isFact)
		f.now = start.join(f.from(f.now, function.body))
		f.params, f.calling = outer, calling
	default:
		f.refuse(stage.Unfamiliar(n.text + "()"))
	}
}

func (f *flow) print(n *node) {
	f.runAll(n.kids)
	for _, name := range []string{"OFS", "ORS", "OFMT"} {
		f.read(name)
	}
	if n.text == `"/dev/stderr"` {
		return
	}
	lines, open := 1, false
	if n.op == "printf" {
		format := strings.ReplaceAll(append(n.kids, n)[0].text, `\\`, "")
		lines, open = strings.Count(format, `\n`), !strings.HasSuffix(format, `\n"`)
		if !strings.HasPrefix(format, `"`) || hasNewline(strings.ReplaceAll(format, `\n`, "")) {
			f.now.lines = stage.Uncounted
		}
	}
	if f.now.open = open; f.now.lines != stage.Uncounted {
		f.now.lines += lines
	}
}
