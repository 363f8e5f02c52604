package template

import (
	"strings"
	"testing"
)

func TestMistakesAreRefused(t *testing.T) {
	table := Options{Columns: []string{"id", "Name", " size"}, Split: strings.Fields}
	for _, tc := range []struct {
		options       Options
		command, want string // want is empty if the command is good
	}{
		{table, "echo {id} {Name/.}", ""},
		{table, "awk {print} {id}", ""},
		{table, "echo ${name} {a,b}", ""},
		{table, "echo {id} {name}", "{name} names no column"},
		{table, "echo {id} {size/}", "{size} names no column"},
		{table, "echo {title}", "{title} names no column"},
		{Options{Columns: table.Columns}, "echo {id}", "--colsep"},
		{Options{Columns: []string{"id"}}, "echo {id}", ""},
		{Options{}, "mv {} {= s/a/b/ =}", "does not run"},
		{Options{}, "mv {} {s/(?<=a)b/c/}", "error parsing regexp"},
		{Options{}, "sed /x/{s/(/y/}", ""},
	} {
		_, err := Parse(strings.Fields(tc.command), tc.options)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got error %v, want %q", tc.command, err, tc.want)
		}
	}
}
