package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

type keyValue struct {
	key   string
	value any // a uint32, float32, bool, string, []string or []int32
}

type tensor struct {
	name     string
	shape    []uint64 // the size of a row first
	encoding encoding
	values   func() ([]float32, error)
}

func (t tensor) size() uint64 {
	n := uint64(1)
	for _, length := range t.shape {
		n *= length
	}
	return n / blockValues * t.encoding.blockBytes
}

// padding returns what follows size bytes, since each part of the file starts at a multiple of 32.
func padding(size uint64) []byte { return make([]byte, -size%32) }

// writeGGUF writes version 3 of the format, with one tensor in memory at a time.
func writeGGUF(w io.Writer, metadata []keyValue, tensors []tensor) error {
	var h header
	h.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(metadata)))
	for _, entry := range metadata {
		h.put(entry.key)
		h.putTyped(entry.value)
	}
	var offset uint64
	for _, t := range tensors {
		h.put(t.name, uint32(len(t.shape)), t.shape, t.encoding.id, offset)
		offset += t.size() + uint64(len(padding(t.size())))
	}
	h.put(padding(uint64(h.Len())))
	if _, err := h.WriteTo(w); err != nil {
		return err
	}

	for _, t := range tensors {
		values, err := t.values()
		if err != nil {
			return err
		}
		data := make([]byte, 0, t.size())
		for block := range slices.Chunk(values, blockValues) {
			data = t.encoding.appendBlock(data, block)
		}
		if _, err := w.Write(append(data, padding(t.size())...)); err != nil {
			return err
		}
	}
	return nil
}

type header struct{ bytes.Buffer }

func (h *header) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			h.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(h, binary.LittleEndian, value); err != nil {
			panic(err) // a type that has no fixed size
		}
	}
}

func (h *header) putTyped(value any) {
	const typeUint32, typeInt32, typeFloat32, typeBool, typeString, typeArray uint32 = 4, 5, 6, 7, 8, 9
	switch value := value.(type) {
	case uint32:
		h.put(typeUint32, value)
	case float32:
		h.put(typeFloat32, value)
	case bool:
		h.put(typeBool, value)
	case string:
		h.put(typeString, value)
	case []int32:
		h.put(typeArray, typeInt32, uint64(len(value)), value)
	case []string:
		h.put(typeArray, typeString, uint64(len(value)))
		for _, text := range value {
			h.put(text)
		}
	}
}
