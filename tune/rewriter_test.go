package tune

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStoredRewriteOpens(t *testing.T) {
	sample, err := os.ReadFile("../testdata/rewrite-v1.json")
	require.NoError(t, err)
	s := &search{Tuner: Tuner{Dir: t.TempDir()}}
	require.NoError(t, os.Mkdir(filepath.Join(s.Dir, "rewrites"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "rewrites", "key.json"), sample, 0o600))
	reply, err := s.remembered("key", nil)
	require.NoError(t, err)
	assert.Contains(t, reply, "Mind the topic.")
	assert.Equal(t, 900, s.meter.total().InputTokens)
}
