package stats

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ballotOf(entries ...Entry) *Ballot {
	b := &Ballot{Same: func(x, y Entry) bool {
		return strings.HasPrefix(x.Answer, y.Answer) || strings.HasPrefix(y.Answer, x.Answer)
	}}
	for _, e := range entries {
		b.Add(e)
	}
	return b
}

func TestAnEntryJoinsAGroupOnlyIfItAgreesWithAllOfIt(t *testing.T) {
	count := ballotOf(Entry{Answer: "5"}, Entry{Answer: "5 m", Kind: 1}, Entry{Answer: "5 km"}).Count(Rules{})
	require.Len(t, count.Ranked, 2)
	assert.Equal(t, 2, count.Ranked[0].Size)
	assert.True(t, count.Ranked[0].IsMixed)
	assert.False(t, count.Ranked[1].IsMixed)
	assert.False(t, count.Tie)
}

func TestWeightsCountOnlyIfAskedFor(t *testing.T) {
	b := ballotOf(Entry{Answer: "a", Weight: 1}, Entry{Answer: "a", Weight: 1}, Entry{Answer: "b", Weight: 3})
	assert.Equal(t, "a", b.Count(Rules{}).Ranked[0].First().Answer)
	assert.Equal(t, "b", b.Count(Rules{Weighted: true}).Ranked[0].First().Answer)
}

func TestEitherSideCanWinATie(t *testing.T) {
	winners := map[string]bool{}
	for seed := range 200 {
		count := ballotOf(Entry{Answer: "a"}, Entry{Answer: "b"}).Count(Rules{TieSeed: fmt.Sprint(seed, " eggs?")})
		require.True(t, count.Tie)
		winners[count.Ranked[0].First().Answer] = true
	}
	assert.Len(t, winners, 2)
}

func TestTheWinnerIsTheSampleWhoseFieldsHaveTheMostVotes(t *testing.T) {
	var vote FieldVote
	for _, sample := range []string{`{"a":2,"b":1}`, `{"a":1,"b":1,"c":null}`, `{"a":1.0,"b":1}`} {
		vote.Add(sample, 1)
	}
	count, ok := vote.Count(Rules{})
	require.True(t, ok)
	assert.Equal(t, 1, count.Winner)
	assert.Equal(t, map[string][]int{"a": {1, 2}, "b": {0, 1, 2}, "c": {0, 1, 2}}, count.Agreeing)
	assert.Equal(t, "a", count.WeakestPath)
}

func TestAThresholdLeavesOutWhatIsOftenWrong(t *testing.T) {
	var outcomes []Outcome
	for i := range 100 {
		outcomes = append(outcomes, Outcome{Confidence: 1, Right: true}, Outcome{Confidence: 0.5, Right: i%2 == 0})
	}
	threshold, err := LowestThreshold(outcomes, len(outcomes), 0.05, 0.1)
	require.NoError(t, err)
	assert.Equal(t, 1.0, threshold)
}
