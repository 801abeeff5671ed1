package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/plain"
)

// A prompter reads lines: on a terminal with editing and history, and else as they come.
type prompter struct {
	*screen
	turn   sync.Mutex
	editor *term.Terminal
}

func newPrompter(s *screen) *prompter {
	p := &prompter{screen: s}
	if isTerminal(s.in) && s.redraws() {
		p.editor = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{s.in, s.err}, "")
	}
	return p
}

// read returns a line, or all the lines of a paste. At Ctrl-C or Ctrl-D its error is io.EOF.
func (p *prompter) read(ctx context.Context, prompt string) (string, error) {
	if p.editor == nil {
		if isTerminal(p.in) {
			fmt.Fprint(p.err, prompt)
		}
		line, err := await(ctx, func() (string, error) { return p.lines.ReadString('\n') })
		if line != "" {
			err = nil // the last line need not be ended
		}
		return strings.TrimSpace(line), err
	}
	fd := int(p.in.(*os.File).Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // the terminal is gone
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = p.editor.SetSize(width, height) // it only redraws
	}
	p.editor.SetBracketedPasteMode(true)
	defer p.editor.SetBracketedPasteMode(false)
	for text := ""; ; prompt = "" {
		p.editor.SetPrompt(prompt)
		line, err := await(ctx, p.editor.ReadLine)
		if text += line + "\n"; !errors.Is(err, term.ErrPasteIndicator) {
			return strings.TrimSpace(text), err
		}
	}
}

// approve asks the person at the terminal about a tool call. It shows all of the call,
// since that is what they agree to.
func (p *prompter) approve(ctx context.Context, request reasoning.ToolRequest) (reasoning.Decision, error) {
	if !isTerminal(p.in) {
		return reasoning.DecisionPause, nil
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	fmt.Fprintf(p.err, "\nThe model wants to run %s %s\n", plain.Text(request.Name), plain.Text(request.Arguments))
	reply, err := p.read(ctx, "Allow it? [y/N] ")
	if strings.EqualFold(reply, "y") || strings.EqualFold(reply, "yes") {
		return reasoning.DecisionAllow, err
	}
	return reasoning.DecisionDeny, err
}
