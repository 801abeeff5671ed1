package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// A weight is a tensor in a safetensors file.
type weight struct {
	Dtype   string
	Shape   []uint64
	Offsets [2]int64 `json:"data_offsets"`

	name, path string
}

func listWeights(folder string) ([]weight, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.safetensors"))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s has no safetensors files; download them", folder)
	}
	var all []weight
	for _, path := range paths {
		weights, err := readHeader(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, weights...)
	}
	return all, nil
}

// readHeader returns a file's weights, with their offsets from its start.
func readHeader(path string) ([]weight, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var size int64
	if err := binary.Read(f, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	var header map[string]weight
	if err := json.NewDecoder(io.LimitReader(f, size)).Decode(&header); err != nil {
		return nil, err
	}
	delete(header, "__metadata__")
	var weights []weight
	for _, name := range slices.Sorted(maps.Keys(header)) {
		w := header[name]
		if w.Dtype != "BF16" {
			return nil, fmt.Errorf("%s is of type %s, and only BF16 is read", name, w.Dtype)
		}
		w.name, w.path = name, path
		w.Offsets[0] += 8 + size
		w.Offsets[1] += 8 + size
		weights = append(weights, w)
	}
	return weights, nil
}

func (w weight) values() ([]float32, error) {
	f, err := os.Open(w.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, w.Offsets[1]-w.Offsets[0])
	if _, err := f.ReadAt(data, w.Offsets[0]); err != nil {
		return nil, fmt.Errorf("reading %s: %w", w.name, err)
	}
	values := make([]float32, len(data)/2)
	for i := range values { // a BF16 is the upper half of a float32
		values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
	}
	return values, nil
}
