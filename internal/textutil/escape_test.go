package textutil

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const steering = "a\x1b[2J\u009b\u202e\x7f\tb\n"

func TestText(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\u009b\u202e\x7f`+"\tb\n", Escape(steering))
	assert.Equal(t, "é\n\uFFFD", Escape("é\r\n\xff"))
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	data, err := json.Marshal(steering)
	require.NoError(t, err)
	safe := EscapeJSON(string(data))
	assert.False(t, strings.ContainsFunc(safe, steers))
	var back string
	require.NoError(t, json.Unmarshal([]byte(safe), &back))
	assert.Equal(t, steering, back)
}

func TestShortening(t *testing.T) {
	assert.Equal(t, "é a…", Line(" é\n\nab", 3))
	assert.Equal(t, "é\n[… 4 bytes left out …]\né", Clip("ééééé", 6))
	assert.Equal(t, "short", Clip("short", 5))
	assert.Equal(t, "1 call", Count(1, "call"))
	assert.Equal(t, "0 calls", Count(0, "call"))
}
