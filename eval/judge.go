package eval

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Judge is a model that grades open replies: those to questions with no Format. It goes by
// its Rubric, and by the question's Rubric and Answer. Its prompts are those of the Engine
// whose names start with "eval".
//
// Models flatter their own work, so prefer another one, and check it on some
// Question.Labelled.
type Judge struct {
	// LLM and Model choose the judge. Default: the Engine's.
	LLM   llm.LLM
	Model string
	// Rubric says what a good reply is like.
	Rubric string
	// Pairs compares each reply with that of the bare call, or else of the first strategy, in
	// place of grading it. The judge is asked twice, with the order swapped, and a reply is
	// better only if it wins both times.
	Pairs bool
}

// A JudgeSummary says what a [Judge] has cost, and how far it can be trusted.
type JudgeSummary struct {
	Model string `json:"model,omitempty"`
	// Usage leaves out the verdicts that came from the ResultsFile.
	Usage reasoning.Usage `json:"usage"`
	// Labelled counts the labelled replies, or pairs of them, and Agreed those on which the
	// judge has the same verdict. Interval is Wilson's, for the share.
	Labelled int      `json:"labelled"`
	Agreed   int      `json:"agreed"`
	Interval Interval `json:"interval"`
	// Lenient counts the bad replies that it passed or preferred.
	Lenient int `json:"lenient"`
}

// A Preference says how a judge finds one reply beside another.
type Preference string

// The preferences.
const (
	PreferenceBetter Preference = "better"
	PreferenceWorse  Preference = "worse"
	PreferenceTie    Preference = "tie" // or the verdict changed with the order
)

// A bench is a Judge at work in one Run.
type bench struct {
	Judge
	engine  *reasoning.Engine
	setup   string
	journal *journal // nil if there is no ResultsFile

	mu       sync.Mutex
	verdicts map[string]string // by their keys
	summary  JudgeSummary
}

func newBench(j Judge, e *reasoning.Engine) *bench {
	engine := &reasoning.Engine{
		LLM:            cmp.Or(j.LLM, e.LLM),
		Prompts:        e.Prompts,
		Budget:         e.Budget,
		Prices:         e.Prices,
		Effort:         e.Effort,
		MaxReplyTokens: e.MaxReplyTokens,
		Observer:       e.Observer,
	}
	model := cmp.Or(j.Model, llm.ModelName(engine.LLM))
	return &bench{
		Judge:    j,
		engine:   engine,
		setup:    digest(model, j.Rubric, j.Pairs, promptsOfJudge(e.Prompts)),
		verdicts: map[string]string{},
		summary:  JudgeSummary{Model: model},
	}
}

func promptsOfJudge(all map[string]string) map[string]string {
	own := map[string]string{}
	for name, text := range all {
		if strings.HasPrefix(name, "eval.") {
			own[name] = text
		}
	}
	return own
}

func (b *bench) grade(ctx context.Context, q *Question, reply string) (good bool, err error) {
	verdict, err := b.ask(ctx, q, "eval.grade", prompt.Values{"reply": reply}, reasoning.YesNo)
	return verdict == "yes", err
}

var eitherReply = reasoning.OneOf("A", "B")

// compare says how reply stands beside rival.
func (b *bench) compare(ctx context.Context, q *Question, reply, rival string) (Preference, error) {
	switch {
	case reply == rival:
		return PreferenceTie, nil
	case reply == "":
		return PreferenceWorse, nil
	case rival == "":
		return PreferenceBetter, nil
	}
	asFirst, err := b.ask(ctx, q, "eval.compare", prompt.Values{"a": reply, "b": rival}, eitherReply)
	if err != nil {
		return "", err
	}
	asSecond, err := b.ask(ctx, q, "eval.compare", prompt.Values{"a": rival, "b": reply}, eitherReply)
	switch {
	case err != nil:
		return "", err
	case asFirst == asSecond:
		return PreferenceTie, nil
	case asFirst == "A":
		return PreferenceBetter, nil
	}
	return PreferenceWorse, nil
}

