// Package eval measures which strategy pays on your own questions.
//
// An [Experiment] runs named strategies over labelled questions, and its [Report] has
// accuracy with intervals, what each strategy costs, how far its confidence can be
// trusted, and a recommendation:
//
//	questions, err := eval.Load("questions.csv", eval.ReadOptions{})
//	experiment := eval.Experiment{Engine: engine, Strategies: []string{"direct", "cot", "consistency"}}
//	report, err := experiment.Run(ctx, questions)
//	fmt.Println(report)
package eval

import (
	"cmp"
	"context"
	"slices"

	"github.com/reasoning/reasoning"
)

// An Experiment compares strategies. Engine and Strategies are required.
type Experiment struct {
	Engine *reasoning.Engine
	// Strategies are names that the Engine knows.
	Strategies []string
	// Grade judges each run that has an answer, and is called concurrently. Its error
	// counts as the run's. Default: what the [Question] says of a right reply.
	Grade func(ctx context.Context, q Question, trace *reasoning.Trace) (right bool, err error)
	// Judge, if there is no Grade, has a model grade the open replies.
	Judge *Judge
	// Parallel is how many runs go on at once. Default 4.
	Parallel int
	// KeepReplies puts the text and the working of each reply in its Result.
	KeepReplies bool

	// ResultsFile, if set, gets each result as it comes. A later Run with the same file
	// asks only what is missing or ended in an error. Results are used again only for
	// the same question, answer, model, Engine settings, strategy and Setup, and none is
	// removed. While one Run has the file, another is refused.
	ResultsFile string
	// Setup stands for what else the results depend on, such as the code of your own
	// strategies and grader. Change it when that changes; Report.Notes says where it might have.
	Setup string

	// OnResult is told of each result, one at a time. For a result from the file, the
	// trace is nil.
	OnResult func(Result, *reasoning.Trace)
}

// Run puts each question to each strategy. It stops early if ctx ends, or on an error
// that every further run would share, such as a bad key. Then the report of what was
// done comes with the error; it is never nil.
func (x Experiment) Run(ctx context.Context, questions []Question) (*Report, error) {
	r := &runner{Experiment: x, questions: questions}
	err := r.run(ctx)
	done := slices.DeleteFunc(r.results, func(r Result) bool { return r.Outcome == "" })
	for i := range done { // a tuning finds its stored rewrites by these
		done[i].Key = cmp.Or(r.storedKeys[done[i].Key], done[i].Key)
	}
	report := Summarize(done)
	report.Notes = r.notes
	if len(r.results) > 0 {
		report.asked = askedBy(x.Engine, questions)
	}
	if r.bench != nil {
		report.Judge = &r.bench.summary
	}
	if len(done) < len(r.results) || err != nil && r.bench != nil {
		report.Unfinished = true
		report.Recommendation = Recommendation{
			Best:   report.Recommendation.Best,
			TooFew: true,
			Why:    whyUnfinished,
		}
	}
	return report, err
}

// asked is how an Experiment put its questions, which their results do not say.
type asked struct {
	answer AnswerFormat
	// prompts is the Engine's hash of them, and promptsWithAnswer that after answer is applied to it.
	prompts, promptsWithAnswer string
}

func askedBy(e *reasoning.Engine, questions []Question) asked {
	answer, applied := AnswerFormatOf(questions), *e
	answer.Apply(&applied)
	return asked{answer: answer, prompts: e.Conditions().Prompts, promptsWithAnswer: applied.Conditions().Prompts}
}
