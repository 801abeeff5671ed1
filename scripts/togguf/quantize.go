package main

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// An encoding stores values in blocks.
type encoding struct {
	id          uint32
	blockBytes  uint64
	appendBlock func(data []byte, block []float32) []byte
}

const blockValues = 32

var (
	f32 = encoding{id: 0, blockBytes: 4 * blockValues, appendBlock: appendF32}
	q4  = encoding{id: 2, blockBytes: 2 + blockValues/2, appendBlock: appendQ4}
	q8  = encoding{id: 8, blockBytes: 2 + blockValues, appendBlock: appendQ8}
)

func appendF32(data []byte, block []float32) []byte {
	for _, v := range block {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	return data
}

// appendQ4 writes a scale, and each value as a multiple of it from -8 to 7, plus 8. A
// byte holds one value from each half of the block.
func appendQ4(data []byte, block []float32) []byte {
	data, inverse := appendScale(data, extreme(block)/-8)
	level := func(v float32) byte { return min(15, byte(float32(v*inverse)+8.5)) }
	for i := range blockValues / 2 {
		data = append(data, level(block[i])|level(block[i+blockValues/2])<<4)
	}
	return data
}

// appendQ8 writes a scale, and each value as a multiple of it from -127 to 127.
func appendQ8(data []byte, block []float32) []byte {
	data, inverse := appendScale(data, abs(extreme(block))/127)
	for _, v := range block {
		data = append(data, byte(int8(math.Round(float64(v*inverse)))))
	}
	return data
}

func appendScale(data []byte, scale float32) (_ []byte, inverse float32) {
	if scale != 0 {
		inverse = 1 / scale
	}
	return binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(scale).Bits()), inverse
}

// extreme returns the value that is furthest from zero.
func extreme(block []float32) float32 {
	var furthest float32
	for _, v := range block {
		if abs(v) > abs(furthest) {
			furthest = v
		}
	}
	return furthest
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
