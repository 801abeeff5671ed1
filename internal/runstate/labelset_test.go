package runstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyOtherBranchesAreOutOfSequence(t *testing.T) {
	var s LabelSet
	assert.False(t, s.InSequenceWith("team"))
	s.Add("team/task[1]/ann/tool")
	for label, want := range map[string]bool{
		"team": true, "team/plan": true, "team/task[1]/ann": true, "team/other[0]/ann": true, "team/task[0]/bob": false,
	} {
		assert.Equal(t, want, s.InSequenceWith(label), label)
	}
	s.Add("team/plan#2")
	assert.True(t, s.InSequenceWith("team/task[0]/bob"))
}
