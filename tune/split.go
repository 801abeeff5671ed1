package tune

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/prompt"
)

// Splits are the three uses of labelled rows. No question may be in two of them.
type Splits struct {
	// Train has the examples, and the failures that the rewriter reads.
	Train []eval.Question
	// Validation decides which changes are kept.
	Validation []eval.Question
	// Test is asked only at the end.
	Test []eval.Question
	// KeepTest keeps the Test rows out of the tuning. Otherwise they become examples once they have served.
	KeepTest bool
	// Seed orders the rows that the rewriter reads.
	Seed uint64
}

// SplitOptions size the splits. The zero value gives a fifth of the rows to validation, up
// to 200, and a quarter to the test, up to 500.
type SplitOptions struct {
	Seed             uint64
	Validation, Test int
	// TestRows, if set, are the test, and rows that repeat one of them are left out of the rest.
	TestRows []eval.Question
}

// minRows is the fewest rows that a split may have.
const minRows = 5

// Split deals questions out by the seed. Those that differ only in case, spacing and
// punctuation stay on one side, and a question keeps its side when rows are reordered.
// For validation and the test, only the first of them is kept: a repeat is no more evidence.
// Each class label gets its share of each split.
func Split(questions []eval.Question, opts SplitOptions) (Splits, error) {
	if opts.Validation < 0 || opts.Test < 0 {
		return Splits{}, errors.New("tune: the size of a split is negative; use 0 for the default")
	}
	splits := Splits{Seed: opts.Seed, KeepTest: opts.TestRows != nil}
	inTest := map[string]bool{}
	for _, q := range withIDs(opts.TestRows) {
		if identity := identityOf(&q); !inTest[identity] {
			inTest[identity] = true
			splits.Test = append(splits.Test, q)
		}
	}
	groups := map[string][]eval.Question{} // by a lot that the seed draws for each identity
	for _, q := range withIDs(questions) {
		if identity := identityOf(&q); !inTest[identity] {
			lot := digest(opts.Seed, identity)
			groups[lot] = append(groups[lot], q)
		}
	}

	validation := cmp.Or(opts.Validation, min(200, len(questions)/5))
	test := cmp.Or(len(splits.Test), opts.Test, min(500, len(questions)/4))
	byClass := hasClasses(questions)
	forTest, forValidation := newQuota(groups, test, byClass), newQuota(groups, validation, byClass)
	for _, lot := range slices.Sorted(maps.Keys(groups)) {
		switch group := groups[lot]; {
		case len(splits.Test) < test && forTest.take(group[0].Answer):
			splits.Test = append(splits.Test, group[0])
		case len(splits.Validation) < validation && forValidation.take(group[0].Answer):
			splits.Validation = append(splits.Validation, group[0])
		default:
			splits.Train = append(splits.Train, group...)
		}
	}
	if opts.TestRows != nil && byClass {
		splits.shareClasses(questions[0].Format)
	}
	return splits, splits.check()
}

// A quota keeps one class from giving more than its share of rows to a split.
type quota struct {
	sizes, taken map[string]int // by class; nil if the answers are no classes
	share        float64        // of all rows, that the split is to have
}

func newQuota(groups map[string][]eval.Question, rows int, byClass bool) quota {
	if !byClass {
		return quota{}
	}
	q := quota{sizes: map[string]int{}, taken: map[string]int{}, share: float64(rows) / float64(len(groups))}
	for _, group := range groups {
		q.sizes[group[0].Answer]++
	}
	return q
}

// take reports whether the split may have a further row of a class. A large class is left some room for chance.
func (q quota) take(class string) bool {
	if q.sizes == nil {
		return true
	}
	size := q.sizes[class]
	q.taken[class]++
	return q.taken[class] <= int(math.Ceil(q.share*float64(size)))+size/10
}

// String returns text such as "550 rows to train on, 200 for validation and 250 for the test".
func (s Splits) String() string {
	return fmt.Sprintf("%d rows to train on, %d for validation and %d for the test", len(s.Train), len(s.Validation), len(s.Test))
}

func (s Splits) all() []eval.Question { return slices.Concat(s.Train, s.Validation, s.Test) }

func (s Splits) check() error {
	if min(len(s.Train), len(s.Validation), len(s.Test)) < minRows {
		return fmt.Errorf("tune: there are %v, and each needs at least %d; label more questions: a few hundred are best", s, minRows)
	}
	sides := map[string]int{}
	for side, rows := range [][]eval.Question{s.Train, s.Validation, s.Test} {
		for i := range rows {
			identity := identityOf(&rows[i])
			if first, isSeen := sides[identity]; isSeen && first != side {
				return fmt.Errorf("tune: question %s is in two of the splits; make them with Split", rows[i].ID)
			}
			sides[identity] = side
		}
	}
	return nil
}

// shareClasses gives all rows the labels of both files.
func (s Splits) shareClasses(ofTraining reasoning.Format) {
	labels := ofTraining.Options()
	spell := func(label string) string {
		at := slices.IndexFunc(labels, func(known string) bool { return strings.EqualFold(known, label) })
		if at >= 0 {
			return labels[at]
		}
		labels = append(labels, label)
		return label
	}
	for i := range s.Test {
		q := &s.Test[i]
		var set []string
		if !ofTraining.IsSet() || json.Unmarshal([]byte(q.Answer), &set) != nil {
			q.Answer = spell(q.Answer)
		}
		for _, label := range set { // a set is compared whatever its case
			spell(label)
		}
	}
	slices.Sort(labels)
	format := reasoning.OneOf(labels...)
	if ofTraining.IsSet() {
		format = reasoning.AnyOf(labels...)
	}
	for _, rows := range [][]eval.Question{s.Train, s.Validation, s.Test} {
		for i := range rows {
			rows[i].Format = format
		}
	}
}

func hasClasses(questions []eval.Question) bool {
	return prompt.ShareClasses(len(questions), func(i int) []string { return questions[i].Format.Options() })
}

func withIDs(questions []eval.Question) []eval.Question {
	questions = slices.Clone(questions)
	for i := range questions {
		questions[i].ID = cmp.Or(questions[i].ID, strconv.Itoa(i+1))
	}
	return questions
}

// identityOf is the same for questions that repeat each other.
func identityOf(q *eval.Question) string {
	var said []string
	for _, m := range q.Task().Prompt(q.Text) {
		said = append(said, wordsOf(m.Content)...)
	}
	return digest(said)
}

// wordsOf returns those of text in lower case. Signs such as + count as words, and punctuation does not.
func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`.,;:!?'"“”‘’`, r) })
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:8])
}
