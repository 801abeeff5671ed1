package main

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func gguf(key, pre string) []byte {
	le := binary.LittleEndian
	str := func(b []byte, s string) []byte { return append(le.AppendUint64(b, uint64(len(s))), s...) }
	b := le.AppendUint64(le.AppendUint64(le.AppendUint32([]byte("GGUF"), 3), 1), 2)
	b = le.AppendUint64(le.AppendUint32(le.AppendUint32(str(b, "tokens"), typeArray), typeString), 2)
	b = str(str(b, "a"), "bc")
	b = str(le.AppendUint32(str(b, key), typeString), pre)
	b = le.AppendUint64(le.AppendUint32(le.AppendUint64(le.AppendUint32(str(b, "weight"), 1), 4), 0), 0)
	for len(b)%32 != 0 {
		b = append(b, 0)
	}
	return append(b, "tensor data"...)
}

func TestRewriteKeepsTensorsAligned(t *testing.T) {
	for n := 1; n < 70; n++ {
		name := strings.Repeat("x", n)
		var out bytes.Buffer
		require.NoError(t, rewrite(&out, bytes.NewReader(gguf("tokenizer.ggml.pre", "default")), name))
		require.Equal(t, gguf("tokenizer.ggml.pre", name), out.Bytes())
	}
}

func TestRewriteRefusesOtherFiles(t *testing.T) {
	for want, in := range map[string][]byte{
		"not a GGUF":       []byte("<html>"),
		"no pre-tokenizer": gguf("other", "x"),
		"EOF":              gguf("tokenizer.ggml.pre", "x")[:50],
	} {
		require.ErrorContains(t, rewrite(&bytes.Buffer{}, bytes.NewReader(in), "smollm"), want)
	}
}
