package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/ollama"
)

type problem struct{ Question, Answer string }

func (p problem) check() error {
	if p.Question == "" || p.Answer == "" {
		return errors.New(`it needs a "question" and an "answer"`)
	}
	return nil
}

// tunedOn is how many questions at the start of the file were looked at while the
// strategy was written, and so are not measured on.
const tunedOn = 40

// measureReflection counts the answers that unaided self-critique changes, on a
// live Ollama. Its calls are recorded, so that a run can be stopped and resumed.
func measureReflection(w io.Writer, o options) error {
	problems, err := load[problem](o.dir, "tasks/svamp")
	if err != nil {
		return err
	}
	problems = problems[min(len(problems), tunedOn):min(len(problems), tunedOn+max(0, o.questions))]
	rec, err := llmtest.Open(o.recording)
	if errors.Is(err, fs.ErrNotExist) {
		rec, err = &llmtest.Recording{}, nil
	}
	if err != nil {
		return err
	}
	model := rec.Record(ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("REASONING_MODEL")}))
	// Through the cache, both variants see the same drafts, critiques and revisions.
	engine := &reasoning.Engine{LLM: llm.WithCache(model, llm.Cache{MaxEntries: 1 << 20})}

	var saving sync.Mutex
	header(w, "Reflection", "Right at first", "Right at last", "Right → wrong", "Wrong → right", "Calls")
	for _, trust := range []bool{true, false} {
		type outcome struct {
			first, last bool
			calls       int
			err         error
		}
		var first, last, spoiled, mended, calls int
		for _, out := range inParallel(len(problems), func(i int) outcome {
			p := problems[i]
			trace, err := engine.Solve(context.Background(), reasoning.Task{Question: p.Question, Format: reasoning.Number, Strategy: reasoning.Reflection{Of: reasoning.CoT{MaxSteps: 4}, TrustCritic: trust}})
			if errors.Is(err, reasoning.ErrNoAnswer) {
				err = nil // a wrong answer, and no failure of the measurement
			}
			out := outcome{last: reasoning.SameAnswer(trace.Answer, p.Answer, reasoning.Number), calls: trace.Usage.Calls}
			for step := range trace.All() {
				if step.Kind == reasoning.StepStrategy && step.Label == "reflection/cot" {
					out.first = reasoning.SameAnswer(step.Answer, p.Answer, reasoning.Number)
				}
			}
			saving.Lock()
			defer saving.Unlock()
			out.err = errors.Join(err, rec.Save(o.recording))
			return out
		}) {
			if out.err != nil {
				return out.err
			}
			one := map[bool]int{true: 1}
			first, last, calls = first+one[out.first], last+one[out.last], calls+out.calls
			spoiled, mended = spoiled+one[out.first && !out.last], mended+one[!out.first && out.last]
		}
		fmt.Fprintf(w, "| %s | %d of %d | %d | %d | %d | %.1f |\n", map[bool]string{true: "TrustCritic", false: "default"}[trust],
			first, len(problems), last, spoiled, mended, float64(calls)/float64(max(1, len(problems))))
	}
	return nil
}
