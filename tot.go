package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// TreeOfThought searches a tree of partial solutions (Yao et al. 2023). It proposes
// a few next thoughts, judges each, prunes the poor ones and goes on from the best.
// The best path is then written up as the answer. With the defaults that takes at
// most 29 calls in 7 waves, unless it has to backtrack.
//
// A thought with wrong arithmetic is pruned without a call. With Task.Verify, a
// result that passes ends the search, and one that fails sends it back to the
// branches that it had set aside. If every branch is pruned, it asks each parent
// once for other thoughts before it gives up, with [ErrUnsure].
//
// The trace ends with a step of kind [StepTree], which holds every thought.
type TreeOfThought struct {
	// Search is the order of the search. Default: [SearchBreadth].
	Search Search
	// Branches is the number of thoughts to propose from each. Default 3.
	Branches int
	// Depth is the most thoughts on a path. Default 3.
	Depth int
	// Beam is how many thoughts of a level a breadth-first search goes on from.
	// Default: Branches.
	Beam int
	// PruneBelow is the least score that survives. Default 0.3; negative: all do. A
	// thought whose score is unknown survives, and comes after those with one.
	PruneBelow float64
	// MaxExpansions limits how many thoughts are extended or written up, and so
	// the backtracking. Default: three times what a straight search needs;
	// negative: only the budget does.
	MaxExpansions int

	// Sample draws each thought with a call of its own, instead of all in one.
	Sample bool
	// Votes, if above zero, is how many times the judge votes for the best thought of
	// a level, instead of scoring each. The shares rank the thoughts and prune none.
	Votes int
	// JudgeLLM and JudgeModel choose the judge. Default: the model in use.
	JudgeLLM   llm.LLM
	JudgeModel string
	// Of writes up the best path, which it gets in Task.Notes. Default: one call,
	// or [ReAct] if the task has tools.
	Of Strategy

	// Propose, if set, replaces the model as the source of next thoughts. A thought
	// that announces an answer, as "Answer: 24" does, ends its path.
	Propose func(ctx context.Context, task Task, path []string) ([]string, error)
	// Evaluate, if set, replaces the judge and the check of arithmetic. It returns
	// a score from 0 to 1, or NaN. Both functions are called concurrently.
	Evaluate func(ctx context.Context, task Task, path []string) (float64, error)
	// State names where a path has got to. Paths of equal length and state are merged,
	// and judged once. Default: its thoughts, whatever their order, case and spacing.
	State func(path []string) string

	// ProposeTemplate takes {question}, {path} and {n}, and must ask for a list.
	// ScoreTemplate takes {question} and {path}, and must ask for a score as that of
	// [Judged] does. VoteTemplate takes {question} and {choices}, and must ask for
	// the number of one.
	ProposeTemplate, ScoreTemplate, VoteTemplate string
}

// A Search is an order in which to search a tree.
type Search string

// The orders of search.
const (
	SearchBreadth Search = "breadth" // level by level, keeping a beam
	SearchDepth   Search = "depth"   // the best child first, backtracking from dead ends
)

// Name returns "tot".
func (TreeOfThought) Name() string { return "tot" }

// Solve implements [Strategy].
func (t TreeOfThought) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, t.solve)
}

func (t TreeOfThought) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	t, err := t.withDefaults()
	if err != nil {
		return Result{}, err
	}
	prompts, err := prompt.From(run).With(
		prompt.Override{Name: "tot.propose", Template: t.ProposeTemplate},
		prompt.Override{Name: "tot.score", Template: t.ScoreTemplate},
		prompt.Override{Name: "tot.vote", Template: t.VoteTemplate},
	)
	if err != nil {
		return Result{}, err
	}
	writer := run.With(CallSettings{}) // a copy, which goes on streaming
	if task.Verify != nil {
		writer = writer.WithDrafts()
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	s := &search{TreeOfThought: t, run: run, writer: writer, prompts: prompts, task: task}
	s.root, s.seen = &thought{}, map[string]bool{}
	result, err := s.search(ctx)
	summary := "nothing was verified"
	if task.Verify != nil && err == nil {
		summary = "the answer is verified"
	}
	run.Note(Step{Kind: StepTree, Text: summary, Steps: s.root.steps()})
	return result, err
}

