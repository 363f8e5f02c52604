package workerproc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
)

// A Program is a file that a shell would run for some name.
type Program struct {
	name, path string
}

// Find looks name up as a shell does. Its error is a *Fault.
func Find(name string) (Program, error) {
	path, err := exec.LookPath(name)
	if _, set := os.LookupEnv("PATH"); !set && errors.Is(err, exec.ErrNotFound) { // as execvp does
		if path, err = exec.LookPath("/bin/" + name); err != nil {
			path, err = exec.LookPath("/usr/bin/" + name)
		}
	}
	p := Program{name, path}
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return p, p.fault(StatusNotFound, "command not found"+notFoundHint(name))
	case err != nil && !errors.Is(err, exec.ErrDot): // "." in PATH is the user's choice
		return p, p.fault(StatusCannotRun, "cannot be run: "+errors.Unwrap(err).Error())
	}
	return p, p.checkInterpreter()
}

func notFoundHint(name string) string {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return fmt.Sprintf(" (for the file here, say %s)", template.Quote([]string{"./" + name}))
	}
	if strings.ContainsAny(name, " |;<>=") {
		return " (-c runs a shell script)"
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
		return p.fault(StatusCannotRun, "a byte-order mark hides its #! line; save it as UTF-8 without one")
	case !isScript || len(fields) == 0:
		return nil
	case bytes.HasSuffix(line, []byte("\r")) && (len(fields) == 1 || strings.HasSuffix(fields[0], "/env") && len(fields) == 2):
		return p.fault(StatusCannotRun, "its #! line ends in CRLF; save it with Unix line endings (dos2unix)")
	}
	if _, err := os.Stat(fields[0]); errors.Is(err, fs.ErrNotExist) {
		return p.fault(StatusCannotRun, "its interpreter "+template.Quote(fields[:1])+" was not found")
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

func (p Program) fault(status int, why string) *Fault {
	return &Fault{status, template.Quote([]string{p.name}) + ": " + why}
}

// ending is locked for good by endTree. After that no command starts, and no
// result ends: a command that exits 0 on TERM has not finished its batch.
var ending sync.RWMutex

// start runs the program in the worker's process group. It is a bare fork and
// exec, which is markedly faster than os/exec.
func (p Program) start(argv, env []string, stdin, stdout, stderr fdio.FD) (pid int, err error) {
	ending.RLock()
	defer ending.RUnlock()
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr)}, Sys: commandAttr()}
	pid, err = syscall.ForkExec(p.path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) && !bytes.Contains(p.head(), []byte{0}) { // a script without #!
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", p.path}, argv[1:]...), attr)
	}
	switch err = spawnError(err); {
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return 0, p.fault(StatusError, "cannot be started: "+err.Error()+" (fewer --workers need less)")
	case err != nil:
		return 0, p.fault(StatusCannotRun, "cannot be run: "+err.Error())
	}
	return pid, nil
}

// asFault gives any error a status.
func asFault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return &Fault{StatusError, err.Error()}
}

// failed returns the Status of a batch that err kept from running.
func failed(err error) Status {
	fault := asFault(err)
	unfit := errors.Is(err, template.ErrTooLong) || errors.Is(err, template.ErrNUL)
	return Status{Outcome{Exit: int32(fault.Status), Blameless: fault.Status == StatusError && !unfit}, fault.Message}
}
