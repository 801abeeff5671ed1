package probability

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// ofOptions follows the tokens of the option that was written, until no other begins so. At each, the
// other candidates give their shares to the options that they lead to. Those that branch off by
// the same token divide its share equally, since the model never went on to tell them apart.
func (r reply) ofOptions(choice schema.Choice) map[string]float64 {
	start, spellings := r.findOption(choice)
	if start < 0 {
		return nil
	}
	shares := make([]float64, len(spellings))
	open := make([]int, len(spellings)) // the options that the tokens so far lead to
	for i := range open {
		open[i] = i
	}
	left, at := 1.0, 0
	for _, token := range r.tokens {
		if at += len(token.Text); at > start && len(open) > 1 {
			from := at - len(token.Text)
			f := fork{spellings: spellings, open: open, begun: r.written[min(from, start):from]}
			if from < start {
				f.lead = strings.TrimSpace(r.written[from:start])
			}
			open, left = f.take(token, left, shares)
		}
	}
	if len(open) != 1 || !(left > 0) {
		return nil
	}

	shares[open[0]] += left
	byOption := make(map[string]float64, len(shares))
	for i, share := range shares {
		byOption[choice.Options[i]] += min(1, share)
	}
	return byOption
}

// findOption returns where the reply's option starts, or -1, and how each would be written there.
func (r reply) findOption(choice schema.Choice) (start int, spellings []string) {
	if value, ok := r.spans()[choice.Member]; ok {
		return value.start, choice.Literals
	}
	if slices.Contains(choice.Options, r.content) { // the server has ignored the schema
		return strings.LastIndex(r.written, r.content), choice.Options
	}
	return -1, nil
}

// A fork is the place of one token within an option.
type fork struct {
	spellings []string
	open      []int
	lead      string // what the token has before the option starts, without blanks around it
	begun     string // the option's text before the token
}

// take divides a probability among the candidates for the token. It adds to shares what goes to
// those that were not written, and returns the options and the probability that go on.
func (f fork) take(token llm.Token, probability float64, shares []float64) (open []int, left float64) {
	type branch struct {
		options []int
		weight  float64
	}
	taken := branch{options: f.optionsAfter(token.Text)}
	var others []branch
	unreached := slices.Clone(f.open)
	total, unlisted, least := 0.0, 1.0, 1.0
	for i, candidate := range candidatesAt(token) {
		options, weight := f.optionsAfter(candidate.Text), chance(candidate)
		unlisted -= weight
		if i > 0 {
			least = min(least, weight)
		}
		switch {
		case len(options) == 0:
			continue
		case slices.Equal(options, taken.options): // the same, in other tokens
			taken.weight += weight
		default:
			others = append(others, branch{options, weight})
		}
		total += weight
		unreached = slices.DeleteFunc(unreached, func(option int) bool { return slices.Contains(options, option) })
	}
	// Options that no candidate leads to may be as likely as the last one. Without this, an option
	// that the mask has forced on the model would seem certain.
	if len(unreached) > 0 {
		weight := max(0, min(least, unlisted))
		others, total = append(others, branch{unreached, weight}), total+weight
	}

	for _, b := range others {
		for _, option := range b.options {
			shares[option] += probability * b.weight / total / float64(len(b.options))
		}
	}
	return taken.options, probability * taken.weight / total
}

// optionsAfter returns the open options that a token leads to. Case counts only where it tells some apart.
func (f fork) optionsAfter(token string) []int {
	if f.begun == "" {
		rest, hasLead := strings.CutPrefix(strings.TrimLeft(token, blanks), f.lead)
		if !hasLead {
			return nil
		}
		token = strings.TrimLeft(rest, blanks)
	}
	if token == "" {
		return nil
	}
	if exact := f.optionsStarting(f.begun+token, func(a, b string) bool { return a == b }); exact != nil {
		return exact
	}
	return f.optionsStarting(f.begun+token, strings.EqualFold)
}

const blanks = " \t\r\n"

func (f fork) optionsStarting(text string, equal func(a, b string) bool) (options []int) {
	for _, option := range f.open {
		spelling := f.spellings[option]
		n := min(len(text), len(spelling))
		isLongerWord := len(text) > n && !strings.HasSuffix(spelling, `"`) && continuesWord(text[n]) // 10 is not 1
		if equal(text[:n], spelling[:n]) && !isLongerWord {
			options = append(options, option)
		}
	}
	return options
}

func continuesWord(c byte) bool {
	return textutil.IsLetter(c) || textutil.IsDigit(c) || c == '_' || c == '-'
}