func (t TreeOfThought) withDefaults() (TreeOfThought, error) {
	t.Search = cmp.Or(t.Search, SearchBreadth)
	t.Branches = cmp.Or(t.Branches, 3)
	t.Depth = cmp.Or(t.Depth, 3)
	t.Beam = cmp.Or(t.Beam, t.Branches)
	t.PruneBelow = cmp.Or(t.PruneBelow, 0.3)
	t.MaxExpansions = cmp.Or(t.MaxExpansions, 3*(1+t.Beam*t.Depth))

	sized := min(t.Branches, t.Depth, t.Beam) >= 1 && max(t.Branches, t.Votes) <= 1000
	if !sized || t.Search != SearchBreadth && t.Search != SearchDepth {
		return t, errors.New("reasoning: TreeOfThought needs Branches (up to 1000), Depth and Beam above zero, " +
			"and SearchBreadth or SearchDepth")
	}
	if t.MaxExpansions < 0 {
		t.MaxExpansions = math.MaxInt
	}
	if t.Search == SearchDepth {
		t.Beam = 1
	}
	return t, nil
}

// The order of the search.

// A search is one run of a TreeOfThought.
type search struct {
	TreeOfThought
	run      *Run
	writer   *Run // for the call that writes the reply
	prompts  prompt.Renderer
	task     Task
	root     *thought
	seen     map[string]bool
	setAside [][]*thought // survivors that wait for their turn, the latest level last
	spent    int          // expansions

	fallback Result // the first rejected result, or the first with an answer; failure is its error
	failure  error
	// rejection tells the model of the latest answer that failed Verify.
	rejection string
}

func (s *search) search(ctx context.Context) (Result, error) {
	front := []*thought{s.root}
	for len(front) > 0 && s.spent < s.MaxExpansions {
		if best := front[0]; best.leaf { // only then is there anything to write up
			s.spent++
			result, err := s.writeUp(ctx, best)
			if isRejected := best.fate == FateFailed; !isRejected { // it has passed, or the error is not its fault
				return result, err
			}
			front = front[1:]
		} else {
			kids, err := s.extend(ctx, s.toExtend(front))
			if err != nil {
				return s.fallback, err
			}
			if result, done, err := s.tryAnswers(ctx, kids); done {
				return result, err
			}
			if err := s.judge(ctx, kids); err != nil {
				return s.fallback, err
			}
			front = s.takeBeam(survivors(append(kids, front...)))
		}
		if len(front) == 0 {
			front = s.backtrack()
		}
	}
	return s.giveUp(ctx)
}

// toExtend returns the unfinished thoughts of front that there are expansions for, and spends those.
func (s *search) toExtend(front []*thought) []*thought {
	open := slices.DeleteFunc(slices.Clone(front), func(t *thought) bool { return t.leaf })
	open = open[:min(len(open), s.MaxExpansions-s.spent)]
	s.spent += len(open)
	return open
}

// survivors returns the thoughts that the search can go on from, the best first.
func survivors(thoughts []*thought) []*thought {
	thoughts = slices.DeleteFunc(thoughts, func(t *thought) bool {
		extended := t.asked > 0 && !t.leaf
		return t.fate != "" || extended
	})
	slices.SortStableFunc(thoughts, rank)
	return thoughts
}

// takeBeam returns the beam of ranked thoughts, and sets the rest aside.
func (s *search) takeBeam(ranked []*thought) []*thought {
	if len(ranked) <= s.Beam {
		return ranked
	}
	s.setAside = append(s.setAside, ranked[s.Beam:])
	return ranked[:s.Beam:s.Beam]
}

