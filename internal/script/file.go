package script

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"
)

// longestFile leaves a script room for its watches in the 128 KiB that Linux allows a variable.
const longestFile = 96 << 10

// ownPath matches the ways in which a bash script asks for its file, which is also its $0.
var ownPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\$\{?)BASH_SOURCE(?:\[0\])?([^\w[]|$)`)
})

func withoutOwnPath(text string) string {
	if !strings.Contains(text, "BASH_SOURCE") {
		return text
	}
	return ownPath().ReplaceAllString(text, "${1}0${2}")
}

// FitsVariable reports whether the text of a script file does the same from [InVariable].
func FitsVariable(text string) bool {
	return len(text) <= longestFile && !strings.Contains(text, "\x00") && !strings.Contains(withoutOwnPath(text), "BASH_SOURCE")
}

// InVariable returns a script for a shell's -c that runs text, which is made from a file, and
// the NAME=value that it needs. The text stays off the command line, which any user can read.
func InVariable(text string) (script, variable string) {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	name := fmt.Sprintf("GOMAP_SCRIPT_%X", hash.Sum64())
	return `eval "${` + name + `?}"`, name + "=" + withoutOwnPath(text)
}
