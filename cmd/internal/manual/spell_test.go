package manual

import (
	"os"
	"regexp"
	"testing"

	"github.com/gomap/gomap/internal/option"
)

func TestSpell(t *testing.T) {
	for name, want := range map[option.Name]string{
		option.OKExit: "--ok-exit", option.Inputs: "--input", option.Each: "-x", option.Sources: ":::",
	} {
		if got := Spell(name); got != want {
			t.Errorf("%s is spelled %s, want %s", name, got, want)
		}
	}
}

func TestEverySettingHasAFlag(t *testing.T) {
	source, err := os.ReadFile("../../../internal/option/names.go")
	names := regexp.MustCompile(`Name = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if len(names) == 0 {
		t.Fatalf("found no names (%v)", err)
	}
	for _, match := range names {
		if name := match[1]; Spell(option.Name(name)) == name {
			t.Errorf("no flag has the name %s, or Sets it", name)
		}
	}
}