// backtrack returns the thoughts that were set aside last or, if there are none,
// the deepest that have been extended only once.
func (s *search) backtrack() []*thought {
	if n := len(s.setAside); n > 0 {
		ranked := s.setAside[n-1]
		s.setAside = s.setAside[:n-1]
		s.run.Notef("a dead end: backtracking to level %d", len(ranked[0].path))
		return s.takeBeam(ranked)
	}
	if s.Propose != nil { // it would give the same thoughts again
		return nil
	}
	again := s.root.find(func(t *thought) bool { return t.asked == 1 && t.fate == "" && !t.leaf })
	if len(again) > 0 {
		s.run.Notef("every branch is a dead end: asking for other thoughts")
	}
	return again[:min(len(again), s.Beam)]
}

// add makes a child of parent, and reports whether it is new.
func (s *search) add(parent *thought, text string) (*thought, bool) {
	kid := &thought{text: text, parent: parent, path: append(slices.Clip(parent.path), text)}
	parent.kids = append(parent.kids, kid)
	state := fmt.Sprint(len(kid.path), " ", s.stateOf(kid))
	saidBefore := func(earlier string) bool { return plainForm(earlier) == plainForm(text) }
	if s.seen[state] || s.Propose == nil && slices.ContainsFunc(parent.path, saidBefore) {
		kid.fate = FateMerged
		return kid, false
	}
	s.seen[state] = true
	kid.leaf = len(kid.path) == s.Depth || kid.announcesAnswer()
	return kid, true
}

func (s *search) stateOf(t *thought) string {
	if s.State != nil {
		return s.State(t.path)
	}
	t.bag = append(slices.Clone(t.parent.bag), plainForm(t.text))
	slices.Sort(t.bag)
	return strings.Join(t.bag, "\n")
}

// tryAnswers verifies the thoughts that announce an answer, which costs no call. It
// reports whether that ends the search.
func (s *search) tryAnswers(ctx context.Context, kids []*thought) (result Result, done bool, err error) {
	for _, kid := range kids {
		if s.task.Verify == nil || !kid.announcesAnswer() {
			continue
		}
		result, err := kid.ownResult(s.task.Format)
		if err != nil {
			continue
		}
		result.Working = strings.TrimSpace(strings.Join(kid.parent.path, "\n") + "\n" + result.Working)
		result, err = s.verifyThought(ctx, kid, result, nil)
		if kid.fate != FateFailed {
			return result, true, err
		}
	}
	return Result{}, false, nil
}

// writeUp makes an answer of the path to t.
func (s *search) writeUp(ctx context.Context, t *thought) (Result, error) {
	own, err := t.ownResult(s.task.Format)
	announced := err == nil && t.announcesAnswer()
	result := own
	if needsModel := !announced || s.Propose == nil || s.Of != nil; needsModel {
		result, err = s.conclude(ctx, t)
	}
	result.Working = strings.TrimSpace(strings.Join(t.path, "\n") + "\n" + result.Working)
	result.Confidence = t.score
	if announced && !SameAnswer(own.Answer, result.Answer, s.task.Format) {
		result.Confidence = Confidence{} // the score was for another answer
	}
	return s.verifyThought(ctx, t, result, err)
}

// conclude has the model answer the task, given the path to t.
func (s *search) conclude(ctx context.Context, t *thought) (Result, error) {
	task := s.task
	task.Verify = nil // verifyThought does that
	if len(t.path) > 0 {
		path := s.prompts.Numbered("tot.step", t.path, prompt.MaxQuoted)
		task = task.WithNotes(s.prompts.Render("tot.path", prompt.Values{"path": path}))
	}
	task = task.WithNotes(s.rejection)
	if of := cmp.Or(s.Of, reActOr(task, nil)); of != nil {
		return s.run.Delegate(ctx, Named("conclude", of), task)
	}
	return Findings{}.Conclude(ctx, s.writer, task)
}

