package reply

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file judges one chain of reasoning by its looks alone.

// A Chain is a question, the steps written for it, and how they ended.
type Chain struct {
	Question string
	Given    string // whatever else the model was told, which it may use and need not
	Steps    []string
	Final    string
	Answer   string
}

// ScoreChain returns a value from 0 to 1, and the flaws that lowered it. Nothing raises
// it but having steps, so that words such as "because" buy nothing.
//
// Of a chain of over 128 KiB, it reads the beginning and the end.
func ScoreChain(c Chain) (score float64, flaws []*prompt.Feedback) {
	c.Steps = ends(c.Steps)
	c.Final = textutil.Clip(c.Final, maxBytes)
	score = 0.9 - 0.4/float64(1+min(len(c.Steps), 3))
	flaw := func(times int, factor float64, name string) {
		if times > 0 {
			score *= math.Pow(factor, float64(min(times, 3)))
			flaws = append(flaws, prompt.NewFeedback(name, nil))
		}
	}
	all := strings.Join(append(slices.Clip(c.Steps), c.Final), "\n")
	equations := Equations(all)
	for _, eq := range equations {
		if eq.Wrong && len(flaws) < 3 {
			score *= 0.4
			flaws = append(flaws, prompt.NewFeedback("cot.flaw.wrong", prompt.Values{"equation": eq.Text}))
		}
	}
	concludes := answer.Read(all, &answer.Spec{}).Marked || answer.Concludes(all) || c.Final == c.Answer
	flaw(is(len(c.Steps) == 0), 1, "cot.flaw.no_steps")
	flaw(is(!concludes), 0.8, "cot.flaw.no_conclusion")
	flaw(hedges(all), 0.8, "cot.flaw.hedges")
	flaw(is(circular(c.Steps)), 0.5, "cot.flaw.circular")
	flaw(strays(c), 0.85, "cot.flaw.stray")

	if len(equations) > 0 {
		f := follow(c, equations)
		flaw(f.deadEnds, 0.75, "cot.flaw.dead_end")
		flaw(f.ignored, 0.75, "cot.flaw.ignored")
		flaw(f.invented, 0.9, "cot.flaw.invented")
		flaw(is(f.unsupported), 0.6, "cot.flaw.unsupported")
	}
	return score, flaws
}

// maxBytes bounds the time that Score takes, which reads about a megabyte a second.
const maxBytes = 128 << 10

// ends returns the first and the last of the steps, about maxBytes in all.
func ends(steps []string) []string {
	var head, tail []string
	for size := 0; len(steps) > 0 && size < maxBytes; {
		if len(head) <= len(tail) {
			head = append(head, textutil.Clip(steps[0], maxBytes))
			size += len(steps[0])
			steps = steps[1:]
		} else {
			last := len(steps) - 1
			tail = append(tail, textutil.Clip(steps[last], maxBytes))
			size += len(steps[last])
			steps = steps[:last]
		}
	}
	slices.Reverse(tail)
	return append(head, tail...)
}

func is(b bool) int {
	if b {
		return 1
	}
	return 0
}

var hedging = []string{"maybe", "perhaps", "probably", "possibly", "i think", "i guess", "i believe", "not sure", "not certain", "might be",
	"it seems", "unclear", "uncertain", "hard to say", "可能", "也许", "大概"}

func hedges(text string) (n int) {
	text = strings.ToLower(text)
	for _, h := range hedging {
		n += strings.Count(text, h)
	}
	return n
}

// gist reduces a clause to its words and numbers, in no order.
func gist(clause string) string {
	words := slices.DeleteFunc(textutil.Words(clause), func(w string) bool {
		return slices.Contains([]string{"the", "is", "are", "true", "so", "therefore", "thu", "that", "hold", "we", "know"}, w)
	})
	for _, n := range Numbers(clause) {
		words = append(words, n.RatString())
	}
	return strings.Join(words, " ")
}

// circular reports whether a step is repeated, or a claim is among its own reasons.
func circular(steps []string) bool {
	reason, seen := map[string]string{}, map[string]bool{}
	for _, step := range steps {
		if seen[step] {
			return true
		}
		seen[step] = true
		for s := range answer.Sentences(strings.ToLower(step)) {
			for _, link := range []string{" because ", " since ", " follows from ", "因为", " therefore ", ", so ", " implies "} {
				claim, why, ok := strings.Cut(s, link)
				if link == " therefore " || link == ", so " || link == " implies " {
					claim, why = why, claim
				}
				if ok && gist(claim) != "" {
					reason[gist(claim)] = gist(why)
				}
			}
		}
	}
	for claim := range reason {
		at := claim
		for range 16 {
			if at = reason[at]; at == claim {
				return true
			}
		}
	}
	return false
}

// strays counts the steps that share no word or number with anything else.
func strays(c Chain) (n int) {
	parts := append([]string{c.Question, c.Final}, c.Steps...)
	terms, uses := make([][]string, len(parts)), map[string]int{}
	for i, part := range parts {
		terms[i] = slices.Compact(slices.Sorted(strings.FieldsSeq(gist(part))))
		terms[i] = slices.DeleteFunc(terms[i], func(w string) bool { return len(w) < 3 && w[0] >= 'a' })
		for _, w := range terms[i] {
			uses[w]++
		}
	}
	for _, step := range terms[2:] {
		n += is(len(step) > 0 && !slices.ContainsFunc(step, func(w string) bool { return uses[w] > 1 }))
	}
	return n
}

// flow is how numbers pass from the question through the equations to the answer.
type flow struct {
	deadEnds, ignored, invented int
	unsupported                 bool
}

func follow(c Chain, equations []Equation) (f flow) {
	key := func(r *big.Rat) string { return new(big.Rat).Abs(r).RatString() }
	percent := func(r *big.Rat) string { return key(new(big.Rat).Quo(r, big.NewRat(100, 1))) }
	written := map[string]int{}
	for _, n := range Numbers(strings.Join(c.Steps, "\n") + "\n" + c.Final) {
		written[key(n)]++
	}
	known := map[string]bool{}
	for _, n := range Numbers(c.Question) {
		if !known[key(n)] && written[key(n)] == 0 && written[percent(n)] == 0 && key(n) != "1" {
			f.ignored++
		}
		known[key(n)], known[percent(n)] = true, true
	}
	for _, n := range Numbers(c.Given) {
		known[key(n)], known[percent(n)] = true, true
	}
	for _, eq := range equations {
		for _, n := range eq.Operands {
			f.invented += is(!known[key(n)] && written[key(n)] == 1 && !slices.Contains(commonplace, key(n)))
		}
		f.deadEnds += is(written[key(eq.Claimed)] == 1)
		known[key(eq.Claimed)] = true
	}
	if final, ok := answer.Evaluate(c.Answer); ok {
		f.unsupported = written[key(final)] < 2 && !known[key(final)]
	}
	return f
}

// commonplace numbers need no source: small counts, and units of time.
var commonplace = strings.Fields("1 2 3 4 5 7 10 12 24 30 52 60 100 365 1000 1/2")
