package reasoning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// pick has a model choose the most consistent of replies that cannot be counted. The
// confidence is the share of all samples that it says agree.
func (s SelfConsistency) pick(ctx context.Context, run *Run, prompts prompt.Renderer, p *poll) (Result, error) {
	result, agreeing, err := askForPick(ctx, run.WithLastCall(), prompts, p.task, p.answered)
	result.Confidence = Confidence{}
	if agreeing > 0 {
		result.Confidence = Confidence{Value: float64(agreeing) / float64(p.drawn), Basis: BasisJudge}
	}
	if err == nil && s.Quorum > max(1, agreeing) {
		err = fmt.Errorf("%w: fewer replies agree than the quorum of %d", ErrUnsure, s.Quorum)
	}
	return result, err
}

// askForPick returns the model's choice, and how many replies it says agree. Failing
// that, it returns the reply that shares the most words with the others, and 0.
func askForPick(
	ctx context.Context, run *Run, prompts prompt.Renderer, task Task, replies []Result,
) (best Result, agreeing int, err error) {
	if len(replies) == 1 {
		return replies[0], 0, nil
	}
	texts := make([]string, len(replies))
	for i, r := range replies {
		texts[i] = r.Text
	}
	text := prompts.Render("consistency.pick", prompt.Values{
		"question": task.Question,
		"replies":  prompts.Numbered("consistency.reply", texts, 4000),
	})
	outOfRange := func(n int) bool { return n < 1 || n > len(replies) }
	req := llm.Request{Label: "pick", Messages: []llm.Message{llm.User(text)}, Schema: reply.PickSchema}
	pick, err := AskFor(ctx, run.WithoutThinking(), task, req, func(pick reply.Pick) error {
		if outOfRange(pick.Best) {
			return prompt.NewFeedback("consistency.bad_pick", prompt.Values{"n": strconv.Itoa(len(replies))})
		}
		return nil
	})
	if err != nil {
		run.Notef("the model's pick is of no use, so the reply that shares the most words with the others is taken")
		if errors.Is(err, ErrNoAnswer) {
			err = nil
		}
		return replies[retrieve.Central(texts)], 0, err
	}

	numbers := slices.DeleteFunc(append(pick.Agreeing, pick.Best), outOfRange)
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	run.Notef("the model picks reply %d, and says that %v agree", pick.Best, numbers)
	return replies[pick.Best-1], len(numbers), nil
}