// verifyThought verifies the result of t, and marks t as chosen or as failed. It leaves t
// unmarked if the error is not t's fault.
func (s *search) verifyThought(ctx context.Context, t *thought, result Result, err error) (Result, error) {
	if err == nil {
		result, err = s.run.Verify(ctx, s.task, result)
	}
	if errors.Is(err, ErrUnverified) {
		s.rejection = s.prompts.Render("tot.rejected", prompt.Values{
			"answer":  s.prompts.Clip(result.Answer, prompt.MaxQuoted),
			"failure": s.prompts.Clip(verifyFailure(err), prompt.MaxQuoted),
		})
	}
	switch {
	case err == nil:
		for ; t != nil; t = t.parent {
			t.fate = FateChosen
		}
	case errors.Is(err, ErrUnverified) || errors.Is(err, ErrNoAnswer) && result.Stop != StopQuestion:
		t.fate, t.why = FateFailed, err.Error()
		if s.failure == nil || s.fallback.Answer == "" && result.Answer != "" {
			s.fallback, s.failure = result, err
		}
	case s.fallback.Answer != "":
		return s.fallback, err
	}
	return result, err
}

// giveUp returns the best that can be made of a search that reached no end.
func (s *search) giveUp(ctx context.Context) (Result, error) {
	if s.failure != nil {
		return s.fallback, s.failure
	}
	why := fmt.Errorf("%w: every branch of the search was pruned", ErrUnsure)
	if s.spent >= s.MaxExpansions {
		why = fmt.Errorf("%w: the search reached its limit of %d expansions; raise MaxExpansions",
			ErrBudget, s.MaxExpansions)
	}
	if s.Propose != nil && s.Of == nil { // a model that has had no part in it should not guess
		if s.task.Verify != nil {
			return Result{}, fmt.Errorf("%w: no path led to an answer: %w", ErrUnverified, why)
		}
		return Result{}, why
	}
	result, err := s.writeUp(ctx, s.root.find(func(t *thought) bool { return t.fate == "" })[0])
	if err == nil && s.task.Verify == nil {
		return result, why
	}
	return result, err
}

// Proposing and judging thoughts.

// describePath returns the path to t, to follow a colon.
func (s *search) describePath(t *thought) string {
	if len(t.path) == 0 {
		return s.prompts.Render("tot.no_steps", nil)
	}
	return "\n" + s.prompts.Numbered("tot.step", t.path, prompt.MaxQuoted)
}

// extend proposes from all the open thoughts at once, and returns the new ones. A call
// that fails costs only its own branch. The error is for when all fail, or no further call can succeed.
func (s *search) extend(ctx context.Context, open []*thought) ([]*thought, error) {
	callsEach := 1
	if s.Sample && s.Propose == nil {
		callsEach = s.Branches
	}
	texts := make([][]string, callsEach*len(open))
	errs := make([]error, len(texts))
	all := s.run.Each(ctx, "propose", len(texts), func(ctx context.Context, run *Run, i int) error {
		texts[i], errs[i] = s.propose(ctx, run, open[i/callsEach], s.Branches/callsEach)
		return errs[i]
	})
	if allFailed := !slices.Contains(errs, nil); allFailed || s.run.Futile(ctx, all) || ctx.Err() != nil {
		return nil, cmp.Or(cmp.Or(errs...), context.Cause(ctx))
	}

	var kids []*thought
	for i, parent := range open {
		proposed := slices.Concat(texts[i*callsEach : (i+1)*callsEach]...)
		repeats := 0
		for _, text := range proposed {
			if kid, fresh := s.add(parent, text); fresh {
				kids = append(kids, kid)
			} else if slices.Contains(parent.path, text) {
				repeats++
			}
		}
		parent.asked++
		// A model with nothing to add to a path has finished it.
		nothingToAdd := s.Propose == nil && errs[i*callsEach] == nil && repeats == len(proposed)
		parent.leaf = nothingToAdd && parent != s.root && parent.asked == 1
	}
	return kids, nil
}

