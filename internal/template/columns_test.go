package template

import (
	"strings"
	"testing"
)

func TestMistakenColumnsAreRefused(t *testing.T) {
	options := Options{Columns: []string{"id", "Name", " size"}, Split: strings.Fields}
	for command, refused := range map[string]bool{
		"echo {id} {Name/.}": false,
		"awk {print} {id}":   false,
		"echo ${name}":       false,
		"echo {a,b}":         false,
		"echo {id} {name}":   true,
		"echo {id} {size/}":  true,
		"echo {title}":       true,
	} {
		if _, err := Parse(strings.Fields(command), options); (err != nil) != refused {
			t.Errorf("%s: got error %v, want refusal %t", command, err, refused)
		}
	}
}
