package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/ridge"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// A Classifier is a strategy that gives a question its label with no call to a language model.
// It is kernel ridge regression on embeddings, or without those on runs of letters.
//
// Its confidence has [reasoning.BasisMargin]. It has no answer to a task with more than a question to read.
// One that was fitted with embeddings needs the same model as Engine.Embeddings.
type Classifier struct {
	model *ridge.Model
	// identity tells one fit from another, in the keys of stored results.
	identity string
	// setting is a digest of the system messages of the rows that a Tuner has fitted it to, or "" if they had none.
	setting string
}

const classifierName = "classifier"

// FitClassifier fits one to the questions and answers of examples. Embeddings may be nil.
func FitClassifier(ctx context.Context, examples []reasoning.Example, embeddings *reasoning.Embeddings) (*Classifier, error) {
	questions, labels := make([]string, len(examples)), make([]string, len(examples))
	for i, example := range examples {
		questions[i], labels[i] = example.Question, example.Answer
	}
	texts, err := embedded(ctx, questions, embeddings)
	if err != nil {
		return nil, err
	}
	model, err := ridge.Fit(texts, labels)
	if err != nil {
		return nil, fmt.Errorf("tune: %w", err)
	}
	return &Classifier{model: model, identity: digest(questions, labels, embeddings.ModelName())}, nil
}

func embedded(ctx context.Context, questions []string, embeddings *reasoning.Embeddings) ([]ridge.Text, error) {
	texts := make([]ridge.Text, len(questions))
	for i, question := range questions {
		texts[i].Text = question
	}
	if embeddings == nil {
		return texts, nil
	}
	vectors, err := embeddings.Embed(ctx, questions)
	for i, vector := range vectors {
		texts[i].Vector = vector
	}
	return texts, err
}

// Name returns "classifier".
func (*Classifier) Name() string { return classifierName }

// Solve implements [reasoning.Strategy].
func (c *Classifier) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	return run.Guard(ctx, task, c.solve)
}

func (c *Classifier) solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	if c.model == nil {
		return reasoning.Result{}, errors.New("tune: the Classifier is not fitted; use FitClassifier")
	}
	if !isOnlyAQuestion(&task) || settingOf(task.History) != c.setting {
		return reasoning.Result{}, fmt.Errorf("%w: a classifier reads only the question, and this task has more than its rows had", reasoning.ErrNoAnswer)
	}
	var embeddings *reasoning.Embeddings
	if c.model.NeedsVectors() {
		if embeddings = run.Embeddings(); embeddings == nil {
			return reasoning.Result{}, errNoEmbeddings
		}
	}
	texts, err := embedded(ctx, []string{task.Question}, embeddings)
	if err != nil {
		return reasoning.Result{}, err
	}
	label, margin, err := c.model.Label(texts[0])
	if err != nil {
		return reasoning.Result{}, fmt.Errorf("tune: %w (%w)", err, llm.ErrUnknownModel)
	}
	if margin == 0 {
		return reasoning.Result{}, fmt.Errorf("%w: the question is like none of the classifier's rows", reasoning.ErrNoAnswer)
	}
	return reasoning.Result{Answer: label, Confidence: reasoning.Confidence{Value: margin, Basis: reasoning.BasisMargin}}, nil
}

func isOnlyAQuestion(task *reasoning.Task) bool {
	isTurn := func(m llm.Message) bool { return m.Role != llm.RoleSystem }
	return task.Document == "" && len(task.Passages)+len(task.Images) == 0 && !slices.ContainsFunc(task.History, isTurn)
}

func settingOf(history []llm.Message) (setting string) {
	for _, message := range history {
		setting = digest(setting, message.Content)
	}
	return setting
}

// suitClassifier reports whether a classifier could read all the rows, and they are of one job.
func suitClassifier(rows []eval.Question) bool {
	return !slices.ContainsFunc(rows, func(q eval.Question) bool {
		task := q.Task()
		return !isOnlyAQuestion(&task) || q.Calls != nil || settingOf(q.History) != settingOf(rows[0].History)
	})
}

var classifierFormat = store.Format{Name: "reasoning-classifier", Version: 1}

type classifierFile struct {
	Identity string       `json:"identity"`
	Setting  string       `json:"setting,omitempty"`
	Model    *ridge.Model `json:"model"`
}

// MarshalJSON writes c in a versioned format. Without embeddings, that has up to 2,000 of its questions.
func (c *Classifier) MarshalJSON() ([]byte, error) {
	return classifierFormat.Marshal(classifierFile{Identity: c.identity, Setting: c.setting, Model: c.model})
}

// UnmarshalJSON reads a classifier of this release or an earlier one.
func (c *Classifier) UnmarshalJSON(data []byte) error {
	var file classifierFile
	if err := classifierFormat.Unmarshal(data, &file); err != nil {
		return err
	}
	c.identity, c.setting, c.model = file.Identity, file.Setting, file.Model
	return nil
}

// tryClassifier measures a classifier that is fitted to the training rows, which costs no call.
func (s *search) tryClassifier(ctx context.Context) error {
	if !s.hasClasses || s.NoClassifier || s.isPerfect() || !suitClassifier(s.splits.all()) {
		return nil
	}
	c := candidate{tuning: s.untuned.tuning, strategy: classifierName}
	c.tuning.Examples, c.tuning.NearestExamples = nil, 0
	var err error
	if c.tuning.Classifier, err = s.fitTo(ctx, examplesOf(s.splits.Train)); c.tuning.Classifier == nil {
		return err
	}
	const name = "a local classifier"
	if c.results, err = s.measure(ctx, name, c, s.splits.Validation); err == nil {
		s.keepIfBetter(name, c)
	}
	return err
}

// fitTo returns nil if the answers of the examples are no labels.
func (s *search) fitTo(ctx context.Context, examples []reasoning.Example) (classifier *Classifier, err error) {
	if repeatLikeLabels(examples) {
		classifier, err = FitClassifier(ctx, examples, s.Engine.Embeddings)
	}
	if classifier != nil {
		classifier.setting = settingOf(s.splits.Train[0].History)
	}
	return classifier, err
}

func repeatLikeLabels(examples []reasoning.Example) bool {
	const rowsPerLabel, maxLabels = 2, 1000
	labels := map[string]bool{}
	for _, example := range examples {
		labels[example.Answer] = true
	}
	return len(labels) >= 2 && len(labels) <= min(maxLabels, len(examples)/rowsPerLabel)
}