// propose returns up to n thoughts to follow from.
func (s *search) propose(ctx context.Context, run *Run, from *thought, n int) ([]string, error) {
	if s.Propose != nil {
		return s.Propose(ctx, s.task, slices.Clip(from.path))
	}
	req := llm.Request{Messages: s.task.Prompt(s.askForThoughts(from, n))}
	req.Schema = schemaUnless(s.ProposeTemplate, reply.ListSchema("options", n, n))
	var options []string
	// At temperature 0 a small model proposes one thought n times.
	err := run.WithSampling().AskUntil(ctx, s.task, req, func(text string) error {
		options = reply.ReadList(text, s.ProposeTemplate, "options")
		if n == 1 && len(options) > 1 && !strings.Contains(text, "[") {
			options = []string{strings.TrimSpace(text)} // one thought of several sentences
		}
		options = slices.DeleteFunc(options, declines)
		if len(options) == 0 {
			return prompt.NewFeedback("tot.options.none", nil)
		}
		return nil
	})
	if errors.Is(err, ErrNoAnswer) {
		return nil, nil
	}
	return options[:min(n, len(options))], err
}

func declines(text string) bool { return answer.Read(text, &answer.Spec{}).Declined != "" }

func (s *search) askForThoughts(from *thought, n int) string {
	options := s.prompts.Render("tot.options.one", nil)
	if n > 1 {
		options = s.prompts.Render("tot.options.many", prompt.Values{"n": strconv.Itoa(n)})
	}
	text := s.prompts.Render("tot.propose", prompt.Values{
		"question": s.task.Question,
		"path":     s.describePath(from),
		"n":        options,
	})
	if s.rejection != "" {
		text += "\n\n" + s.rejection
	}
	if from.asked == 0 {
		return text
	}
	var tried strings.Builder
	for _, kid := range from.kids {
		tried.WriteString("\n- " + kid.text)
	}
	return text + "\n\n" + s.prompts.Render("tot.tried", prompt.Values{"thoughts": tried.String()})
}

// judge scores the thoughts of a level at once, and prunes.
func (s *search) judge(ctx context.Context, kids []*thought) error {
	var pending []*thought
	for _, kid := range kids {
		if kid.fate == "" && s.Evaluate == nil {
			pruneIfMiscalculated(kid)
		}
		if kid.fate == "" {
			pending = append(pending, kid)
		}
	}
	rate := s.scoreEach
	if s.Votes > 0 && s.Evaluate == nil {
		rate = s.vote
	}
	err := rate(ctx, s.run.With(CallSettings{LLM: s.JudgeLLM, Model: s.JudgeModel}), pending)
	for _, kid := range kids {
		s.run.Note(kid.step())
	}
	if s.run.Futile(ctx, err) || s.Evaluate != nil {
		return err
	}
	return nil // a judge that fails leaves a score unknown
}

func pruneIfMiscalculated(t *thought) {
	if err := CheckArithmetic(t.text); err != nil {
		t.fate, t.why = FatePruned, err.Error()
		t.score = Confidence{Basis: BasisVerifier}
	}
}

func (s *search) scoreEach(ctx context.Context, judge *Run, thoughts []*thought) error {
	return judge.Each(ctx, "judge", len(thoughts), func(ctx context.Context, run *Run, i int) error {
		score, err := s.score(ctx, run, thoughts[i])
		thoughts[i].score = score
		if score.Basis != "" && score.Value < s.PruneBelow {
			thoughts[i].fate = FatePruned
		}
		return err
	})
}

func (s *search) score(ctx context.Context, run *Run, t *thought) (Confidence, error) {
	if s.Evaluate != nil {
		value, err := s.Evaluate(ctx, s.task, slices.Clip(t.path))
		if err != nil || math.IsNaN(value) {
			return Confidence{}, err
		}
		return Confidence{Value: max(0, min(1, value)), Basis: BasisJudge}, nil
	}
	text := s.prompts.Render("tot.score", prompt.Values{"question": s.task.Question, "path": s.describePath(t)})
	req := judging(s.task.Prompt(text), schemaUnless(s.ScoreTemplate, reply.ScoreSchema))
	resp, err := run.WithoutThinking().Generate(ctx, req)
	return scoreIn(resp), err
}

