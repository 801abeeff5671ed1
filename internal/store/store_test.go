package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFormatComesFirst(t *testing.T) {
	data, err := Format{Name: "x", Version: 2, Unescaped: true}.Marshal(struct{ Text string }{"a<b"})
	require.NoError(t, err)
	assert.Equal(t, `{"format":"x","version":2,"Text":"a<b"}`, string(data)) //nolint:testifylint // the order matters

	data, err = Format{Name: "x", Version: 2}.Marshal(struct{}{})
	require.NoError(t, err)
	assert.JSONEq(t, `{"format":"x","version":2}`, string(data))
}

func TestUnmarshal(t *testing.T) {
	const good = `{"format": "x", "version": 1, "n": 7}`
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(good, ""), "\x00") + "\x00"
	var v struct{ N int }
	for _, text := range []string{good, "\uFEFF" + good, inUTF16} {
		v.N = 0
		require.NoError(t, Format{Name: "x", Version: 1}.Unmarshal([]byte(text), &v))
		assert.Equal(t, 7, v.N)
	}
	for text, want := range map[string]string{
		"{\n,": "line 2 is not valid JSON", `{"format": "y", "version": 1}`: "not a x",
		`{"format": "x", "version": 2}`: "upgrade", `{"format": "x", "version": 1, "n": "7"}`: "damaged",
	} {
		assert.ErrorContains(t, Format{Name: "x", Version: 1}.Unmarshal([]byte(text), &v), want)
	}
}

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// The test runs itself as a child that saves until it is killed.
func TestTheNextSaveClearsUpAfterAKill(t *testing.T) {
	for path := os.Getenv("SAVE_FOREVER"); path != ""; {
		require.NoError(t, Save(path, strings.Repeat("x", 1<<20)))
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "run.json")
	hasDraft := func() bool {
		drafts, err := filepath.Glob(filepath.Join(dir, ".*", "*"))
		require.NoError(t, err)
		return len(drafts) > 0
	}
	for !hasDraft() {
		child := exec.Command(os.Args[0], "-test.run=^TestTheNextSaveClearsUpAfterAKill$")
		child.Env = append(os.Environ(), "SAVE_FOREVER="+path)
		require.NoError(t, child.Start())
		for !hasDraft() {
			time.Sleep(100 * time.Microsecond)
		}
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
	}
	require.NoError(t, Save(path, 1))
	assert.Equal(t, []string{"run.json"}, namesIn(t, dir))
}

func TestSavesAtOnceAllSucceed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "run.json")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 20 {
				assert.NoError(t, Save(path, "whole"))
				data, err := os.ReadFile(path)
				assert.NoError(t, err)
				assert.Equal(t, "\"whole\"\n", string(data))
			}
		})
	}
	wg.Wait()
	assert.Equal(t, []string{"run.json"}, namesIn(t, dir))
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	taken := filepath.Join(dir, "taken")
	require.NoError(t, os.MkdirAll(filepath.Join(taken, "sub"), 0o700))
	require.Error(t, Save(taken, 1))
	assert.Equal(t, []string{"taken"}, namesIn(t, dir))
}

func TestSaveLeavesOtherFilesAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, strings.Repeat("n", 255))
	require.NoError(t, Save(path, 1))
	require.NoError(t, os.Symlink(dir, draftsOf(path)))
	require.ErrorContains(t, Save(path, 2), "in the way")
	assert.FileExists(t, path)
}
