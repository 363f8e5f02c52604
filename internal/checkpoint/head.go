package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// ErrDamaged means that a checkpoint is not as it was saved.
var ErrDamaged = errors.New("the checkpoint is damaged")

// Version is the format that is written. Later ones keep the form of the head's
// first and last lines, so that they can be told from damage.
const Version = 2

const (
	headSize = 512

	firstLayout = "gomap checkpoint %d\n"
	// sharedLayout is in both versions.
	sharedLayout = `job %q
input-bytes %d
input-crc %08x
records %d
failures %d
output-bytes %d
rejects-bytes %d
`
	version1Layout = `started %t
first-line %q
done %t
`
	version2Layout = `output-crc %08x
rejects-crc %08x
plain-bytes %d
header-bytes %d
program %08x
statuses %q
log-bytes %d
replacing %t
done %t
`
	trailerLayout = "crc32 %08x\n"
	trailerSize   = len("crc32 01234567\n")
)

// encodeHead returns the head of s, whose lists are in the first logBytes of the log.
func encodeHead(s State, logBytes int64) []byte {
	text := fmt.Appendf(nil, firstLayout+sharedLayout+version2Layout, Version,
		s.Job, s.Prefix.Bytes, s.Prefix.CRC, s.Prefix.Records, s.Failures, s.Output.Bytes, s.Rejects.Bytes,
		s.Output.CRC, s.Rejects.CRC, s.Plain, s.HeaderBytes, s.Program, formatStatuses(s.Statuses), logBytes, s.Replacing, s.Done)
	text = fmt.Appendf(text, "%*s\n", headSize-len(text)-len("\n")-trailerSize, "")
	return fmt.Appendf(text, trailerLayout, crc32.ChecksumIEEE(text))
}

func decodeHead(head []byte) (s State, logBytes int64, err error) {
	end := len(head) - trailerSize
	if end < 0 || string(head[end:]) != fmt.Sprintf(trailerLayout, crc32.ChecksumIEEE(head[:end])) {
		return s, 0, ErrDamaged
	}
	text := bytes.NewReader(head)
	if _, err := fmt.Fscanf(text, firstLayout, &s.Version); err == nil && s.Version > Version {
		return s, 0, fmt.Errorf("the checkpoint has format version %d, and this gomap reads up to version %d; resume with a later gomap", s.Version, Version)
	}
	_, err = fmt.Fscanf(text, sharedLayout, &s.Job, &s.Prefix.Bytes, &s.Prefix.CRC, &s.Prefix.Records, &s.Failures, &s.Output.Bytes, &s.Rejects.Bytes)
	switch {
	case err != nil || s.Version < 1:
		err = ErrDamaged
	case s.Version == 1:
		_, err = fmt.Fscanf(text, version1Layout, new(bool), new(string), &s.Done)
	default:
		var statuses string
		_, err = fmt.Fscanf(text, version2Layout, &s.Output.CRC, &s.Rejects.CRC, &s.Plain, &s.HeaderBytes, &s.Program, &statuses, &logBytes, &s.Replacing, &s.Done)
		s.Statuses = parseStatuses(statuses)
	}
	if err != nil {
		return State{}, 0, ErrDamaged
	}
	return s, logBytes, nil
}

func formatStatuses(statuses []int) []byte { return bytes.Trim(fmt.Append(nil, statuses), "[]") }

func parseStatuses(text string) (statuses []int) {
	for field := range strings.FieldsSeq(text) {
		status, _ := strconv.Atoi(field) // the head's checksum vouches for it
		statuses = append(statuses, status)
	}
	return statuses
}
