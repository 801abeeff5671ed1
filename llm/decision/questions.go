package decision

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file turns a request into questions, and their answers into a reply, for both APIs.

// A decision is one choice, or for a set, a question of yes or no about each option.
type decision struct {
	choice    schema.Choice
	isSet     bool
	state     string
	images    []llm.Image
	questions []question
}

// A question with no options asks for yes or no.
type question struct {
	name, instructions string
	options            []string
}

// An answer has the probability of each option, or of "yes". It is nil if the model has refused.
type answer map[string]float64

const yes, no = "yes", "no"

func decisionIn(ctx context.Context, req llm.Request, defaultQuestion string) (*decision, error) {
	d := &decision{}
	var isChoice bool
	if d.choice, isChoice = schema.ChoiceIn(req.Schema); !isChoice {
		d.choice, d.isSet = schema.SetIn(req.Schema)
	}
	if !isChoice && !d.isSet || len(req.Tools) > 0 {
		return nil, &llm.Error{Kind: llm.ErrUnsupported, Message: "a decision model only chooses, and this request asks for more",
			Remedy: "use the strategy Direct, with the format OneOf, AnyOf or YesNo"}
	}

	var system, state []string
	for _, m := range req.Messages {
		d.images = append(d.images, m.Images...)
		if m.Role == llm.RoleSystem {
			system = append(system, m.Content)
		} else {
			state = append(state, m.Content)
		}
	}
	d.state = strings.TrimSpace(strings.TrimSuffix(strings.Join(state, "\n\n"), runstate.FormatInstruction(ctx)))
	asked := cmp.Or(strings.Join(system, "\n\n"), defaultQuestion)
	switch {
	case d.isSet:
		for i, option := range d.choice.Options {
			d.questions = append(d.questions, question{name: "option" + strconv.Itoa(i+1), instructions: asked + "\n\n" + option + "?"})
		}
	case slices.Equal(d.choice.Options, []string{yes, no}):
		d.questions = []question{{name: d.choice.Member, instructions: asked}}
	default:
		d.questions = []question{{name: d.choice.Member, instructions: asked, options: d.choice.Options}}
	}
	return d, nil
}

// settle writes into resp what the answers come to.
func (d *decision) settle(answers []answer, resp *llm.Response) error {
	resp.Message, resp.Finish = llm.Assistant(""), llm.FinishFiltered
	for i, a := range answers {
		if a == nil {
			return nil
		}
		for option, p := range a {
			if isAsked := d.questions[i].options == nil || slices.Contains(d.questions[i].options, option); !isAsked || p < 0 || p > 1 {
				return wire.Broken("the reply's probabilities do not fit the question")
			}
		}
		if len(a) == 0 {
			return wire.Broken("the reply has no probabilities")
		}
	}

	var chosen any
	if d.isSet {
		set, ofSet := []json.RawMessage{}, 1.0
		for i, a := range answers {
			if ofSet *= max(a[yes], 1-a[yes]); a[yes] > 0.5 {
				set = append(set, json.RawMessage(d.choice.Literals[i]))
			}
		}
		chosen, resp.Probabilities = set, map[string]float64{d.choice.Member: ofSet}
	} else {
		byOption := answers[0]
		if d.questions[0].options == nil {
			byOption[no] = 1 - byOption[yes]
		}
		best := slices.MaxFunc(d.choice.Options, func(a, b string) int { return cmp.Compare(byOption[a], byOption[b]) })
		chosen, resp.Probabilities = json.RawMessage(d.choice.Literals[slices.Index(d.choice.Options, best)]), byOption
	}
	content, err := textutil.MarshalJSON(map[string]any{d.choice.Member: chosen})
	resp.Message.Content, resp.Finish = string(content), llm.FinishStop
	return err
}

// ofYes returns the answer to a question of yes or no, which is empty if the probability is missing.
func ofYes(probability *float64) answer {
	if probability == nil {
		return answer{}
	}
	return answer{yes: *probability}
}
