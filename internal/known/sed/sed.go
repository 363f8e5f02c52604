// Package sed reads a sed script, and says whether it is per record.
package sed

import (
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
)

// Judge returns the traits of a script. quiet says that sed has -n.
func Judge(code string, quiet bool) stage.Traits {
	p := parser{rest: code}
	commands := p.block()
	if p.rest != "" {
		p.refuse(stage.Unfamiliar("}"))
	}
	if p.refusal.Kind == stage.Whole {
		return p.refusal
	}
	t, lines := p.traits, 1
	if feature := spansLines(commands, &lines); feature != "" {
		return stage.With(feature)
	}
	if lines > 1 && (t.Positional() || !t.Cycle(strconv.Itoa(lines))) {
		return stage.With("n or N")
	}
	quiet = quiet || strings.HasPrefix(code, "#n\n")
	for line := 1; line <= t.Lead; line++ {
		printed, deleted := prints(commands, line)
		if printed == stage.Uncounted {
			t.Header = printed
			break
		}
		if t.Header += printed; !deleted && !quiet {
			t.Header++
		}
	}
	return t
}

// spansLines returns a feature by which the commands reach beyond a fixed number of
// lines, if any, and adds to lines those that they always take.
func spansLines(commands []command, lines *int) (feature string) {
	straight, held := true, false // every cycle gets here; it has filled the hold space
	var walk func(commands []command, nested bool) string
	walk = func(commands []command, nested bool) string {
		for _, c := range commands {
			certain := straight && !nested && c.address == nil
			switch {
			case c.name == 'h':
				held = held || certain
			case strings.IndexByte("gGxH", c.name) >= 0 && !held:
				return "the hold space"
			case c.name == 'n' || c.name == 'N':
				if *lines++; !certain {
					return string(c.name)
				}
			case strings.IndexByte(":btTdc", c.name) >= 0:
				straight = false
			}
			if feature := walk(c.block, true); feature != "" {
				return feature
			}
		}
		return ""
	}
	return walk(commands, false)
}

// prints returns how many lines the commands print for the given line, or
// stage.Uncounted, and whether they delete it.
func prints(commands []command, line int) (printed int, deleted bool) {
	for _, c := range commands {
		applies, known := c.address.selects(line)
		switch {
		case known && !applies, c.keepsLines:
		case !known:
			return stage.Uncounted, false
		case c.name == 'd':
			return printed, true
		case c.name == 'p', scan.Has("a i", string(c.name)) && !mayBreakLine(c.text):
			printed++
		case c.name == '{':
			inner, deleted := prints(c.block, line)
			if inner == stage.Uncounted {
				return inner, false
			}
			if printed += inner; deleted {
				return printed, true
			}
		default:
			return stage.Uncounted, false
		}
	}
	return printed, false
}

// mayBreakLine reports whether text may stand for something with a newline in it.
func mayBreakLine(text string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' || text[i] == 0 || text[i] == '\\' && i+1 < len(text) && strings.Contains("ncdox", text[i+1:i+2]) {
			return true
		}
	}
	return false
}
