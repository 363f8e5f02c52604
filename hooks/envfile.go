package hooks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const (
	// envFD is the descriptor behind $GOMAP_ENV. Scripts use 3 to 9 themselves.
	envFD = 19
	// maxEnvFile is about as much environment as a system lets a command have.
	maxEnvFile = 1 << 20
)

// unlinkedFile creates a temporary file and takes its name away.
func unlinkedFile() (*os.File, error) {
	f, err := os.CreateTemp("", "gomap-env-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// importEnv adds the NAME=value lines of f to e: all of them, or none.
func importEnv(f *os.File, e *Event) error {
	text, err := io.ReadAll(io.NewSectionReader(f, 0, maxEnvFile+1))
	if err != nil {
		return err
	}
	if len(text) > maxEnvFile {
		return errors.New("$GOMAP_ENV holds more than 1 MiB")
	}
	added := Event{Env: e.Env}
	for i, line := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		line = strings.TrimSuffix(line, "\r")
		name, value, ok := strings.Cut(line, "=")
		if !ok || !validName(name) || strings.ContainsRune(value, 0) {
			return fmt.Errorf("line %d of $GOMAP_ENV is not NAME=value: %.60q", i+1, line)
		}
		added.Setenv(name, value)
	}
	e.Env = added.Env
	return nil
}

// validName reports whether a shell could name the variable.
func validName(name string) bool {
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
