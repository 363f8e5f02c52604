package test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestDocsExamples runs the console blocks of each page, in order, in a folder of
// the page's own. A block is "$ command" lines, each followed by its exact stdout
// and stderr. A backslash or a here-document continues a command.
func TestDocsExamples(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			box := newSandbox(t)
			if page == "README.md" {
				if err := os.CopyFS(box.path("testdata"), os.DirFS("testdata")); err != nil {
					t.Fatal(err)
				}
			}
			for _, b := range fenced(page, "console") {
				t.Run("line "+strconv.Itoa(b.line), func(t *testing.T) { b.replay(t, box) })
			}
		})
	}
}

// TestDocsPrograms runs the programs of the library's page, in a module that is set
// up as the page says. Each ends with its output, as a Go example does.
func TestDocsPrograms(t *testing.T) {
	t.Parallel()
	const module, page = "github.com/gomap/gomap", "docs/library.md"
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	// The checkout's requirements stand in for -mod=mod, which may need the network.
	files := map[string]string{"go.mod": contents("go.mod"), "go.sum": contents("go.sum")}
	programs := fenced(page, "go")
	for _, b := range programs {
		files[filepath.Join(strconv.Itoa(b.line), "main.go")] = b.text
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	run := func(name string, args ...string) string {
		cmd := exec.Command(name, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	run("go", "mod", "edit", "-module=example.com/app", "-require="+module+"@v0.0.0", "-replace="+module+"="+checkout)
	run("go", "build", "-buildvcs=false", "-o", "bin/", "./...")

	for _, b := range programs {
		_, comment, _ := strings.Cut(b.text, "// Output:\n")
		if got, want := run(filepath.Join(dir, "bin", strconv.Itoa(b.line))), strings.ReplaceAll(comment, "// ", ""); got != want {
			t.Errorf("%s:%d: got:\n%swant:\n%s", page, b.line, got, want)
		}
	}
}

var (
	code    = regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^):\s]+)\)`) // a colon would make it absolute
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	notSlug = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// TestDocsLinks checks that each relative link leads to a file, and to its heading.
func TestDocsLinks(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(contents(page), ""), -1) {
			target := page
			file, anchor, _ := strings.Cut(match[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s links to %s, which has no heading #%s", page, target, anchor)
			}
		}
	}
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(contents(page), -1) {
		names = append(names, strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func pages(t *testing.T) []string {
	docs, err := filepath.Glob("docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found no pages (%v)", err)
	}
	return append(docs, "README.md")
}

// A codeBlock is the text between two fences, the first of which is at line.
type codeBlock struct {
	page, text string
	line       int
}

// fenced returns the blocks of a page that are in a language.
func fenced(page, language string) (blocks []codeBlock) {
	text := contents(page)
	for _, at := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatchIndex(text, -1) {
		blocks = append(blocks, codeBlock{page, text[at[2]:at[3]], strings.Count(text[:at[2]], "\n")})
	}
	return blocks
}

// outsider matches the programs that examples may use, but a machine may lack.
var outsider = regexp.MustCompile(`\b(jq|python3|perl|mlr|gawk|gzip|pigz|zstd|pv|paexec)\b`)

// replay runs the commands of a console block, each in a shell of its own.
func (b codeBlock) replay(t *testing.T, box sandbox) {
	if !strings.HasPrefix(b.text, "$ ") {
		t.Fatalf("%s:%d: a console block must begin with a command", b.page, b.line)
	}
	for _, e := range parseConsole(b.text) {
		for _, program := range outsider.FindAllString(e.command, -1) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skipf("%s is not installed", program)
			}
		}
		watchdog := time.AfterFunc(patience, box.kill)
		got, err := box.command("set +o pipefail; " + e.command).CombinedOutput() // as in a reader's shell
		if _, err := exitStatus(err); !watchdog.Stop() || err != nil {
			t.Fatalf("%s:%d: did not finish (%v):\n$ %s", b.page, b.line, err, e.command)
		}
		if string(got) != e.output {
			t.Errorf("%s:%d:\n$ %sgot:\n%swant:\n%s", b.page, b.line, e.command, got, e.output)
		}
	}
}

// An example is a command and what it prints.
type example struct{ command, output string }

var hereDocument = regexp.MustCompile(`(?:^|[^<])<<-? ?['"\\]?(\w+)`)

// parseConsole splits a block that begins with a command.
func parseConsole(text string) (examples []example) {
	var (
		continued  bool   // the last line ended with a backslash
		terminator string // of the here-document that is open
	)
	for line := range strings.Lines(text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok && !continued && terminator == "" {
			examples, line, continued = append(examples, example{}), command, true
		}
		switch e := &examples[len(examples)-1]; {
		case continued:
			e.command += line
			continued = strings.HasSuffix(line, "\\\n")
			if match := hereDocument.FindStringSubmatch(line); match != nil {
				terminator = match[1]
			}
		case terminator != "":
			e.command += line
			if strings.TrimSpace(line) == terminator {
				terminator = ""
			}
		default:
			e.output += line
		}
	}
	return examples
}
