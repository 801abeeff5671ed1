package retrieve

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/internal/textutil"
)

func TestWords(t *testing.T) {
	assert.Equal(t, []string{"egg", "is", "蛋", "鸡"}, textutil.Words("Eggs, 12 EGG is 鸡蛋"))
}

func TestARareWordCountsForMore(t *testing.T) {
	texts := []string{"how many pens", "how many cups", "the eggs"}
	assert.Equal(t, []int{2}, indexOf(ByWords, texts).Nearest("many eggs", 1))
}

func indexOf(m *Measure, texts []string) *Index {
	return m.Index(len(texts), func(i int) Entry { return Entry{Text: texts[i]} })
}

func TestPartsSeeThroughEndingsAndScripts(t *testing.T) {
	texts := []string{"my card", "a refunded payment", "退款没有到账", "我的卡"}
	assert.Equal(t, []int{1}, indexOf(ByParts, texts).Nearest("refunding payments", 1))
	assert.Equal(t, []int{2}, indexOf(ByParts, texts).Nearest("退款在哪里", 1))
	assert.Len(t, indexOf(ByParts, texts).Nearest("", 9), 4)
}

func TestAnIndexIsKeptUntilItsTextsChange(t *testing.T) {
	texts := slices.Repeat([]string{"pens"}, minKept)
	index := indexOf(ByWords, texts)
	assert.Same(t, index, indexOf(ByWords, texts))
	texts[7] = "eggs"
	assert.Equal(t, []int{7}, indexOf(ByWords, texts).Nearest("eggs", 1))
}

func TestCentral(t *testing.T) {
	assert.Equal(t, 1, Central([]string{"cats purr", "calm cats purr softly", "the moon", "calm softly"}))
}

func TestAClassLiftsItsMembersOnlyAsFarAsItIsLikeTheQuery(t *testing.T) {
	entries := []Entry{{"lost phone", "phone"}, {"lost wallet today", "card"}, {"stolen card", "card"}, {"?", "empty"}, {"new phone", "phone"}}
	index := ByWords.Index(len(entries), func(i int) Entry { return entries[i] })
	assert.Equal(t, []int{2, 1, 0, 4, 3}, index.Nearest("lost card", 5))
	assert.Equal(t, []int{0, 1}, index.Nearest("nothing alike", 2))
}
