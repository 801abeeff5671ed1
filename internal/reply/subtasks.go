package reply

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A Subtask needs those at the given places in its plan.
type Subtask struct {
	Question string
	Needs    []int
}

// SubtasksSchema describes the reply that [ReadSubtasks] reads.
var SubtasksSchema = json.RawMessage(`{"type":"object","properties":{"subtasks":{"type":"array","minItems":2,` +
	`"items":{"type":"object","properties":{"id":{"type":"integer"},"question":{"type":"string"},` +
	`"needs":{"type":"array","items":{"type":"integer"}}},` +
	`"required":["id","question","needs"],"additionalProperties":false}}},` +
	`"required":["subtasks"],"additionalProperties":false}`)

// A writtenSubtask has its ids as numbers or as strings.
type writtenSubtask struct {
	ID       json.RawMessage
	Question string
	Needs    []json.RawMessage
}

func idOf(raw json.RawMessage) string { return strings.Trim(string(raw), `"`) }

// ReadSubtasks reads and checks a plan of at most limit subtasks. Its error is for the model.
func ReadSubtasks(reply string, limit int) ([]Subtask, error) {
	var written struct{ Subtasks []writtenSubtask }
	raw, _ := schema.FindJSON(reply)
	switch {
	case json.Unmarshal(raw, &written) != nil && json.Unmarshal(raw, &written.Subtasks) != nil:
		return nil, prompt.NewFeedback("problem.other_json", nil)
	case len(written.Subtasks) == 0:
		return nil, prompt.NewFeedback("decompose.none", nil)
	case len(written.Subtasks) > limit:
		return nil, prompt.NewFeedback("decompose.too_many", prompt.Values{"n": strconv.Itoa(limit)})
	}
	places := map[string]int{}
	for i, s := range written.Subtasks {
		id := cmp.Or(idOf(s.ID), strconv.Itoa(i+1))
		if _, taken := places[id]; taken || strings.Trim(s.Question, " .…?") == "" {
			return nil, prompt.NewFeedback("decompose.incomplete", prompt.Values{"id": id})
		}
		places[id] = i
	}
	plan := make([]Subtask, len(written.Subtasks))
	for i, s := range written.Subtasks {
		needs, err := s.needs(i, places)
		if err != nil {
			return nil, err
		}
		plan[i] = Subtask{Question: strings.TrimSpace(s.Question), Needs: needs}
	}
	if hasCycle(plan) {
		return nil, prompt.NewFeedback("decompose.cycle", nil)
	}
	return plan, nil
}

// needs returns the places of what s needs, given its own and those of all ids.
func (s writtenSubtask) needs(own int, places map[string]int) ([]int, error) {
	var needs []int
	for _, need := range s.Needs {
		place, ok := places[idOf(need)]
		if !ok {
			return nil, prompt.NewFeedback("decompose.unknown_need", prompt.Values{"id": textutil.Clip(idOf(need), 40)})
		}
		if !slices.Contains(needs, place) {
			needs = append(needs, place)
		}
	}
	// Small models list a subtask's own id, and often every id. The order still tells.
	if slices.Contains(needs, own) {
		needs = slices.DeleteFunc(needs, func(place int) bool { return place >= own })
	}
	return needs, nil
}

func hasCycle(plan []Subtask) bool {
	ready := make([]bool, len(plan))
	for range plan { // each pass frees at least one more, unless there is a cycle
		for i, s := range plan {
			ready[i] = !slices.ContainsFunc(s.Needs, func(place int) bool { return !ready[place] })
		}
	}
	return slices.Contains(ready, false)
}
