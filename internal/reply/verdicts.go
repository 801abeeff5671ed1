package reply

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file reads what judges and critics say. What it cannot read is
// unknown, and never a middling score or a pass.

const scorePattern = `(-?\d*\.?\d+) ?(%|percent|(?:/|out of) ?(\d+))?`

var (
	labelled = lazy.Regexp(`\b(?:score|rating|value|confidence|probability)\b[*"']*(?: ?\([^)]*\))?(?: is| of|:|=)?[*"' \n]*` + scorePattern + `( ?[-+*=] ?\d| ?to \d)?`)
	alone    = lazy.Regexp(`^[*\s]*` + scorePattern + `[*.\s]*$`)
	scaled   = lazy.Regexp(`(\d*\.?\d+) ?((?:/|out of) ?(10|100))\b[*.\s]*$`)
)

// ScoreIn is [Score] for a judge's response, which has none unless it is complete. If it has the
// probabilities of the grades from 0 to 10, the score is their mean.
func ScoreIn(resp llm.Response) (float64, bool) {
	if resp.Finish != llm.FinishStop {
		return 0, false
	}
	grades := byNumber(resp.Probabilities)
	if len(grades) == 0 {
		return Score(resp.Message.Content)
	}
	mean := 0.0
	for grade := range 11 {
		mean += float64(grade) * grades[grade]
	}
	return min(1, mean/10), true
}

// ChoiceIn returns the probability of each number that a voter could choose, or else 1 for the one that it chose.
func ChoiceIn(resp llm.Response) map[int]float64 {
	if resp.Finish != llm.FinishStop {
		return nil
	}
	if shares := byNumber(resp.Probabilities); len(shares) > 0 {
		return shares
	}
	return map[int]float64{Choice(resp.Message.Content): 1}
}

func byNumber(probabilities map[string]float64) map[int]float64 {
	numbered := map[int]float64{}
	for option, p := range probabilities {
		if n, err := strconv.Atoi(option); err == nil {
			numbered[n] = p
		}
	}
	return numbered
}

// Score reads a score such as "Score: 8/10", "80%", "0.8." or {"score": 8}, as a
// value from 0 to 1. A bare whole number is out of ten, 1 included.
func Score(reply string) (float64, bool) {
	_, text := textutil.SplitThinking(reply)
	if raw, ok := schema.FindJSON(text); ok && raw[0] == '{' {
		var v struct{ Score json.RawMessage }
		if json.Unmarshal(raw, &v) == nil && v.Score != nil {
			text = strings.Trim(string(v.Score), `"`)
		}
	}
	text = strings.ToLower(text[max(0, len(text)-2000):])
	m := alone().FindStringSubmatch(text)
	if all := labelled().FindAllStringSubmatch(text, -1); m == nil && all != nil {
		if m = all[len(all)-1]; m[4] != "" {
			return 0, false // a calculation or a range
		}
	}
	if m == nil {
		m = scaled().FindStringSubmatch(text)
	}
	if m == nil {
		return 0, false
	}
	v, _ := strconv.ParseFloat(m[1], 64) // the pattern lets only numbers through
	scale, _ := strconv.ParseFloat(m[3], 64)
	switch {
	case m[2] == "%" || m[2] == "percent":
		scale = 100
	case m[3] != "":
	case v <= 1 && strings.Contains(m[1], "."):
		scale = 1
	default:
		scale = 10
	}
	return v / scale, scale > 0 && v >= 0 && v <= scale
}

// Choice reads the number that a voter chose, and returns 0 if there is none.
func Choice(reply string) int {
	var choice struct{ Best int }
	if raw, ok := schema.FindJSON(reply); ok && json.Unmarshal(raw, &choice) == nil {
		return choice.Best
	}
	read := answer.Read(reply, &answer.Spec{Kind: answer.Number})
	n, _ := strconv.Atoi(read.Answer) // anything else is no choice
	return n
}

var (
	verdictLabel = lazy.Regexp(`\bverdict\b[*"']*(?: is|:)[*"' \n]*([^\n.,;"]+)`)
	saysFail     = lazy.Regexp(`\b(incorrect|unsound|invalid|wrong|fail(s|ed)?|flawed|false|revise|not? (\w+ )?(correct|right|sound|valid|done|pass|good|ok)|\w+n't (\w+ )?(correct|right|sound|pass))\b|^no\W*$`)
	saysPass     = lazy.Regexp(`^\W*((the )?(draft|answer|solution|it|this) is )?(correct|sound|pass(es|ed)?|true|yes|ok|approved|lgtm)\W*$`)
)

// Verdict reads whether a critic found a draft sound, and its critique. It takes
// JSON, a line "Verdict: …", or a reply that opens or closes with the verdict.
func Verdict(reply string) (sound bool, critique string, ok bool) {
	_, critique = textutil.SplitThinking(reply)
	text := strings.ToLower(strings.TrimSpace(critique))
	var v struct {
		Critique       string
		Verdict, Sound json.RawMessage
	}
	var candidates []string
	if raw, found := schema.FindJSON(critique); found && json.Unmarshal(raw, &v) == nil && len(v.Verdict)+len(v.Sound) > 0 {
		candidates, critique = []string{strings.ToLower(string(v.Verdict) + string(v.Sound))}, v.Critique
	} else if all := verdictLabel().FindAllStringSubmatch(text, -1); all != nil {
		candidates = all[len(all)-1][1:]
	} else {
		trimmed := strings.TrimRight(text, ".!* \n")
		candidates = []string{trimmed[strings.LastIndexAny(trimmed, ".\n")+1:], text[:strings.IndexAny(text+".", ".\n:")]}
	}
	for _, c := range candidates {
		if saysFail().MatchString(c) && !strings.Contains(c, "nothing") {
			return false, critique, true
		}
	}
	for _, c := range candidates {
		if saysPass().MatchString(c) {
			return true, critique, true
		}
	}
	return false, critique, false
}
