package eval

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// This file tells whether a strategy is still the one that a stored result was measured with.

// A definition is what reflection can see of a value: its types, its fields that are not zero,
// and which functions it holds.
//
// It is written twice. A function's name changes when the compiler inlines it elsewhere, and its
// place changes when a line is added above it, so it counts as another only if both have changed.
type definition struct {
	byName, byPlace strings.Builder
	// hasCode reports that some of it is the user's code, which may change unseen.
	hasCode bool

	visiting []uintptr // against cycles
}

func define(values ...any) *definition {
	d := &definition{}
	for i := range values {
		d.add(reflect.ValueOf(&values[i]).Elem(), true)
	}
	return d
}

// hash returns the text for Result.Definition, which is empty if d is.
func (d *definition) hash() string {
	if d.byName.Len() == 0 {
		return ""
	}
	return digest(d.byName.String())[:12] + " " + digest(d.byPlace.String())[:12]
}

func sameDefinition(a, b string) bool {
	nameA, placeA, _ := strings.Cut(a, " ")
	nameB, placeB, _ := strings.Cut(b, " ")
	return nameA == nameB || placeA == placeB
}

// definitionOf returns that of the user's part in the results of the named strategy.
func (r *runner) definitionOf(name string) *definition {
	e := r.Engine
	parts, names := []any{r.Grade}, []string{name}
	if _, isAuto := r.strategies[slices.Index(r.Strategies, name)].(reasoning.Auto); isAuto {
		parts = append(parts, e.Classifier)
		for _, route := range ownRoutes(e) {
			parts = append(parts, route.When)
		}
		names = routedTo(e)
	}
	for _, name := range names {
		own, _ := e.Strategy(name)
		builtin, _ := new(reasoning.Engine).Strategy(name)
		if define(own).hash() != define(builtin).hash() {
			parts = append(parts, own)
		}
	}
	return define(parts...)
}

// routedTo returns the names of the strategies that e's routes lead to, sorted.
func routedTo(e *reasoning.Engine) []string {
	routes, names := e.Routes, []string{"cot"}
	if routes == nil {
		routes = reasoning.DefaultRoutes()
	}
	for _, route := range routes {
		names = append(names, route.Strategy, route.IfHard, route.IfTooLong)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	llmType          = reflect.TypeFor[llm.LLM]()
	formatType       = reflect.TypeFor[reasoning.Format]()
	strategyType     = reflect.TypeFor[reasoning.Strategy]()
	strategyFuncType = reflect.TypeOf(reasoning.StrategyFunc("", nil))
)

func (d *definition) write(text string) {
	d.byName.WriteString(text + " ")
	d.byPlace.WriteString(text + " ")
}

// add writes v. It follows a pointer in a field that is not exported only to a strategy,
// because any other is more likely to be state, such as a counter or a cache, than a setting.
func (d *definition) add(v reflect.Value, isExported bool) {
	if v.IsZero() || isSynchronized(v.Type()) {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Interface:
		d.addDynamic(v.Elem(), isExported)
	case v.Type().Implements(llmType):
		if v.CanInterface() {
			d.write(llm.ModelName(v.Interface().(llm.LLM)))
		}
	case v.Type() == formatType && v.CanInterface():
		d.write(formatKey(v.Interface().(reasoning.Format)))
	case kind == reflect.Func:
		d.addFunc(runtime.FuncForPC(v.Pointer()))
	case kind == reflect.Struct:
		d.addStruct(v)
	case kind == reflect.Pointer && !isExported && !v.Type().Implements(strategyType):
	case kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice:
		if !slices.Contains(d.visiting, v.Pointer()) {
			d.visiting = append(d.visiting, v.Pointer())
			d.addElements(v, isExported)
			d.visiting = d.visiting[:len(d.visiting)-1]
		}
	case kind == reflect.Array:
		d.addElements(v, isExported)
	case kind == reflect.String:
		d.write(fmt.Sprintf("%q", v.String()))
	case kind != reflect.Chan && kind != reflect.UnsafePointer:
		d.write(fmt.Sprint(v))
	}
}

// addDynamic writes what an interface holds, with its type.
func (d *definition) addDynamic(v reflect.Value, isExported bool) {
	t := v.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Name() != "" && !v.Type().Implements(llmType) {
		d.write(t.Name())
		d.hasCode = d.hasCode || v.Type() == strategyFuncType || v.NumMethod() > 0 && !isOfLibrary(t.PkgPath()+".")
	}
	d.add(v, isExported)
}

func (d *definition) addFunc(f *runtime.Func) {
	if isOfLibrary(f.Name()) {
		d.write("func")
		return
	}
	file, line := f.FileLine(f.Entry())
	fmt.Fprintf(&d.byName, "%s ", f.Name())
	fmt.Fprintf(&d.byPlace, "%s:%d ", path.Base(file), line)
	d.hasCode = true
}

// addStruct leaves out the private fields of a struct with a lock, which may be changing.
func (d *definition) addStruct(v reflect.Value) {
	hasLock := false
	for field := range v.Type().Fields() {
		hasLock = hasLock || field.Type.PkgPath() == "sync"
	}
	for field, value := range v.Fields() {
		if hasLock && !field.IsExported() {
			continue
		}
		part := &definition{visiting: d.visiting}
		if part.add(value, field.IsExported()); part.byName.Len() > 0 {
			fmt.Fprintf(&d.byName, "%s{%s} ", field.Name, &part.byName)
			fmt.Fprintf(&d.byPlace, "%s{%s} ", field.Name, &part.byPlace)
			d.hasCode = d.hasCode || part.hasCode
		}
	}
}

func (d *definition) addElements(v reflect.Value, isExported bool) {
	switch v.Kind() {
	case reflect.Pointer:
		d.write("&")
		d.add(v.Elem(), isExported)
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			d.write(",")
			d.add(key, isExported)
			d.add(v.MapIndex(key), isExported)
		}
	default:
		for i := range v.Len() {
			d.write(",")
			d.add(v.Index(i), isExported)
		}
	}
}

func isSynchronized(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
}

// isOfLibrary reports whether a qualified name is of this module, and not of its tests.
func isOfLibrary(name string) bool {
	module := formatType.PkgPath()
	isInModule := strings.HasPrefix(name, module+".") || strings.HasPrefix(name, module+"/")
	return isInModule && !strings.Contains(name, "_test.")
}
