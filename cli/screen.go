package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A screen keeps results on standard output, and all else on standard error.
type screen struct {
	in       io.Reader
	lines    *bufio.Reader // on in
	out, err io.Writer
	colour   bool
	quiet    bool

	mu      sync.Mutex
	midLine io.Writer // the one whose last line has not been ended
}

func newScreen(cmd *cobra.Command) *screen {
	s := &screen{in: cmd.InOrStdin(), out: cmd.OutOrStdout(), err: cmd.ErrOrStderr()}
	s.lines, s.colour = bufio.NewReader(s.in), s.redraws() && os.Getenv("NO_COLOR") == ""
	return s
}

// fileOf returns the file behind a stream, or nil.
func fileOf(stream any) *os.File {
	if out, ok := stream.(*output); ok {
		return fileOf(out.to)
	}
	f, _ := stream.(*os.File)
	return f
}

func isTerminal(stream any) bool {
	f := fileOf(stream)
	return f != nil && term.IsTerminal(int(f.Fd()))
}

// redraws reports whether a line of standard error can be written over.
func (s *screen) redraws() bool { return isTerminal(s.err) && os.Getenv("TERM") != "dumb" }

// write adds text, with whatever could steer a terminal escaped.
func (s *screen) write(to io.Writer, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text = textutil.Escape(text); text == "" || to == s.err && s.quiet {
		return
	}
	if s.midLine != nil && s.midLine != to && (s.midLine == s.err || isTerminal(s.out)) {
		fmt.Fprintln(s.err)
	}
	if s.midLine = to; strings.HasSuffix(text, "\n") {
		s.midLine = nil
	}
	if to == s.err && s.colour {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	fmt.Fprint(to, text)
}

// Write passes on what another program logs.
func (s *screen) Write(p []byte) (int, error) {
	s.write(s.err, string(p))
	return len(p), nil
}

// notef writes a line of progress.
func (s *screen) notef(format string, args ...any) {
	s.mu.Lock()
	lead := ""
	if s.midLine == s.err {
		lead = "\n"
	}
	s.mu.Unlock()
	s.write(s.err, lead+fmt.Sprintf(format, args...)+"\n")
}

// warnf writes a line that --quiet does not hide, since it says what was not done as asked.
func (s *screen) warnf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine == s.err {
		s.midLine = nil
		fmt.Fprintln(s.err)
	}
	fmt.Fprintln(s.err, textutil.Escape(fmt.Sprintf(format, args...)))
}

// json writes v with whatever could steer a terminal escaped, as JSON does it.
func (s *screen) json(v any) error {
	var text strings.Builder
	if err := store.Encode(&text, v); err != nil {
		return err
	}
	_, err := io.WriteString(s.out, textutil.EscapeJSON(text.String()))
	return err
}

// await returns what read does, unless ctx ends first. Reading a terminal cannot be
// cancelled, so it is then left behind.
func await[T any](ctx context.Context, read func() (T, error)) (value T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// isRedirected reports whether a stream comes from a pipe or a file.
func isRedirected(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular())
}
