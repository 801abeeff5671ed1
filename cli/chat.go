package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

const chatHelp = `/strategy [NAME]  pick a strategy
/model [NAME]     pick a model
/trace            show how the last reply came about
/save FILE        write that trace to a file
/clear            forget the chat so far
/exit             leave, as Ctrl-D does; Ctrl-C stops a reply`

func (c *common) chat() *cobra.Command {
	h := &chatter{common: c}
	var t taskFlags
	cmd := &cobra.Command{Use: "chat", Short: "Hold a conversation", Long: "Hold a conversation. Within it:\n\n" + chatHelp, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		if h.session, err = c.open(ctx, cmd); err != nil {
			return err
		}
		defer h.Close()
		names, err := h.strategies([]string{h.chosen}, "auto")
		if err != nil {
			return err
		}
		h.chosen, h.prompter = names[0], newPrompter(h.screen)
		if h.Engine.Approve == nil {
			h.Engine.Approve = h.prompter.approve
		}
		if err := t.fill(ctx, cmd.InOrStdin(), &h.task); err != nil {
			return err
		}
		h.files = newFileWriter(cmd, saveCommand, t.paths()...)
		if err := h.findModel(ctx); err != nil {
			return err
		}
		return h.loop(ctx)
	}
	cmd.Flags().StringVarP(&h.chosen, "strategy", "s", "", "the strategy or agent to start with (default auto)")
	cmd.Flags().IntVar(&c.historyTokens, "history-tokens", 0,
		"the size of the chat above which it is compacted (default: when the context is full; negative: never)")
	t.add(cmd)
	h.display.add(cmd)
	c.addRunFlags(cmd)
	return cmd
}

type chatter struct {
	*session
	common   *common
	prompter *prompter
	files    *fileWriter
	display  display
	chosen   string
	task     reasoning.Task // with the history
	last     *reasoning.Trace
}

// say is for replies to commands, which --quiet does not hide.
func (h *chatter) say(format string, args ...any) { h.write(h.out, fmt.Sprintf(format, args...)+"\n") }

// loop returns the error of the last turn if the turns came from a script.
func (h *chatter) loop(ctx context.Context) (failed error) {
	if isTerminal(h.in) {
		h.notef("Chatting with %s. /help lists the commands, and Ctrl-D leaves.", h.Models.Default)
	}
	for {
		line, err := h.prompter.read(ctx, h.chosen+"> ")
		switch {
		case errors.Is(err, io.EOF) || line == "/exit" || line == "/quit" || line == "/bye":
			return failed
		case err != nil:
			return err
		case line == "":
		case strings.HasPrefix(line, "/") && !strings.Contains(strings.Fields(line)[0][1:], "/"): // and not a path
			err = h.command(ctx, line)
		default:
			err = h.turn(ctx, line)
		}
		if err != nil && !isTerminal(h.in) && errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			fmt.Fprintln(h.err, errorText(withStatus(err)))
			if !isTerminal(h.in) {
				failed = errors.New("not every turn was answered")
			}
		}
	}
}

func (h *chatter) turn(ctx context.Context, question string) (err error) {
	ctx, stop := interruptible(ctx)
	defer stop()
	task := h.task
	task.Question = question
	task.Strategy, _ = h.Engine.Strategy(h.chosen) // it was checked when it was chosen
	h.last, err = (&watcher{session: h.session, display: h.display, debug: h.common.debug}).run(ctx, task)
	if ctx.Err() != nil {
		h.notef("\n%v", h.last)
		return ctx.Err()
	}
	if h.last.Text != "" {
		h.task.History, h.task.Images = h.last.Messages, nil
	}
	if h.last.Stop == reasoning.StopQuestion || h.last.Stop == reasoning.StopDontKnow {
		return nil // in a chat, these are replies like any other
	}
	return explain(h.last, err)
}

func (h *chatter) command(ctx context.Context, line string) (err error) {
	name, argument, _ := strings.Cut(line, " ")
	switch argument = strings.TrimSpace(argument); {
	case name == "/strategy":
		if argument, err = h.pick(ctx, argument, h.Engine.StrategyNames(), h.chosen); err == nil {
			if _, err = h.Engine.Strategy(argument); err == nil {
				h.chosen = argument
			}
		}
	case name == "/model":
		return h.pickModel(ctx, argument)
	case name == "/clear":
		h.task.History = nil
	case (name == "/trace" || name == "/save") && h.last == nil:
		return errors.New("there is no reply yet")
	case name == "/trace":
		h.say("%v", h.last)
	case name == "/save" && argument != "":
		return h.files.writeJSON(argument, h.last)
	case name == "/help":
		h.say("%s", chatHelp)
	default:
		return fmt.Errorf("%s is no command; these are:\n%s", line, chatHelp)
	}
	return err
}

func (h *chatter) pickModel(ctx context.Context, choice string) error {
	names, err := h.Models.Models(ctx)
	if choice == "" && len(names) == 0 {
		return fmt.Errorf("the models cannot be listed (%w); use /model NAME", err)
	}
	if choice, err = h.pick(ctx, choice, names, h.Models.Default); err != nil {
		return err
	}
	model, strategy := h.Engine.SplitModel(choice)
	if len(names) > 0 && model != "" && !textutil.HasModel(names, model) {
		return fmt.Errorf("there is no model %q; /model lists them", model)
	}
	if err := h.UseModel(cmp.Or(model, h.Models.Default)); err != nil {
		return err
	}
	if strategy != "" {
		h.chosen = strategy
	}
	return nil
}

// pick returns the choice, by name or by number. Without one it lists the options and asks.
func (h *chatter) pick(ctx context.Context, choice string, options []string, current string) (_ string, err error) {
	if choice == "" {
		for i, option := range options {
			h.say("%s %2d  %s", map[bool]string{true: "*", false: " "}[textutil.SameModel(current, option)], i+1, option)
		}
		if choice, err = h.prompter.read(ctx, "number or name> "); choice == "" || err != nil {
			return current, ctx.Err()
		}
	}
	n, err := strconv.Atoi(choice)
	if err != nil {
		return choice, nil //nolint:nilerr // it is a name
	}
	if n < 1 || n > len(options) {
		return "", fmt.Errorf("there is no number %d; pick from 1 to %d", n, len(options))
	}
	return options[n-1], nil
}
