package main

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
)

func TestQuantizedValuesAreWithinOneStep(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	block := make([]float32, blockValues)
	for i := range block {
		block[i] = float32(rng.NormFloat64())
	}
	four, eight := appendQ4(nil, block), appendQ8(nil, block)
	require.Equal(t, []uint64{q4.blockBytes, q8.blockBytes}, []uint64{uint64(len(four)), uint64(len(eight))})
	scaleOf := func(data []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(data)).Float32() }
	for i, want := range block {
		level := four[2+i%16] >> (4 * (i / 16)) & 15
		assert.InDelta(t, want, (float32(level)-8)*scaleOf(four), float64(abs(scaleOf(four))))
		assert.InDelta(t, want, float32(int8(eight[2+i]))*scaleOf(eight), float64(scaleOf(eight)))
	}
}

func TestEachTensorStartsAtAMultipleOf32(t *testing.T) {
	values := func() ([]float32, error) { return append([]float32{-8}, make([]float32, blockValues-1)...), nil }
	small := tensor{name: "t", shape: []uint64{blockValues}, encoding: q4, values: values}
	var file bytes.Buffer
	require.NoError(t, writeGGUF(&file, []keyValue{{"k", "v"}}, []tensor{small, small}))

	data := file.Bytes()
	assert.Equal(t, "GGUF\x03", string(data[:5]))
	assert.Zero(t, len(data)%32)
	const scaleOfOne = "\x00\x3c"
	assert.Equal(t, scaleOfOne, string(data[len(data)-64:][:2]))
	assert.Equal(t, scaleOfOne, string(data[len(data)-32:][:2]))
}
