package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMoreSchemasThanAreKeptAreNotCompiledAgainUntilUsed(t *testing.T) {
	texts := make([]json.RawMessage, 3*maxCompiled)
	for i := range texts {
		texts[i] = fmt.Appendf(nil, `{"type":"object","required":["p%d"]}`, i)
	}
	schemas := make([]*Schema, len(texts))
	allocations := testing.AllocsPerRun(1, func() { // after one run that is not counted
		for i, text := range texts {
			schemas[i], _ = Parse(text)
		}
	})
	assert.Less(t, allocations, float64(3*len(texts)))
	for i, s := range schemas {
		require.NoError(t, s.Validate(fmt.Appendf(nil, `{"p%d":1}`, i)))
		require.Error(t, s.Validate([]byte(`{}`)))
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	c := newCache()
	for i := range maxUsable + 10 {
		c.put(&Schema{JSON: fmt.Append(nil, i)})
	}
	assert.Len(t, c.compiled, maxCompiled)
	assert.Len(t, c.usable, maxUsable)

	for i := range 40 {
		c.put(&Schema{JSON: fmt.Append(nil, i, strings.Repeat(" ", maxBytes))})
	}
	assert.LessOrEqual(t, c.compiledBytes, maxCompiledBytes)
}
