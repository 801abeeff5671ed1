// Package cli is the reason command, for building one that has your own strategies
// and tools:
//
//	func main() {
//		cli.App{Strategies: map[string]reasoning.Strategy{"mine": Mine{}}}.Main()
//	}
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// An App is the command with your additions. The zero App is the plain one.
type App struct {
	// Strategies can be named wherever the built-in ones can.
	Strategies map[string]reasoning.Strategy
	// Tools can be named in --tools and in the configuration file.
	Tools []reasoning.Tool
	// LLM, if set, is used in place of the server that flags or the environment name.
	LLM llm.LLM
	// Protocols can be named in --protocol and in the configuration file. For the name x, the
	// address and the key come from X_BASE_URL and X_API_KEY unless they are given, and may be empty.
	Protocols map[string]func(Endpoint) (llm.LLM, error)
	// WorkerProcesses runs each program that a model writes in a new process of this binary, which can be killed,
	// as reason does. So all that the binary does before [App.Main] is done again, and it must print nothing.
	// Default: programs run in this process.
	WorkerProcesses bool
}

// An Endpoint is a model as the flags, the configuration and the environment describe it.
type Endpoint struct {
	BaseURL, APIKey, Model string
}

func (a App) protocols() connect.Protocols {
	protocols := connect.Protocols{}
	for name, open := range a.Protocols {
		protocols[name] = func(baseURL, apiKey, model string) (llm.LLM, error) {
			return open(Endpoint{BaseURL: baseURL, APIKey: apiKey, Model: model})
		}
	}
	return protocols
}

// Main runs the command with the process's arguments, and exits.
func (a App) Main() {
	os.Exit(a.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// The exit statuses beside 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitIncomplete  = 3
	exitInterrupted = 130
)

// Run runs the command and returns its exit status: 0 for success, 1 for a failure, 2
// for a mistake in the arguments or a file, 3 for a run with no complete answer, and
// 130 after an interrupt.
func (a App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := a.Command()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	out := &output{to: stdout} // cobra prints the help, and drops its errors
	root.SetOut(out)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	err = cmp.Or(err, withStatus(out.failure()))
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, errorText(err))
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
	return exitUsage
}

func errorText(err error) string {
	return "reason: " + textutil.Escape(asFlags.Replace(strings.NewReplacer("reasoning: ", "", "eval: ", "", "tune: ", "", "gateway: ", "", "llm: ", "").Replace(err.Error())))
}

// Command returns the cobra command, to add commands to or to put under one of yours.
func (a App) Command() *cobra.Command {
	root := &cobra.Command{
		Use:   "reason",
		Short: "Get better answers from a language model by choosing how it thinks",
		Long: "Get better answers from a language model by choosing how it thinks.\n\n" +
			"The model comes from the flags, the configuration file, or OPENAI_API_KEY, OPENAI_BASE_URL,\n" +
			"OLLAMA_HOST and REASONING_MODEL, in that order. With none of them, a running Ollama is used.",
		SilenceErrors: true, SilenceUsage: true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	c := &common{App: a}
	c.addFlags(root)
	for _, cmd := range []*cobra.Command{c.ask(), c.chat(), c.arena(), c.eval(), c.tune(), traceCommand(), c.prompts(), c.serve()} {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			out := &output{to: cmd.OutOrStdout()}
			cmd.SetOut(out)
			defer cmd.SetOut(out.to)
			err := run(cmd, args)
			return withStatus(cmp.Or(out.failure(), err))
		}
		root.AddCommand(cmd)
	}
	root.AddCommand(workerCommand())
	return root
}

// An exitError is an error with its status. Any other is cobra's, about the arguments.
type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

func usageError(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, exitUsage}
}

func usagef(format string, args ...any) error { return usageError(fmt.Errorf(format, args...)) }

func withStatus(err error) error {
	if _, has := errors.AsType[exitError](err); has || err == nil {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return exitError{errors.New("interrupted"), exitInterrupted}
	}
	for _, incomplete := range []error{reasoning.ErrBudget, reasoning.ErrNoAnswer, reasoning.ErrUnsure, reasoning.ErrUnverified, reasoning.ErrStuck, reasoning.ErrPaused} {
		if errors.Is(err, incomplete) {
			return exitError{err, exitIncomplete}
		}
	}
	return exitError{err, exitFailed}
}

// asFlags rewords the library's remedies for someone who has flags and not fields.
var asFlags = strings.NewReplacer(
	"Budget.MaxToolCalls", "--max-tool-calls",
	"Budget.MaxCalls", "--max-calls",
	"Budget.MaxTokens", "--max-tokens",
	"Budget.MaxCost", "--max-cost",
	"Budget.Timeout", "--timeout",
	"Engine.MaxReplyTokens", "--max-reply-tokens",
	"Engine.Prices", "prices in the configuration file",
	"Config.BaseURL", "--base-url",
	"Config.Model or Request.Model", "--model",
	"Config.Model", "--model",
	"Config.APIKey", "OPENAI_API_KEY",
	"bound them with llm.WithLimit", "give the model a limit in the configuration file",
	"Config.ContextSize", "context_size in the configuration file",
	"ReAct.MaxSteps", "max_steps of an agent in the configuration file",
	"use SelfConsistency, Task.Verify or a Calibration", "use --strategy consistency, or a calibration",
	"Task.MinConfidence", "--min-confidence",
	"MinConfidence", "--min-confidence",
	"Task.Document", "--document",
	"; mark the tool ReadOnly, or set Task.RepeatSideEffects", "; use --strategy react",
	"set cmd.Stderr", "use --debug",
	" or Experiment.Judge and ReadOptions.Judged", "",
	" or ReadOptions", "",
	"; in Go, change Experiment.Setup", "",
	"Handler.APIKey", "the variable "+keyVariable,
	"Handler.NoAuth", "--no-auth",
)

// interruptible returns a context that Ctrl-C cancels. A second one ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case <-signals:
			cancel()
			time.Sleep(500 * time.Millisecond) // one signal may come twice: to the process, and to its group
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, cancel
}
