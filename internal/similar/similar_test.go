package similar

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWords(t *testing.T) {
	assert.Equal(t, []string{"egg", "is", "蛋", "鸡"}, Words("Eggs, 12 EGG is 鸡蛋"))
}

func TestARareWordCountsForMore(t *testing.T) {
	texts := []string{"how many pens", "how many cups", "the eggs"}
	assert.Equal(t, 2, Rank("many eggs", texts)[0])
}

func TestCentral(t *testing.T) {
	assert.Equal(t, 1, Central([]string{"cats purr", "calm cats purr softly", "the moon", "calm softly"}))
}
