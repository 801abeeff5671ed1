package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// besidePeer grades the replies that peer.py has written, with the reader and the
// comparison that ours get, and sets each of its strategies against ours.
func besidePeer(questions []eval.Question, ours []eval.Result) error {
	data, err := os.ReadFile(filepath.Join(*out, "peer.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	theirs := map[string][]eval.Result{}
	for line := range strings.Lines(string(data)) {
		var reply struct {
			Strategy, ID, Reply string
			Calls               int
			InputTokens         int `json:"input_tokens"`
			OutputTokens        int `json:"output_tokens"`
			Seconds             float64
		}
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			return err
		}
		i := slices.IndexFunc(questions, func(q eval.Question) bool { return q.ID == reply.ID })
		if i < 0 {
			continue // beyond -limit
		}
		r := eval.Result{ID: reply.ID, Strategy: reply.Strategy, Outcome: eval.OutcomeWrong, Duration: time.Duration(reply.Seconds * 1e9),
			Usage: reasoning.Usage{Calls: reply.Calls, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}}
		if r.Answer, _ = reasoning.ExtractAnswer(reply.Reply, reasoning.Number); r.Answer == "" {
			r.Outcome = eval.OutcomeNoAnswer
		} else if questions[i].Accepts(r.Answer) {
			r.Outcome = eval.OutcomeRight
		}
		if r.Outcome != eval.OutcomeRight {
			fmt.Fprintf(os.Stderr, "%s %s: read %q for %q in %q\n", r.Strategy, r.ID, r.Answer, questions[i].Answer, reply.Reply[max(0, len(reply.Reply)-200):])
		}
		theirs[r.Strategy] = append(theirs[r.Strategy], r)
	}
	for _, name := range []string{"cot", "consistency"} {
		both := theirs["peer-"+name]
		for _, r := range ours {
			if r.Strategy == name && slices.ContainsFunc(both, func(peer eval.Result) bool { return peer.ID == r.ID }) {
				both = append(both, r)
			}
		}
		fmt.Printf("\n== %s beside the peer's\n\n%v\n", name, eval.Summarize(both))
	}
	return nil
}
