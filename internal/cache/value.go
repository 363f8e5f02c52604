package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
)

// A Key stands for all that a result depends on.
type Key [16]byte

// KeyOf returns the key of data.
func KeyOf(data []byte) Key {
	sum := sha256.Sum256(data)
	return Key(sum[:])
}

func (k Key) compare(other Key) int { return bytes.Compare(k[:], other[:]) }

// A value is a result as it is stored: a checksum that ties it to its key, the
// run that made it, and the result.
type value []byte

const resultStart = crc32.Size + 8

func newValue(key Key, run uint64, result []byte) value {
	v := append(make(value, resultStart, resultStart+len(result)), result...)
	binary.BigEndian.PutUint64(v[crc32.Size:], run)
	binary.BigEndian.PutUint32(v, v.checksum(key))
	return v
}

func (v value) checksum(key Key) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, v[crc32.Size:])
}

// intact reports whether v is what was stored under key.
func (v value) intact(key Key) bool {
	return len(v) >= resultStart && len(v) <= resultStart+MaxResult && binary.BigEndian.Uint32(v) == v.checksum(key)
}

func (v value) run() uint64 { return binary.BigEndian.Uint64(v[crc32.Size:]) }

func (v value) result() []byte { return v[resultStart:] }