// vote gives each thought its share of the votes. Each voter sees them in another
// order, because judges favour a position.
func (s *search) vote(ctx context.Context, judge *Run, thoughts []*thought) error {
	if len(thoughts) < 2 {
		return nil
	}
	ballots := make([]map[*thought]float64, s.Votes)
	voters := judge.WithSampling().WithoutThinking()
	err := voters.Each(ctx, "vote", s.Votes, func(ctx context.Context, run *Run, i int) (err error) {
		shift := i * max(1, len(thoughts)/s.Votes) % len(thoughts)
		ballots[i], err = s.askVoter(ctx, run, slices.Concat(thoughts[shift:], thoughts[:shift]))
		return err
	})
	if !slices.ContainsFunc(ballots, func(ballot map[*thought]float64) bool { return len(ballot) > 0 }) {
		return err
	}
	for _, t := range thoughts {
		votes := 0.0
		for _, ballot := range ballots {
			votes += ballot[t]
		}
		t.score = Confidence{Value: votes / float64(s.Votes), Basis: BasisJudge}
	}
	return err
}

// askVoter returns one vote, divided among the thoughts by their probabilities if the server gives any.
func (s *search) askVoter(ctx context.Context, run *Run, choices []*thought) (map[*thought]float64, error) {
	paths := make([]string, len(choices))
	for i, t := range choices {
		paths[i] = strings.Join(t.path, " ")
	}
	text := s.prompts.Render("tot.vote", prompt.Values{
		"question": s.task.Question,
		"choices":  s.prompts.Numbered("tot.choice", paths, prompt.MaxQuoted),
	})
	req := judging(s.task.Prompt(text), schemaUnless(s.VoteTemplate, reply.ChoiceSchema(len(choices))))
	resp, err := run.Generate(ctx, req)
	ballot := map[*thought]float64{}
	for n, share := range reply.ChoiceIn(resp) {
		if n >= 1 && n <= len(choices) {
			ballot[choices[n-1]] = share
		}
	}
	return ballot, err
}

// The tree.

// A thought is a node of the search tree.
type thought struct {
	text   string
	path   []string
	bag    []string // the path in plain form, sorted
	parent *thought
	kids   []*thought
	score  Confidence
	fate   Fate
	why    string
	leaf   bool // it is to be written up, and not extended
	asked  int  // how often it has been extended
}

// rank orders thoughts by score, the best first and unknown scores last.
func rank(a, b *thought) int {
	value := func(t *thought) float64 {
		if t.score.Basis == "" {
			return -1
		}
		return t.score.Value
	}
	return cmp.Compare(value(b), value(a))
}

// find returns the thoughts under and at t that fit, the deepest and best first.
func (t *thought) find(fits func(*thought) bool) []*thought {
	var found []*thought
	for queue := []*thought{t}; len(queue) > 0; {
		next := queue[0]
		queue = append(queue[1:], next.kids...)
		if fits(next) {
			found = append(found, next)
		}
	}
	slices.SortStableFunc(found, func(a, b *thought) int { return cmp.Or(len(b.path)-len(a.path), rank(a, b)) })
	return found
}

// announcesAnswer reports whether t says what the answer is, which ends its path.
func (t *thought) announcesAnswer() bool { return answer.Read(t.text, &answer.Spec{}).Marked }

// ownResult reads t as a reply.
func (t *thought) ownResult(f Format) (Result, error) {
	return ReadReply(llm.Response{Message: llm.Assistant(t.text)}, Task{Format: f})
}

// plainForm is what is left of a thought without its case, spacing and full stop.
func plainForm(text string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(text), " ")), ".")
}

func (t *thought) steps() []Step {
	var steps []Step
	for _, kid := range t.kids {
		step := kid.step()
		step.Steps = kid.steps()
		steps = append(steps, step)
	}
	return steps
}

func (t *thought) step() Step {
	return Step{Kind: StepThought, Text: t.text, Confidence: t.score, Fate: t.fate, Error: t.why}
}
