package cached

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gomap/gomap/pipeline/internal/argfile"
)

// longestScript is the size in bytes of the largest file that is read as code.
const longestScript = 1 << 20

// sourceSuffixes are what an import may leave out of a file's name.
var sourceSuffixes = []string{".py", "/__init__.py", ".js", ".mjs", ".ts", "/index.js", ".pm", ".rb"}

// syntax holds what the usual script languages have in common.
var syntax = sync.OnceValue(func() (s struct{ variable, credential, imports, name *regexp.Regexp }) {
	s.variable = regexp.MustCompile(`(?:\$\{?|["']|(?i:env)[.{])([A-Za-z_]\w*)`)
	s.credential = regexp.MustCompile(`(API_?KEY|ACCESS_KEY\w*|TOKEN|SECRET|PASSWORD)$`)
	s.imports = regexp.MustCompile(`(?m)(?:\b(?:from|import|source|use|require|require_relative)\b|(?:^|[\s;])(?:\.|-m)\s).*`)
	s.name = regexp.MustCompile(`[\w./:-]+`)
	return s
})

// A codeReader finds what code depends on besides its arguments, as far as its text tells.
type codeReader struct {
	variables, imports map[string]bool
}

// appendNamedBy adds the variables that some code and the given scripts name, and the
// files that they import from beside them or from the working directory.
func appendNamedBy(text []byte, code string, scripts []string) []byte {
	r := codeReader{variables: map[string]bool{}, imports: map[string]bool{}}
	r.read(code, []string{"."})
	for _, path := range scripts {
		r.readFile(path, []string{"."})
	}
	for _, name := range slices.Sorted(maps.Keys(r.variables)) {
		// What changes from run to run without bearing on a result must not cost all of them.
		if value, ok := os.LookupEnv(name); ok && name != "_" && name != "TMPDIR" && !syntax().credential.MatchString(name) {
			text = strconv.AppendQuote(text, name+"="+value)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.imports)) {
		text = appendContent(text, path)
	}
	return text
}

func (r codeReader) readFile(path string, folders []string) {
	if info, err := os.Stat(path); err != nil || info.Size() > longestScript {
		return
	}
	code, _ := os.ReadFile(path) // appendContent sees to a file that cannot be read
	if !slices.Contains(folders, filepath.Dir(path)) {
		folders = append(slices.Clip(folders), filepath.Dir(path))
	}
	if bytes.IndexByte(code, 0) < 0 {
		r.read(string(code), folders)
	}
}

func (r codeReader) read(code string, folders []string) {
	for _, match := range syntax().variable.FindAllStringSubmatch(code, -1) {
		r.variables[match[1]] = true
	}
	for _, statement := range syntax().imports.FindAllString(code, -1) {
		names := syntax().name.FindAllString(statement, -1)
		for _, name := range names[1:] {
			if argfile.IsScript(name) {
				r.follow(name, folders, []string{""})
			}
			if names[0] == "from" && name != names[1] && !strings.Contains(names[1], "/") { // from package import module
				name = names[1] + "." + name
			}
			// A module's packages are imported with it.
			module := strings.NewReplacer("../", "../", "./", "", ".", "/", "::", "/").Replace(name)
			for ; strings.Trim(module, "./") != ""; module = filepath.Dir(module) {
				r.follow(module, folders, sourceSuffixes)
			}
		}
	}
}

func (r codeReader) follow(name string, folders, suffixes []string) {
	for _, folder := range folders {
		for _, suffix := range suffixes {
			if path := filepath.Join(folder, name+suffix); !r.imports[path] && isFile(path) {
				r.imports[path] = true
				r.readFile(path, folders)
			}
		}
	}
}
