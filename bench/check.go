package main

import "slices"

// checks shows what it costs to try a script that gomap cannot read.
func checks() []workload {
	named := func(name string) workload {
		all := slices.Concat(filters(), latencies())
		return all[slices.IndexFunc(all, func(w workload) bool { return w.name == name })]
	}
	cost := func(w workload, flags string, most float64) workload {
		checked, unchecked := gomap(flags), gomap(words(flags, "--no-check"))
		return w.variant("check", "a script, with and without the check").between(
			[]contender{checked, unchecked}, within(checked.name, most, unchecked.name))
	}
	script, brief := s5, named("S10")
	script.command, script.needs = "./text.pl", []string{"perl", "jq"}
	brief.command, brief.needs = "./copy.pl", []string{"perl"}
	return []workload{cost(script, "", 1.05), cost(named("S6"), "", 1.05), cost(named("S7"), "-j 8", 1.05), cost(brief, "", 1.02)}
}
