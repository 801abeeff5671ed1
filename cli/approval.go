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
	"github.com/reasoning/reasoning/internal/textutil"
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
		}{keys{s.in}, s.err}, "")
		p.editor.History = questions{p.editor.History}
	}
	return p
}

// keys turns Ctrl-C, which the editor takes for the end of input, and a lone Esc, which
// it takes for the start of a sequence, into an emptied line.
type keys struct{ io.Reader }

func (k keys) Read(p []byte) (int, error) {
	n, err := k.Reader.Read(p)
	if n == 1 && (p[0] == 0x03 || p[0] == 0x1b) {
		return copy(p, "\x05\x15\r"), err // to the end, erase, enter
	}
	return n, err
}

// questions is a history without blank lines and one-key replies.
type questions struct{ term.History }

func (q questions) Add(line string) {
	if len(strings.TrimSpace(line)) > 2 {
		q.History.Add(line)
	}
}

// read returns a line, or all the lines of a paste. At Ctrl-D its error is io.EOF.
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
			if err != nil {
				fmt.Fprint(p.err, "\r\n")
			}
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
	fmt.Fprintf(p.err, "\nThe model wants to run %s %s\n", textutil.Escape(request.Name), textutil.Escape(request.Arguments))
	reply, err := p.read(ctx, "Allow it? [y/N] ")
	if strings.EqualFold(reply, "y") || strings.EqualFold(reply, "yes") {
		return reasoning.DecisionAllow, err
	}
	return reasoning.DecisionDeny, err
}
