// Package program finds a command as a shell would, says plainly why one cannot
// be run, and starts it.
package program

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A Program is a file that a shell would run for some name.
type Program struct {
	name, path string
}

// Is reports whether p was found under the given name.
func (p Program) Is(name string) bool { return p.path != "" && p.name == name }

// Find looks name up as a shell does. Its error is a *protocol.Fault.
func Find(name string) (Program, error) {
	path, err := lookUp(name)
	p := Program{name, path}
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return p, p.fault(protocol.StatusNotFound, "command not found"+notFoundHint(name))
	case err != nil:
		return p, p.fault(protocol.StatusCannotRun, "cannot be run: "+err.Error())
	}
	return p, p.checkInterpreter()
}

// lookUp returns the first file in PATH that can be run, or else why the first
// that has the name cannot.
func lookUp(name string) (path string, refusal error) {
	if strings.Contains(name, "/") {
		_, err := exec.LookPath(name)
		return name, errors.Unwrap(err)
	}
	dirs, set := os.LookupEnv("PATH")
	if !set {
		dirs = "/bin:/usr/bin" // as execvp does
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		path := cmp.Or(dir, ".") + "/" + name
		_, err := exec.LookPath(path)
		if err == nil {
			return path, nil
		}
		if errors.Is(err, fs.ErrPermission) && refusal == nil && isFile(path) {
			refusal = fmt.Errorf("%s: %w", template.Quote([]string{path}), fs.ErrPermission)
		}
	}
	return "", cmp.Or(refusal, exec.ErrNotFound)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func notFoundHint(name string) string {
	if isFile(name) {
		return fmt.Sprintf(" (for the file here, say %s)", template.Quote([]string{"./" + name}))
	}
	if strings.ContainsAny(name, " |;<>=") {
		return fmt.Sprintf(" (%v runs a shell script)", option.Name("Shell"))
	}
	return ""
}

// checkInterpreter explains the #! lines for which exec would only say that
// there is no such file.
func (p Program) checkInterpreter() error {
	line, _, _ := bytes.Cut(p.head(), []byte("\n"))
	words, isScript := bytes.CutPrefix(line, []byte("#!"))
	fields := strings.Fields(string(words))
	switch {
	case bytes.HasPrefix(line, []byte("\ufeff#!")):
		return p.fault(protocol.StatusCannotRun, "a byte-order mark hides its #! line; save it as UTF-8 without one")
	case !isScript || len(fields) == 0:
		return nil
	case bytes.HasSuffix(line, []byte("\r")) && (len(fields) == 1 || strings.HasSuffix(fields[0], "/env") && len(fields) == 2):
		return p.fault(protocol.StatusCannotRun, "its #! line ends in CRLF; save it with Unix line endings (dos2unix)")
	}
	if _, err := os.Stat(fields[0]); errors.Is(err, fs.ErrNotExist) {
		return p.fault(protocol.StatusCannotRun, "its interpreter "+template.Quote(fields[:1])+" was not found")
	}
	return nil
}

// head returns as much of the file as the kernel looks at, if it is readable.
func (p Program) head() []byte {
	fd, err := syscall.Open(p.path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer fdio.FD(fd).Close()
	head := make([]byte, 256)
	n, _ := fdio.FD(fd).Read(head)
	return head[:n]
}

func (p Program) fault(status int, why string) error {
	return &protocol.Fault{Status: status, Message: template.Quote([]string{p.name}) + ": " + why}
}

// Start runs the program in the caller's process group. It is a bare fork and
// exec, which is markedly faster than os/exec.
func (p Program) Start(argv, env []string, stdin, stdout, stderr fdio.FD) (pid int, err error) {
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr)}, Sys: process.DiesWithParent()}
	pid, err = syscall.ForkExec(p.path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) && !bytes.Contains(p.head(), []byte{0}) { // a script without #!
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", p.path}, argv[1:]...), attr)
	}
	return pid, process.SpawnError(err)
}

// Explain turns an error of Start, if there is one, into a *protocol.Fault.
func (p Program) Explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EAGAIN):
		err = fmt.Errorf("%w at a limit on processes, such as ulimit -u or pids.max", err)
		fallthrough
	case protocol.IsShortage(err):
		return p.fault(protocol.StatusError, fmt.Sprintf("cannot be started: %v (fewer %s need less)", err, option.Workers))
	}
	return p.fault(protocol.StatusCannotRun, "cannot be run: "+err.Error())
}
