// Command settokenizer copies a GGUF model file and changes the name of its
// pre-tokenizer. scripts/with-local-model uses it, so that building the local
// model needs Go and nothing from Python.
//
//	settokenizer NAME IN.gguf OUT.gguf
package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: settokenizer NAME IN.gguf OUT.gguf")
		os.Exit(2)
	}
	if err := rewriteFile(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "settokenizer:", err)
		os.Exit(1)
	}
}

func rewriteFile(name, from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(rewrite(out, bufio.NewReader(in), name), out.Close())
}

// The GGUF value types that have no fixed size, and the sizes of the others.
const (
	typeString = 8
	typeArray  = 9
)

var sizes = map[uint64]uint64{0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}

// rewrite copies the file. Tensor offsets count from the aligned end of the
// header, so only the header and the padding after it change.
func rewrite(dst io.Writer, src io.Reader, name string) error {
	h := &header{src: src}
	if string(h.take(4)) != "GGUF" || h.uint(4) < 2 {
		return errors.New("the input is not a GGUF file of version 2 or later")
	}
	tensors, keys := h.uint(8), h.uint(8)
	align, found := 32, false
	for ; keys > 0 && h.err == nil; keys-- {
		key, kind := string(h.take(h.uint(8))), h.uint(4)
		start := h.copy.Len()
		switch key {
		case "general.alignment":
			align = max(1, int(h.uint(4)))
		case "tokenizer.ggml.pre":
			h.skip(kind)
			h.copy.Truncate(start)
			h.copy.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(name))))
			h.copy.WriteString(name)
			found = true
		default:
			h.skip(kind)
		}
	}
	for ; tensors > 0 && h.err == nil; tensors-- {
		h.skip(typeString)
		h.take(8*h.uint(4) + 4 + 8) // dimensions, element type, offset
	}
	if h.err != nil {
		return fmt.Errorf("reading the GGUF header: %w", h.err)
	}
	if !found {
		return errors.New("the file names no pre-tokenizer")
	}
	padding := func(n int) int { return (align - n%align) % align }
	if _, err := io.CopyN(io.Discard, src, int64(padding(h.read))); err != nil {
		return err
	}
	h.copy.Write(make([]byte, padding(h.copy.Len())))
	_, err := io.Copy(dst, io.MultiReader(&h.copy, src))
	return err
}

// A header reads GGUF fields and keeps a copy. Its first error sticks.
type header struct {
	src  io.Reader
	copy bytes.Buffer
	read int
	err  error
}

func (h *header) take(n uint64) []byte {
	start := h.copy.Len()
	if h.err == nil {
		_, h.err = io.CopyN(&h.copy, h.src, int64(n))
	}
	h.read += h.copy.Len() - start
	return h.copy.Bytes()[start:]
}

func (h *header) uint(size uint64) uint64 {
	var b [8]byte
	copy(b[:], h.take(size))
	return binary.LittleEndian.Uint64(b[:])
}

func (h *header) skip(kind uint64) {
	switch size, fixed := sizes[kind]; {
	case fixed:
		h.take(size)
	case kind == typeString:
		h.take(h.uint(8))
	case kind == typeArray:
		elem := h.uint(4)
		for n := h.uint(8); n > 0 && h.err == nil; n-- {
			h.skip(elem)
		}
	case h.err == nil:
		h.err = fmt.Errorf("unknown value type %d", kind)
	}
}
