package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// common has the flags that make an Engine.
type common struct {
	App
	server     connect.Server
	configPath string

	tools, mcp     []string
	instructions   string
	effort         string
	embeddingModel string
	historyTokens  int
	budget         reasoning.Budget
	maxReplyTokens int
	yes            bool
	debug          bool
	// measures is set by the commands that make calibrations and thresholds.
	measures bool
}

func (c *common) addFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&c.server.BaseURL, "base-url", "", "the model's server: with a path such as /v1 it speaks OpenAI's protocol, and without one Ollama's")
	f.StringVar(&c.server.Protocol, "protocol", "", "openai, ollama or anthropic, whatever the base URL looks like")
	f.StringVarP(&c.server.Model, "model", "m", "", "the model, or model+strategy")
	f.StringVarP(&c.configPath, "config", "c", "", "a YAML file of models, prompts, routes, prices, budgets, tools and agents (default $REASONING_CONFIG)")
}

// addRunFlags adds the flags of the commands that run strategies.
func (c *common) addRunFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVarP(&c.tools, "tools", "t", nil, "tools to offer: calculator, wikipedia, fetch, or those of the configuration file")
	f.StringArrayVar(&c.mcp, "mcp", nil, "the `command` of an MCP server whose tools to offer; may be repeated")
	f.BoolVarP(&c.yes, "yes", "y", false, "run tools that change things without asking")
	f.Bool("code", false, "")
	_ = f.MarkDeprecated("code", "recursive always runs code") // it fails only for an unknown flag
	f.StringVar(&c.instructions, "instructions", "", "the system prompt")
	f.StringVar(&c.effort, "effort", "", "how long a thinking model thinks: none, on, low, medium or high (default: its own way)")
	f.IntVar(&c.budget.MaxCalls, "max-calls", 0, "the most model calls for one question (default 200)")
	f.IntVar(&c.budget.MaxTokens, "max-tokens", 0, "the most tokens, in and out, for one question (default 2000000)")
	f.Float64Var(&c.budget.MaxCost, "max-cost", 0, "the most cost for one question; needs prices")
	f.DurationVar(&c.budget.Timeout, "timeout", 0, "the most time for one question (default 30m)")
	f.IntVar(&c.budget.MaxParallel, "max-parallel", 0, "the most calls at once for one question (default 16)")
	f.IntVar(&c.budget.MaxToolCalls, "max-tool-calls", 0, "the most tool calls for one question (default 1000)")
	f.IntVar(&c.maxReplyTokens, "max-reply-tokens", 0, "the most tokens in one reply (default: the server's)")
	f.BoolVar(&c.debug, "debug", false, "show each call's label, tokens and time, and what MCP servers log")
}

// A session is what one command works with.
type session struct {
	*config.Setup
	*screen
	file *config.File
	// strategy is the one that the model's name gave, if any.
	strategy string
	// measures is set for a command that measures its model.
	measures bool
}

// open builds the Engine. The caller closes the session.
func (c *common) open(ctx context.Context, cmd *cobra.Command) (_ *session, err error) {
	s := &session{screen: newScreen(cmd), measures: c.measures}
	if math.IsNaN(c.budget.MaxCost) {
		return nil, usagef("--max-cost takes a number")
	}
	if s.file, err = c.loadFile(); err != nil {
		return nil, err
	}
	add := config.Additions{Server: c.server, LLM: c.LLM, Protocols: c.protocols(), Strategies: c.Strategies, Tools: c.Tools, Use: trimmed(c.tools)}
	if add.Sandbox, err = c.sandbox(); err != nil {
		return nil, err
	}
	add.EmbeddingModel = c.embeddingModel
	if c.debug {
		add.Stderr = s.screen
	}
	for _, line := range c.mcp {
		if add.MCP = append(add.MCP, words(line)); words(line) == nil {
			return nil, usagef("--mcp needs a command")
		}
	}
	s.quiet, _ = cmd.Flags().GetBool("quiet") // not every command has it
	if s.Setup, err = s.file.Build(ctx, add); err != nil {
		return nil, usageError(err)
	}
	e := s.Engine
	c.override(e)
	if c.yes {
		e.Approve = func(context.Context, reasoning.ToolRequest) (reasoning.Decision, error) {
			return reasoning.DecisionAllow, nil
		}
	}
	s.Models.Default, s.strategy = e.SplitModel(s.Models.Default)
	if server := s.Models.Server; server != nil && server.KeyNotice() != "" {
		s.warnf("%s", server.KeyNotice())
	}
	for _, notice := range s.Notices {
		s.warnf("%s", notice)
	}
	if err := s.useModel(s.Models.Default); err != nil {
		s.Close()
		return nil, err
	}
	if e.Calibration != nil && !c.measures && !slices.Contains([]string{"", e.Conditions().Prompts}, e.Calibration.Conditions.Prompts) {
		s.warnf("the calibration or threshold was measured with other prompts, so it guarantees nothing; measure again")
	}
	return s, nil
}

