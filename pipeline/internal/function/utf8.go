package function

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// checkIntact fails if data, the JSON of v, has U+FFFD in place of bytes that are no
// UTF-8. The library puts it there silently.
func checkIntact(v reflect.Value, data []byte) error {
	if !bytes.Contains(data, []byte(`\ufffd`)) && !bytes.Contains(data, []byte("\ufffd")) {
		return nil
	}
	// Each value is visited once, since a type that encodes itself may have a cycle.
	seen := map[reflect.Value]bool{}
	for todo := []reflect.Value{v}; len(todo) > 0; {
		v, todo = todo[len(todo)-1], todo[:len(todo)-1]
		if !v.IsValid() || seen[v] {
			continue
		}
		seen[v] = true
		if text, isText := textOf(v); !isText {
			todo = appendParts(todo, v)
		} else if !utf8.ValidString(text) {
			return fmt.Errorf("JSON cannot hold the string %.60q, which is not UTF-8 (use a []byte, or a Codec)", text)
		}
	}
	return nil
}

// textOf returns the string that v becomes in JSON, if it becomes one.
func textOf(v reflect.Value) (text string, isText bool) {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		return "", false
	}
	if receiver := v; v.CanInterface() {
		if v.CanAddr() {
			receiver = v.Addr()
		}
		if m, ok := reflect.TypeAssert[encoding.TextMarshaler](receiver); ok {
			data, _ := m.MarshalText() // the library has reported any error
			return string(data), true
		}
	}
	if v.Kind() != reflect.String {
		return "", false
	}
	return v.String(), true
}

// appendParts appends the values in v that JSON shows.
func appendParts(parts []reflect.Value, v reflect.Value) []reflect.Value {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		parts = append(parts, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem() != reflect.TypeFor[byte](); i++ {
			parts = append(parts, v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, key, value)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				parts = append(parts, value)
			}
		}
	}
	return parts
}
