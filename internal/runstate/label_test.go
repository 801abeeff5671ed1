package runstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMatch(t *testing.T) {
	const label = "consistency/sample[3]/cot/retry#2"
	for pattern, want := range map[string]bool{
		"cot": true, "sample[3]": true, "sample[*]/cot": true, "sample/cot": true, "retry": true, "con*cy": true,
		"sample[1]": false, "co": false, "retry#1": false, "consistency/cot": false,
	} {
		assert.Equal(t, want, MatchLabel(pattern, label), pattern)
	}
}

func TestParallel(t *testing.T) {
	assert.Negative(t, CompareBranches("a/b[2]/x", "a/b[10]/y"))
	assert.Zero(t, CompareBranches("a/b[2]/x", "a/b[2]/y"))
	assert.Zero(t, CompareBranches("a/b[1]", "a/c[2]"))
}

func TestForks(t *testing.T) {
	assert.Equal(t, []Fork{{Group: "a/b[1]/c", Index: 2}}, Forks("a/b[1]/c[2]/d", "b[1]"))
}

func TestANameCannotPassForGrammar(t *testing.T) {
	assert.Equal(t, "top/a_b_1__2_é", JoinLabel("top", LabelName("a/b[1]#2 é")))
}
