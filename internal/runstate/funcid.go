package runstate

import "reflect"

// A FuncID tells function values apart. Copies of one have the same, and two closures that hold
// different variables never do. A name or a code pointer will not do: one function may be offered
// under two descriptions, and all closures of one literal share their code.
type FuncID struct{ value reflect.Value }

// FuncIDOf returns the ID of f, which must be a function.
func FuncIDOf(f any) FuncID { return FuncID{reflect.ValueOf(f)} }
