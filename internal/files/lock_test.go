package files

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyOneHasTheLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "results.jsonl")
	unlock, err := Lock(path)
	require.NoError(t, err)
	_, err = Lock(path)
	assert.ErrorContains(t, err, "another run is writing to "+path)
	require.NoError(t, unlock())

	unlock, err = Lock(path)
	require.NoError(t, err)
	assert.NoError(t, unlock())
}
