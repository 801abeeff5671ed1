package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// safeDigits is the most that a float64 holds of any whole number.
const safeDigits = 15

// Decode is [json.Unmarshal], except that a whole number which a float64 would round goes
// into an interface as a [json.Number].
func Decode[T any](data []byte, into *T) error {
	if !hasLongNumber(data) {
		return reword(json.Unmarshal(data, into))
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		return reword(err)
	}
	restoreFloats(reflect.ValueOf(into))
	return nil
}

// reword says in a model's terms what Go says in its own.
func reword(err error) error {
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("%s is no time like 2031-04-09T14:30:00Z", show(bad.Value))
	}
	return err
}

func hasLongNumber(data []byte) bool {
	digits := 0
	for _, c := range data {
		if c-'0' >= 10 {
			digits = 0
			continue
		}
		digits++
		if digits > safeDigits {
			return true
		}
	}
	return false
}

// restoreFloats makes the numbers in v's interfaces float64 where that loses nothing.
func restoreFloats(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Interface && !v.IsNil():
		number, isNumber := v.Interface().(json.Number)
		if !isNumber {
			restoreFloats(v.Elem())
		} else if value, err := number.Float64(); err == nil && v.CanSet() && !isLongInteger(number) {
			v.Set(reflect.ValueOf(value))
		}
	case kind == reflect.Pointer && !v.IsNil():
		restoreFloats(v.Elem())
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous && value.Kind() == reflect.Struct {
				restoreFloats(value)
			}
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			restoreFloats(v.Index(i))
		}
	case kind == reflect.Map:
		for _, key := range v.MapKeys() {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			restoreFloats(value)
			v.SetMapIndex(key, value)
		}
	}
}

func isLongInteger(number json.Number) bool {
	if typeOf(number) != "integer" || len(strings.TrimPrefix(string(number), "-")) <= safeDigits {
		return false
	}
	value, err := number.Int64()
	return err != nil || value > 1<<53 || value < -(1<<53)
}
