package manual

import (
	"strings"

	"github.com/gomap/gomap/internal/option"
)

// Spell returns what a user types for a setting: the flag that has its name,
// dashes and case aside, or that says it Sets it.
func Spell(name option.Name) string {
	if name == option.Sources {
		return ":::"
	}
	for f := range Flags() {
		if f.Sets != name && !strings.EqualFold(strings.ReplaceAll(f.Name, "-", ""), string(name)) {
			continue
		}
		if f.KnownByShort {
			return "-" + f.Short
		}
		return "--" + f.Name
	}
	return string(name)
}
