package function

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/gomap/gomap/internal/record"
)

// A Codec is a pipeline.Codec.
type Codec[T any] interface {
	Append(dst []byte, v T) ([]byte, error)
	Decode(data []byte) (T, error)
}

func defaultCodec[T any]() Codec[T] {
	switch t := reflect.TypeFor[T](); {
	case t.Kind() == reflect.String:
		return stringCodec[T]{}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return bytesCodec[T]{}
	}
	return jsonCodec[T]{}
}

// stringCodec is for a T whose underlying type is string. Short strings cost so
// little that a call through the interface would show, so the loops bypass it.
type stringCodec[T any] struct{}

func (stringCodec[T]) Append(dst []byte, v T) ([]byte, error) {
	return append(dst, toString(v)...), nil
}
func (stringCodec[T]) Decode(data []byte) (T, error) { return fromString[T](data), nil }

func toString[T any](v T) string { return *(*string)(unsafe.Pointer(&v)) }

func fromString[T any](data []byte) (v T) {
	*(*string)(unsafe.Pointer(&v)) = unsafe.String(unsafe.SliceData(data), len(data))
	return v
}

// bytesCodec is for a slice of bytes. One more byte tells empty from nil.
type bytesCodec[T any] struct{}

func (bytesCodec[T]) Append(dst []byte, v T) ([]byte, error) {
	if data := *(*[]byte)(unsafe.Pointer(&v)); data != nil {
		dst = append(append(dst, data...), 0)
	}
	return dst, nil
}

func (bytesCodec[T]) Decode(data []byte) (v T, err error) {
	if len(data) > 0 {
		*(*[]byte)(unsafe.Pointer(&v)) = slices.Clip(data[:len(data)-1])
	}
	return v, nil
}

type jsonCodec[T any] struct{}

func (jsonCodec[T]) Append(dst []byte, v T) ([]byte, error) {
	data, err := json.Marshal(&v)
	if err == nil {
		err = checkIntact(reflect.ValueOf(&v), data)
	}
	return append(dst, data...), err
}

func (jsonCodec[T]) Decode(data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}

// appendRecord appends v as a length-prefixed record, or nothing if it fails.
func appendRecord[T any](dst []byte, codec Codec[T], v T) ([]byte, error) {
	if _, asIs := codec.(stringCodec[T]); asIs {
		s := toString(v)
		return append(binary.AppendUvarint(dst, uint64(len(s))), s...), nil
	}
	start := len(dst)
	grown, err := codec.Append(append(dst, 0), v) // most lengths take one byte
	if err != nil {
		return dst, err
	}
	size := len(grown) - start - 1
	if size < 0x80 {
		grown[start] = byte(size)
		return grown, nil
	}
	return slices.Replace(grown, start, start+1, binary.AppendUvarint(nil, uint64(size))...), nil
}

// prefixed returns the format of the records of Go functions.
var prefixed = sync.OnceValue(func() *record.Format {
	format, _ := record.New(record.Options{Prefixed: true}) // nothing contradicts it
	return format
})

// decodeEach passes the value of each of the whole records to yield, until that
// returns false. Decoders may keep their bytes, so it copies them, a few records
// at a time: that is far cheaper than a copy for each, and a value that is kept
// holds on to little else.
func decodeEach[T any](codec Codec[T], whole []byte, yield func(T) bool) (err error) {
	_, asIs := codec.(stringCodec[T])
	var copied []byte // of the start of whole
	for len(whole) > 0 {
		from, size := 1, 1+int(whole[0])
		if size > 0x80 { // the length takes more than that one byte
			payload, rest := record.NextPrefixed(whole)
			size = len(whole) - len(rest)
			from = size - len(payload)
		}
		if len(copied) < size {
			copied = bytes.Clone(whole[:max(size, min(len(whole), 4<<10))])
		}
		var v T
		if payload := copied[from:size:size]; asIs {
			v = fromString[T](payload)
		} else if v, err = codec.Decode(payload); err != nil {
			return err
		}
		if !yield(v) {
			return nil
		}
		whole, copied = whole[size:], copied[size:]
	}
	return nil
}

// appender returns a yield function that appends to *list.
func appender[T any](list *[]T) func(T) bool {
	return func(v T) bool {
		*list = append(*list, v)
		return true
	}
}
