package defaults

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheFirstWordOnAChoiceStands(t *testing.T) {
	objected := &Choice{Version: 2}
	assert.False(t, objected.Object(2) || objected.Object(0))
	assert.True(t, objected.Object(1))
	assert.True(t, objected.Object(3))
	assert.False(t, objected.Settle())
	assert.Equal(t, 1, objected.Wanted())

	settled := &Choice{Version: 2}
	assert.True(t, settled.Settle())
	assert.False(t, settled.Object(1))
	assert.False(t, From(t.Context()).Object(1), "a call that no run makes")
}

func TestOnlyAnotherVersionMayObject(t *testing.T) {
	loaded.Store(0)
	Loaded(2)
	assert.False(t, (&Choice{Version: 2}).MayBeObjectedTo())
	assert.True(t, (&Choice{Version: 3}).MayBeObjectedTo())
}
