package outcomes

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
)

func TestTiesCountInPart(t *testing.T) {
	graded := func(value float64, right bool) reasoning.Graded {
		return reasoning.Graded{Confidence: reasoning.Confidence{Value: value}, Right: right}
	}
	all := []reasoning.Graded{graded(0.1, false), graded(0.5, false), graded(0.5, true), graded(0.9, true)}
	assert.InDelta(t, 3.5/4, auc(all), 1e-9)
	assert.InDelta(t, 1.5/2, caught(all, 0.5), 1e-9)
}
