package reply

import (
	"encoding/json"
	"strconv"
	"strings"
)

// These describe the replies that this package reads. They are written out, and not
// derived from types, because their bytes are part of the hash by which a stored call is found.
var (
	// ScoreSchema is for [Score].
	ScoreSchema = json.RawMessage(`{"type":"object","properties":{"check":{"type":"string"},"score":` + outOfTen + `},` +
		`"required":["check","score"],"additionalProperties":false}`)

	// VerdictSchema is for [Verdict], and for [Score] beside it.
	VerdictSchema = json.RawMessage(`{"type":"object","properties":{"critique":{"type":"string"},` +
		`"verdict":{"type":"string","enum":["correct","incorrect"]},"score":` + outOfTen + `},` +
		`"required":["critique","verdict","score"],"additionalProperties":false}`)

	// PickSchema is for a [Pick].
	PickSchema = json.RawMessage(`{"type":"object","properties":{"agreeing":{"type":"array","items":{"type":"integer"}},` +
		`"best":{"type":"integer"}},"required":["agreeing","best"],"additionalProperties":false}`)

	// AssessmentSchema is for an [Assessment].
	AssessmentSchema = json.RawMessage(`{"type":"object","properties":{"worked":{"type":"string"},` +
		`"failed":{"type":"string"},"score":` + outOfTen + `,` +
		`"next":{"type":"string","enum":["continue","retry","change"]}},` +
		`"required":["worked","failed","score","next"],"additionalProperties":false}`)
)

// ChoiceSchema is for [Choice], among the numbers from 1 to n.
func ChoiceSchema(n int) json.RawMessage {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return json.RawMessage(`{"type":"object","properties":{"reason":{"type":"string"},"best":{"type":"integer","enum":[` +
		strings.Join(numbers, ",") + `]}},"required":["reason","best"],"additionalProperties":false}`)
}

const outOfTen = `{"type":"integer","enum":[0,1,2,3,4,5,6,7,8,9,10]}`

// A Pick says which of some replies agree, and which is the most consistent, counted from 1.
type Pick struct {
	Agreeing []int
	Best     int
}

// An Assessment judges the latest round of a tool loop.
type Assessment struct {
	Worked, Failed string
	Score          json.RawMessage // in any form that [Score] reads
	Next           string
}
