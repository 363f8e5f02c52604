package site

import (
	"path"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// A Role is what an argument is to the program that gets it.
type Role int

// The roles of an argument.
const (
	Data       Role = iota
	Pattern         // of a known filter, such as grep
	FilterCode      // the program text of a known filter, such as awk
	Code            // for any other interpreter, or for a shell that gomap cannot see
	Comment         // it is no argument at all
)

// RoleOf returns the role of argv[n], and the program that gives it that role.
// It looks for one at every position, so as to see through any wrapper, find -exec
// and docker run included.
func RoleOf(argv []string, n int) (role Role, program string) {
	for i := range n {
		call := argv[i:]
		program = path.Base(call[0])
		if strings.HasSuffix(program, "awk") {
			call = slices.Concat([]string{"awk"}, call[1:])
		}
		listed := known.Other
		if len(script.Unwrap(call)) == len(call) {
			listed = known.RoleOf(call, n-i)
		}
		switch isText, isCode := listed == known.Text, script.IsCode(call, n-i); {
		case listed == known.Separator:
			return Pattern, program
		case isText && (isCode || call[0] == "awk" || scan.Has("sed gsed jq gojq jaq yq mlr", program)):
			return FilterCode, program
		case isText && !script.Interprets(program):
			return Pattern, program
		case isCode:
			return Code, strings.ReplaceAll(program, script.Unknown, "another shell")
		case script.Greps(call[:1]) || scan.Has("echo printf", program):
			return Data, "" // the words that follow are no command
		}
	}
	return Data, ""
}
