package eval

import (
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

// A definition is what reflection can see of some values: their types, their fields that are not
// zero, and which functions they hold.
type definition struct {
	hash string // empty if there is nothing to see
	// hasCode reports that some of it is the user's code, which may change unseen.
	hasCode bool
}

func define(values ...any) (d definition) {
	var text string
	for i := range values {
		text += d.describe(reflect.ValueOf(&values[i]).Elem(), nil)
	}
	if text != "" {
		d.hash = digest(text)
	}
	return d
}

// definitionOf returns that of the user's part in the results of the named strategy.
func (r *runner) definitionOf(name string) definition {
	e := r.Engine
	parts, names := []any{r.Grade}, []string{name}
	if e.Sandbox != nil {
		parts = append(parts, reflect.TypeOf(e.Sandbox).String()) // and not its fields, which may hold a temporary path
	}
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
		if define(own).hash != define(builtin).hash {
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
		names = append(names, route.Strategy, route.IfNoAnswer, route.IfHard, route.IfTooLong)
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

// describe returns v as text. outer has the addresses on the way to it, against cycles.
func (d *definition) describe(v reflect.Value, outer []uintptr) string {
	if v.IsZero() || strings.HasPrefix(v.Type().PkgPath()+"/", "sync/") {
		return ""
	}
	switch {
	case v.Type().Implements(llmType) && v.CanInterface():
		return llm.ModelName(v.Interface().(llm.LLM))
	case v.Type().Implements(llmType):
		return ""
	case v.Type() == formatType && v.CanInterface():
		return formatKey(v.Interface().(reasoning.Format))
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		if slices.Contains(outer, v.Pointer()) {
			return ""
		}
		outer = append(outer, v.Pointer())
	}

	var parts []string
	switch v.Kind() {
	case reflect.Chan, reflect.UnsafePointer:
	case reflect.Func:
		return d.describeFunc(runtime.FuncForPC(v.Pointer()))
	case reflect.Interface:
		held := v.Elem()
		t := held.Type()
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		d.hasCode = d.hasCode || held.Type() == strategyFuncType || held.NumMethod() > 0 && !isOfLibrary(t.PkgPath()+".")
		return t.Name() + d.describe(held, outer)
	case reflect.Pointer:
		return "&" + d.describe(v.Elem(), outer)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if isState(v.Type(), field) {
				continue
			}
			if text := d.describe(value, outer); text != "" {
				parts = append(parts, field.Name+"{"+text+"}")
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		for key, value := range v.Seq2() {
			parts = append(parts, d.describe(key, outer)+"{"+d.describe(value, outer)+"}")
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	return strings.Join(parts, "")
}

// describeFunc knows a closure by its place, since its name depends on where the compiler inlines it.
func (d *definition) describeFunc(f *runtime.Func) string {
	if isOfLibrary(f.Name()) {
		return "func"
	}
	d.hasCode = true
	if !strings.Contains(f.Name(), ".func") {
		return f.Name()
	}
	file, line := f.FileLine(f.Entry())
	return fmt.Sprint(path.Base(file), ":", line)
}

// isState reports whether a field of t is more likely to be a counter or a cache than a setting:
// it is private, and either is beside a lock or points to something other than a strategy.
func isState(t reflect.Type, field reflect.StructField) bool {
	if field.IsExported() {
		return false
	}
	for other := range t.Fields() {
		if other.Type.PkgPath() == "sync" {
			return true
		}
	}
	return field.Type.Kind() == reflect.Pointer && !field.Type.Implements(strategyType)
}

// isOfLibrary reports whether a qualified name is of this module, and not of its tests.
func isOfLibrary(name string) bool {
	module := strategyType.PkgPath()
	isInModule := strings.HasPrefix(name, module+".") || strings.HasPrefix(name, module+"/")
	return isInModule && !strings.Contains(name, "_test.")
}
