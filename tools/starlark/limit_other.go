//go:build !linux

package starlark

func limitMemory(uint64) error { return nil }
