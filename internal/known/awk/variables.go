package awk

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// scalar returns the global variable that name stands for, or "" if it is local.
func (f *flow) scalar(name string) string {
	if _, local := f.params[name]; local {
		return ""
	}
	return name
}

// array is scalar for an array, which a function shares with its caller.
func (f *flow) array(name string) string {
	if global, local := f.params[name]; local {
		return global
	}
	return name
}

// note adds a global variable to list, if it may still be as an earlier cycle left it.
func (f *flow) note(list *scan.Names, name string) {
	switch {
	case f.now.dead || name == "":
	case scan.Has(reserved, name):
		f.refuse(stage.With(name))
	case f.steady && !f.now.set.Has(name):
		*list = append(*list, name)
	}
}

func (f *flow) read(name string) { f.note(&f.exposed, name) }

// count notes that the program asks which elements an array has.
func (f *flow) count(array string) {
	f.read(f.array(array))
	f.note(&f.counted, f.array(array))
}

// write notes a change to a global variable, or with wholly to all that it holds.
func (f *flow) write(name string, wholly bool) {
	f.note(&f.written, name)
	if f.forget(name); wholly && f.steady && name != "" {
		f.now.set = f.now.set.And(name)
	}
}

// forget drops the facts that may depend on name.
func (f *flow) forget(name string) {
	f.now.set = f.now.set.Without(func(s string) bool { return isFact(s) && strings.Contains(s, name) })
}

// assign follows an assignment to target, whose old value it may also read.
func (f *flow) assign(target *node, reads bool) {
	if f.runAll(target.kids); reads {
		f.run(target)
	}
	switch {
	case target.op == "[":
		f.write(f.array(target.text), false)
	case target.op == "var" && target.text != "NF":
		f.write(f.scalar(target.text), true)
	default: // the record is built anew
		f.read("OFS")
		f.forget("")
	}
}
