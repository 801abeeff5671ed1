package runstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func placeAt(label string) *Place {
	p := &Place{Label: label}
	p.Begin(nil)
	return p
}

func callAt(label string) *Record {
	return &Record{Kind: CallRecord, Label: label, Hash: "old", Answered: true, Complete: true}
}

func mailAt(label string) *Record {
	return &Record{Kind: ToolRecord, Label: label, Name: "mail", Input: `{"to":"ann"}`, Binds: true}
}

func TestLabelsCountEachName(t *testing.T) {
	p := placeAt("cot")
	assert.Equal(t, "cot", p.NextCallLabel(""))
	assert.Equal(t, "cot/call#2", p.NextCallLabel(""))
	assert.Equal(t, "cot/a_b", p.NextLabel("a/b"))
	assert.Equal(t, "cot/sample[1]", p.NextBatch("sample", 2).Label(1))
	assert.Equal(t, "cot/sample[2]", p.NextBatch("sample", 2).Label(0))
}

func TestWithoutASideEffectOnlyTheSameRequestFindsARecord(t *testing.T) {
	past := NewPast([]*Record{callAt("react")})
	assert.False(t, past.IsBound())
	assert.Nil(t, past.FindCall("react", "new", false))
	assert.NotNil(t, past.FindCall("react", "old", false))
}

func TestWhatLedToASideEffectIsFollowedByItsLabel(t *testing.T) {
	before, after := callAt("react"), callAt("react/call#3")
	past := NewPast([]*Record{before, mailAt("react/tool"), after})
	assert.Same(t, before, past.FindCall("react", "new", false))
	assert.Same(t, after, past.FindCall("react/call#3", "new", false))

	past.CallAnew(placeAt("react"), "react/call#2")
	assert.True(t, past.LeftCourse)
	assert.Same(t, before, past.FindCall("react", "new", false))
	assert.Nil(t, past.FindCall("react/call#3", "new", false), "it rested on another reply")
}

func TestNoNewSideEffectBeginsBeforeAStoredOne(t *testing.T) {
	stored := mailAt("react/tool")
	past := NewPast([]*Record{stored})
	in := placeAt("react")
	refund := ToolCall{In: in, Label: "react/tool#2", Name: "refund", HasSideEffect: true}
	_, err := past.TakeTool(refund)
	assert.ErrorContains(t, err, "has not come to its stored call of mail")

	found, err := past.TakeTool(ToolCall{In: in, Label: "react/tool", Name: "mail", Arguments: `{ "to": "ann" }`, HasSideEffect: true})
	require.NoError(t, err)
	assert.Same(t, stored, found)
	_, err = past.TakeTool(refund)
	assert.NoError(t, err)
}

func TestToolsOfOneNameAreToldApart(t *testing.T) {
	first, second := placeAt("ann"), placeAt("bob")
	first.Name, second.Name = "ann", "bob"
	var effects Effects
	staging, production := FuncIDOf(t.Log), FuncIDOf(t.Error)
	effects.AddInDoubt(&Effect{Name: "deploy", Description: "Deploys.", Func: staging, In: first})

	assert.True(t, effects.IsInDoubt(&Effect{Name: "deploy", Description: "Reworded.", Func: staging, In: second}))
	assert.False(t, effects.IsInDoubt(&Effect{Name: "deploy", Description: "Deploys.", Func: production, In: second}))
	assert.True(t, effects.IsInDoubt(&Effect{Name: "deploy", Description: "Deploys.", Func: production, In: first}), "it was made anew")
}
