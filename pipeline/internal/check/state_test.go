package check

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A visit is a row of a made-up table. Its value may be missing.
type visit struct{ id, user, colour, value string }

// visits returns a table whose columns have few or many values, as the seed says.
func visits(seed uint64, n int) (lines []string) {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...int) int { return from[r.IntN(len(from))] }
	colours := strings.Fields("red green blue cyan magenta grey teal lime navy plum rust ultramarine")[:pick(2, 3, 3, 4, 12)]
	users, missing, skew := pick(20, 300), pick(1, 3, 10, 30), pick(2, 3, 10)
	for i := range n {
		value := fmt.Sprintf("%03d", r.IntN(1000))
		if r.IntN(100) < missing {
			value = ""
		}
		colour := 0
		for colour < len(colours)-1 && r.IntN(skew) == 0 {
			colour++
		}
		lines = append(lines, fmt.Sprintf("%d,u%d,%s,%s\n", i, r.IntN(users), colours[colour], value))
	}
	return lines
}

// remembering returns a filter that prints the id of each visit, and what f says of it.
func remembering(f func(v visit, memory map[string]string) string) filter {
	return func(lines []string) []string {
		memory := map[string]string{}
		return each(func(_ int, line string) string {
			c := strings.Split(strings.TrimSpace(line), ",")
			return c[0] + " " + f(visit{c[0], c[1], c[2], c[3]}, memory) + "\n"
		})(slices.Clone(lines))
	}
}

// Such state soon stops changing, and may seem to come from the first record alone.
func TestEverydayState(t *testing.T) {
	type memory = map[string]string
	keep := func(m memory, key, value string) string { m[key] = value; return value }
	label := func(m memory, key string) string { return keep(m, key, cmp.Or(m[key], fmt.Sprint(len(m)))) }
	for name, f := range map[string]func(visit, memory) string{
		"colours are numbered":  func(v visit, m memory) string { return label(m, v.colour) },
		"users are numbered":    func(v visit, m memory) string { return label(m, v.user) },
		"gaps are filled":       func(v visit, m memory) string { return keep(m, "", cmp.Or(v.value, m[""])) },
		"gaps, by colour":       func(v visit, m memory) string { return keep(m, v.colour, cmp.Or(v.value, m[v.colour])) },
		"gaps, by user":         func(v visit, m memory) string { return keep(m, v.user, cmp.Or(v.value, m[v.user])) },
		"the first of a colour": func(v visit, m memory) string { return keep(m, v.colour, cmp.Or(m[v.colour], v.id)) },
		"the first of a user":   func(v visit, m memory) string { return keep(m, v.user, cmp.Or(m[v.user], v.id)) },
		"the most so far":       func(v visit, m memory) string { return keep(m, "", max(m[""], v.value)) },
		"the most of a colour":  func(v visit, m memory) string { return keep(m, v.colour, max(m[v.colour], v.value)) },
		"the most of a user":    func(v visit, m memory) string { return keep(m, v.user, max(m[v.user], v.value)) },
		"the widest so far":     func(v visit, m memory) string { return keep(m, "", max(m[""], strings.Repeat("-", len(v.colour)))) },
		"the first colour":      func(v visit, m memory) string { return keep(m, "", cmp.Or(m[""], v.colour)) },
		"since the first gap":   func(v visit, m memory) string { return keep(m, "", max(m[""], fmt.Sprint(v.value == ""))) },
		"a known colour":        func(v visit, m memory) string { defer keep(m, v.colour, "known"); return m[v.colour] },
	} {
		for _, seed := range []uint64{0, 1, 2, 3, 4, 20, 43, 71, 102, 109} {
			m := model{filter: remembering(f), streams: seed%2 == 0}
			if o, _ := m.check(t, "", visits(seed, 8000)); !o.answer.Whole || o.err != nil {
				t.Errorf("%s, seed %d: got %+v", name, seed, o)
			}
		}
	}
}
