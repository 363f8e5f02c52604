package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
)

const (
	version  = 1
	fileSize = 512

	headerLayout = "gomap checkpoint %d\n"
	stateLayout  = `job %q
input-bytes %d
input-crc %08x
records %d
failures %d
output-bytes %d
rejects-bytes %d
started %t
first-line %q
done %t
`
	trailerLayout = "crc32 %08x\n"
	trailerSize   = len("crc32 01234567\n")
)

func encode(s State) ([]byte, error) {
	text := fmt.Appendf(nil, headerLayout+stateLayout, version,
		s.Job, s.InputBytes, s.InputCRC, s.Records, s.Failures, s.OutputBytes, s.RejectsBytes, s.Started, s.FirstLine, s.Done)
	padding := fileSize - len(text) - len("\n") - trailerSize
	if padding < 0 {
		return nil, errors.New("the checkpoint's digests are too long")
	}
	text = fmt.Appendf(text, "%*s\n", padding, "")
	return append(text, trailer(text)...), nil
}

func trailer(text []byte) string { return fmt.Sprintf(trailerLayout, crc32.ChecksumIEEE(text)) }

func decode(data []byte) (State, error) {
	end := len(data) - trailerSize
	if end < 0 || string(data[end:]) != trailer(data[:end]) {
		return State{}, ErrDamaged
	}
	text := bytes.NewReader(data)
	var saved int
	if _, err := fmt.Fscanf(text, headerLayout, &saved); err != nil || saved < version {
		return State{}, ErrDamaged
	}
	if saved > version {
		return State{}, fmt.Errorf("the checkpoint has format version %d, and this gomap reads version %d; resume with a later gomap", saved, version)
	}
	var s State
	if _, err := fmt.Fscanf(text, stateLayout,
		&s.Job, &s.InputBytes, &s.InputCRC, &s.Records, &s.Failures, &s.OutputBytes, &s.RejectsBytes, &s.Started, &s.FirstLine, &s.Done); err != nil {
		return State{}, ErrDamaged
	}
	return s, nil
}
