package cli

import (
	"fmt"
	"io"
	"sync"
)

// An output remembers the first write that failed, so that a command whose result was
// lost, as on a full disk, does not end in success.
type output struct {
	to io.Writer

	mu  sync.Mutex
	err error
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := o.to.Write(p)
	if o.err == nil {
		o.err = err
	}
	return n, err
}

func (o *output) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		return nil
	}
	return fmt.Errorf("the output could not be written: %w; send it somewhere else", o.err)
}
