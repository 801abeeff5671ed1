package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// This file tries reflection and best-of-N on HumanEval (Chen et al. 2021). It runs the
// model's code in Python, with no sandbox.

type codeProblem struct {
	ID       string `json:"task_id"`
	Prompt   string
	Test     string
	Function string `json:"entry_point"`
}

func codeSet() (set, error) {
	if *humanEval == "" {
		return set{}, errors.New("the set code needs -humaneval; it runs the model's code, so use a machine that can be thrown away")
	}
	problems, err := jsonl.Read[codeProblem](*humanEval)
	if err != nil {
		return set{}, err
	}
	var questions []eval.Question
	byQuestion := map[string]codeProblem{}
	for i := 0; i < len(problems); i += 4 { // the later ones are harder
		p := problems[i]
		text := "Complete this Python function.\n\n```python\n" + strings.TrimSpace(p.Prompt) + "\n```"
		byQuestion[text] = p
		questions = append(questions, eval.Question{ID: fmt.Sprint(i), Text: text, Answer: "code that passes", Format: reasoning.Code("python")})
	}
	passes := check(func(ctx context.Context, question string, reply reasoning.Result) error {
		return byQuestion[question].run(ctx, reply.Answer)
	})
	return set{
		name:       "code",
		questions:  questions,
		strategies: []string{"bare", "bare-again", "revised"},
		own: map[string]reasoning.Strategy{
			"bare-again": passes.verifying(reasoning.BestOf{Of: reasoning.Bare{}, N: 4}, reasoning.Budget{}),
			"revised":    passes.verifying(reasoning.Reflection{Of: greedyBare}, reasoning.Budget{}),
		},
		grade: passes.grade,
	}, nil
}

// run returns the failing line and the error that Python prints, if code fails the tests.
func (p codeProblem) run(ctx context.Context, code string) error {
	folder, err := os.MkdirTemp("", "code")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	program := strings.Join([]string{p.Prompt, code, p.Test, "check(" + p.Function + ")"}, "\n\n")
	if err := os.WriteFile(folder+"/test.py", []byte(program), 0o600); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	python := exec.CommandContext(ctx, "python3", "test.py")
	python.Dir, python.WaitDelay = folder, time.Second
	var complaint strings.Builder
	python.Stderr = &complaint
	switch err := python.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("the tests did not end")
	}
	return errors.New(strings.ReplaceAll(lastFailure(complaint.String()), "candidate", p.Function))
}

// lastFailure returns the end of a traceback, without the names of files, which differ from run to run.
func lastFailure(traceback string) string {
	var lines []string
	for line := range strings.Lines(traceback) {
		line = strings.TrimSpace(line)
		if strings.Trim(line, "^~") != "" && !strings.HasPrefix(line, `File "`) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-2):], "\n")
}
