package files

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// This file keeps two runs from writing to one file.

// Lock locks the file at path, which need not exist, or fails at once if another run has
// it. The lock ends with unlock, or with the process.
func Lock(path string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock") // on Windows, a lock on the file itself would keep its readers out
	taken, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%s cannot be locked: %w", path, err)
	}
	if !taken {
		return nil, fmt.Errorf("another run is writing to %s; wait for it to end, or write to another place", path)
	}
	return lock.Unlock, nil
}