// useModel refuses a model that the calibration or threshold is not for. To measure that model is
// the remedy, so a command that does goes on without them.
func (s *session) useModel(name string) error {
	if err := s.UseModel(name); err == nil || !s.measures {
		return usageError(err)
	}
	s.warnf("the calibration or threshold is for %s, so this model is measured without it", s.DropMeasurements())
	s.file.Calibration, s.file.MinConfidence = "", 0
	return s.UseModel(name)
}

// override gives e the settings of the flags that were set.
func (c *common) override(e *reasoning.Engine) {
	e.Instructions = cmp.Or(c.instructions, e.Instructions)
	e.Memory.MaxTokens = cmp.Or(c.historyTokens, e.Memory.MaxTokens)
	e.Effort = cmp.Or(llm.Effort(c.effort), e.Effort)
	e.MaxReplyTokens = cmp.Or(c.maxReplyTokens, e.MaxReplyTokens)
	e.Budget = reasoning.Budget{
		MaxCalls:     cmp.Or(c.budget.MaxCalls, e.Budget.MaxCalls),
		MaxTokens:    cmp.Or(c.budget.MaxTokens, e.Budget.MaxTokens),
		MaxCost:      cmp.Or(c.budget.MaxCost, e.Budget.MaxCost),
		Timeout:      cmp.Or(c.budget.Timeout, e.Budget.Timeout),
		MaxParallel:  cmp.Or(c.budget.MaxParallel, e.Budget.MaxParallel),
		MaxToolCalls: cmp.Or(c.budget.MaxToolCalls, e.Budget.MaxToolCalls),
	}
}

// loadFile reads the configuration file. If none is named, it is an empty one.
func (c *common) loadFile() (*config.File, error) {
	c.configPath = cmp.Or(c.configPath, os.Getenv("REASONING_CONFIG"))
	if c.configPath == "" {
		return &config.File{}, nil
	}
	file, err := config.Load(c.configPath)
	return file, usageError(err)
}

// findModel settles on a model, by asking the server if none is named.
func (s *session) findModel(ctx context.Context) error {
	m := s.Models
	if strings.Contains(m.Default, "+") {
		if names, _ := m.Models(ctx); !textutil.HasModel(names, m.Default) {
			_, err := s.Engine.Strategy(m.Default[strings.LastIndexByte(m.Default, '+')+1:])
			return usageError(err)
		}
	}
	if m.Default != "" || m.Server == nil {
		return nil
	}
	picked, err := m.Server.PickModel(ctx)
	switch {
	case errors.Is(err, connect.ErrWhichModel):
		return usagef("%w; choose with --model or REASONING_MODEL", err)
	case errors.Is(err, llm.ErrUnreachable) && m.Server.BaseURL == "":
		return fmt.Errorf("no model was found: start Ollama with 'ollama serve', or set OPENAI_API_KEY, or give --base-url")
	case err != nil:
		return err
	}
	s.notef("using %s at %s", picked, m.Server.Host())
	return s.useModel(picked)
}

// start opens a session that has a model, and runs f in it until Ctrl-C.
func (c *common) start(cmd *cobra.Command, f func(context.Context, *session) error) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	s, err := c.open(ctx, cmd)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.findModel(ctx); err != nil {
		return err
	}
	return f(ctx, s)
}

// strategies returns the names given, or else that of the model's name, or the defaults.
func (s *session) strategies(given []string, defaults ...string) ([]string, error) {
	names := trimmed(given)
	switch {
	case names != nil && s.strategy != "" && !slices.Contains(names, s.strategy):
		return nil, usagef("the model's name asks for %s, and --strategy for %s; give one", s.strategy, strings.Join(names, ", "))
	case names == nil && s.strategy != "":
		names = []string{s.strategy}
	case names == nil:
		names = defaults
	}
	for _, name := range names {
		if _, err := s.Engine.Strategy(name); err != nil {
			return nil, usageError(err)
		}
	}
	return names, nil
}

func trimmed(list []string) (out []string) {
	for _, item := range list {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

var (
	word   = lazy.Regexp(`(?:"[^"]*"|'[^']*'|\S)+`)
	quoted = lazy.Regexp(`"([^"]*)"|'([^']*)'`)
)

// words splits a command at spaces, except within quotation marks. No shell sees it.
func words(line string) (out []string) {
	for _, w := range word().FindAllString(line, -1) {
		out = append(out, quoted().ReplaceAllString(w, "$1$2"))
	}
	return out
}
