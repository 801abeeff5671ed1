package prompt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShareClasses(t *testing.T) {
	share := func(options ...[]string) bool {
		return ShareClasses(len(options), func(i int) []string { return options[i] })
	}
	assert.True(t, share([]string{"spam", "ham"}, []string{"spam", "ham"}))
	assert.False(t, share([]string{"spam", "ham"}, []string{"spam", "eggs"}))
	assert.False(t, share([]string{"(A) red", "(B) blue"}))
	assert.False(t, share(nil, nil))
	assert.False(t, share())
}

func TestLabelsAreListedOnce(t *testing.T) {
	labels := []string{"spam", "ham"}
	listed := WithClasses(nil, "Be exact.", "Win a prize!", labels)
	assert.Equal(t, "Be exact.\n\nClassify each message. The options are: spam, ham.", listed)
	assert.Equal(t, listed, WithClasses(nil, listed, "Win a prize!", labels))
	assert.Equal(t, "Be exact.", WithClasses(nil, "Be exact.", "Is it ham or spam?", labels))
}
