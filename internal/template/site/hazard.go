package site

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Hazard is a place where a value becomes part of code. Only plain values may
// go there. The zero value is no hazard.
type Hazard struct {
	Where, WayOut string
	special       string // plain characters that are syntax there
	delimiter     string // a plain word that is
}

// Threatens reports whether value could be syntax at h.
func (h Hazard) Threatens(value string) bool {
	return !IsPlain(value) || strings.ContainsAny(value, h.special) || value == h.delimiter
}

// Refusal returns the error for such a value of the given placeholder.
func (h Hazard) Refusal(placeholder string) error {
	allowed := slices.DeleteFunc([]rune(plainPunctuation), func(r rune) bool { return strings.ContainsRune(h.special, r) })
	return fmt.Errorf("%s is not safe %s unless it is made of letters, digits and %s (%s)", placeholder, h.Where, string(allowed), h.WayOut)
}

// CodeHazard returns the hazard of argv[n], if a program runs it as code.
func CodeHazard(argv []string, n int) Hazard {
	role, program := RoleOf(argv, n)
	if role != Code && role != FilterCode {
		return Hazard{}
	}
	h := Hazard{Where: "in code for " + program, WayOut: "pass it as an argument or in the environment: env X={} ..."}
	switch program {
	case "ssh":
		h.WayOut = `quote it for the remote shell: bash -c 'ssh HOST ... "${1@Q}"' _ {}`
	case "perl":
		h.special = "@" // it would name an array
		fallthrough
	case "sed", "gsed":
		h.WayOut = fmt.Sprintf(`if records are trusted, pass them on yourself: sh -c '%s ... "$1"' _ {}`, program)
		for _, match := range regexp.MustCompile(`(?:^|[^\pL/])[sy]([/,:@%])|^(/)`).FindAllStringSubmatch(argv[n], -1) {
			h.special += match[1] + match[2] // it would end the pattern
		}
	}
	return h
}

const plainPunctuation = "_./-+,:@%"

// IsPlain reports whether s stands for itself in an argument, quoted or not.
func IsPlain(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(plainPunctuation, r)
	})
}