// ask returns the judge's answer to the prompt of the given name, or the one that it gave before.
func (b *bench) ask(ctx context.Context, q *Question, name string, values prompt.Values, format reasoning.Format) (string, error) {
	key := digest(q.key(b.setup), name, values)
	b.mu.Lock()
	verdict, isKnown := b.verdicts[key]
	b.mu.Unlock()
	if isKnown {
		return verdict, nil
	}

	judge := func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
		prompts := prompt.From(run)
		values["request"] = prompts.Render("eval.request", prompt.Values{"request": transcriptOf(q, prompts)})
		values["standard"] = b.standardFor(q, prompts)
		values["format"] = prompts.Render("eval.verdict", prompt.Values{"description": run.Wording(task).Description})
		options := format.Options()
		if format == reasoning.YesNo {
			options = []string{"yes", "no"}
		}
		req := llm.Request{Messages: task.Prompt(prompts.Render(name, values)), Schema: schema.OneOf(options).Wrap()}
		return run.With(reasoning.CallSettings{Model: b.Model}).WithoutThinking().Answer(ctx, task, req)
	}
	task := reasoning.Task{Question: q.Text, Format: format, Strategy: reasoning.StrategyFunc("judge", judge)}
	trace, err := b.engine.Solve(ctx, task)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.summary.Usage = b.summary.Usage.Add(trace.Usage)
	if err != nil {
		return "", fmt.Errorf("the judge has no verdict: %w", err)
	}
	b.verdicts[key] = trace.Answer
	return trace.Answer, b.journal.add(entry{Verdict: &storedVerdict{Key: key, Answer: trace.Answer}})
}

// transcriptOf returns all that a reply to q was written for.
func transcriptOf(q *Question, prompts prompt.Renderer) string {
	task := q.Task()
	messages := task.Prompt(q.Text)
	var turns []string
	for _, m := range messages {
		switch {
		case len(messages) == 1 || m.Role == llm.RoleSystem || m.Role == llm.RoleTool:
			turns = append(turns, m.Content)
		case m.Role == llm.RoleUser:
			turns = append(turns, prompts.Render("memory.user", prompt.Values{"text": m.Content}))
		default:
			turns = append(turns, prompts.Render("memory.assistant", prompt.Values{"text": m.Content}))
		}
	}
	return strings.Join(turns, "\n\n")
}

// standardFor says what a good reply to q is like.
func (b *bench) standardFor(q *Question, prompts prompt.Renderer) string {
	var parts []string
	if rubric := strings.TrimSpace(b.Rubric + "\n" + q.Rubric); rubric != "" {
		parts = append(parts, prompts.Render("eval.rubric", prompt.Values{"rubric": rubric}))
	}
	if q.Answer != "" {
		references := strings.Join(append([]string{q.Answer}, q.Also...), "\n")
		parts = append(parts, prompts.Render("eval.reference", prompt.Values{"reference": references}))
	}
	return cmp.Or(strings.Join(parts, "\n"), prompts.Render("eval.standard", nil))
}

// checkLabels sets the judge's verdicts on q's labelled replies beside the labels.
func (b *bench) checkLabels(ctx context.Context, q *Question) error {
	if isPair := len(q.Labelled) == 2 && q.Labelled[0].Good != q.Labelled[1].Good; isPair && b.Pairs {
		better, worse := q.Labelled[0], q.Labelled[1]
		if worse.Good {
			better, worse = worse, better
		}
		preference, err := b.compare(ctx, q, better.Text, worse.Text)
		if err == nil {
			b.countLabel(preference == PreferenceBetter, preference == PreferenceWorse)
		}
		return err
	}
	for _, reply := range q.Labelled {
		good, err := b.grade(ctx, q, reply.Text)
		if err != nil {
			return err
		}
		b.countLabel(good == reply.Good, good && !reply.Good)
	}
	return nil
}

func (b *bench) countLabel(agreed, lenient bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.summary
	s.Labelled++
	if agreed {
		s.Agreed++
	}
	if lenient {
		s.Lenient++
	}
	s.Interval = wilson(s.Agreed, s.Labelled)
}
