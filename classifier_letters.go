package reasoning

import (
	"context"
	"errors"

	"github.com/reasoning/reasoning/internal/prompt"
)

// lettersByProgram has a program do work on letters, and runs a second strategy if no program
// gives an answer.
type lettersByProgram struct{ program, then Strategy }

func (s lettersByProgram) Name() string { return s.program.Name() }

func (lettersByProgram) Transparent() bool { return true }

func (s lettersByProgram) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	// Unless it is told, a model's program puts "Zoe" before "ann".
	ignoringCase := task
	ignoringCase.Question += "\n\n" + prompt.From(run).Render("program.letters", nil)
	result, err := run.Delegate(ctx, s.program, ignoringCase)
	if !errors.Is(err, ErrNoAnswer) || run.Halted(ctx, err) || task.checkRepeatable() != nil {
		return result, err
	}
	run.Notef("no program gave an answer, so %s takes over", s.then.Name())
	return run.Delegate(ctx, s.then, task)
}

// isOnlyArithmetic reports whether s is a Program with no Evaluator.
func isOnlyArithmetic(s Strategy) bool {
	program, isProgram := s.(Program)
	return isProgram && program.Evaluator == nil
}
