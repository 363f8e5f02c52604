package cmd

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gomap/gomap/cmd/internal/manual"
)

// flags holds the flags as they were typed: each long name's values, in order.
// A switch that is on has one empty value.
type flags map[string][]string

// define makes set record every flag of the manual in f.
func (f flags) define(set *pflag.FlagSet) {
	set.SetInterspersed(false) // flags end at the command
	for def := range manual.Flags() {
		f.add(set, def)
	}
	for _, def := range manual.Habits {
		f.add(set, def).Hidden = true
	}
}

func (f flags) add(set *pflag.FlagSet, def manual.Flag) *pflag.Flag {
	flag := set.VarPF(recorder{f, def}, def.Name, def.Short, def.Brief)
	if def.Arg == "" {
		flag.NoOptDefVal = "true"
	}
	return flag
}

func (f flags) has(name string) bool { return len(f[name]) > 0 }

// last returns the value of a flag that f has.
func (f flags) last(name string) string { return f[name][len(f[name])-1] }

// A recorder is the pflag.Value of one flag.
type recorder struct {
	flags flags
	manual.Flag
}

func (r recorder) Set(value string) error {
	switch {
	case r.Arg == "" && value != "true":
		return fmt.Errorf("--%s takes no value", r.Name)
	case r.Arg == "":
		r.flags[r.Name] = []string{""}
	case r.Means != "":
		r.flags[r.Means] = append(r.flags[r.Means], value)
		fallthrough
	default:
		r.flags[r.Name] = append(r.flags[r.Name], value)
	}
	return nil
}

// String is how cobra learns whether a switch such as --help is on.
func (r recorder) String() string {
	if r.flags.has(r.Name) {
		return "true"
	}
	return "false"
}

// Type tells cobra's completion whether to offer the flag again.
func (r recorder) Type() string {
	switch {
	case r.Arg == "":
		return "bool"
	case r.Repeats:
		return "stringArray"
	}
	return "string"
}

// exclusive lists the sets of flags of which at most one may be given.
var exclusive = [][]string{
	{"persistent", "each", "many"},
	{"sentinel", "each", "many"},
	{"persistent", "arg-file"},
	{"sentinel", "arg-file"},
	{"null", "delimiter"},
	{"batch", "block"},
	{"keep-order", "unordered"},
	{"slurm", "ssh"},
	{"slurm", "launcher"},
	{"check", "dry-run"},
	{"check", "key"},
}

// conflict returns an error if two flags in f exclude each other.
func (f flags) conflict() error {
	for _, names := range exclusive {
		first := ""
		for _, name := range names {
			switch {
			case !f.has(name):
			case first == "":
				first = name
			default:
				return fmt.Errorf("--%s cannot be used with --%s", first, name)
			}
		}
	}
	return nil
}

// each gives every value of a flag to use, and returns the first complaint with
// the flag and the value before it.
func (f flags) each(name string, use func(value string) error) error {
	for _, value := range f[name] {
		if err := use(value); err != nil {
			return fmt.Errorf("--%s %q: %w", name, value, err)
		}
	}
	return nil
}

// into returns a use for [flags.each] that keeps the last value in *dst.
func into[T any](dst *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*dst, err = parse(value)
		return err
	}
}

// onto returns a use for [flags.each] that appends every value to *dst.
func onto[T any](dst *[]T, parse func(string) ([]T, error)) func(string) error {
	return func(value string) error {
		values, err := parse(value)
		*dst = append(*dst, values...)
		return err
	}
}
