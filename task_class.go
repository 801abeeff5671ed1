package reasoning

import (
	"strings"
)

// A Class describes a task.
type Class struct {
	Level Level `json:"level"`
	// NeedsTools: the answer takes a lookup or an action.
	NeedsTools bool `json:"needs_tools,omitempty"`
	// Dependent: it has parts that build on each other.
	Dependent bool `json:"dependent,omitempty"`
	// Independent: it has parts that can be answered apart.
	Independent bool `json:"independent,omitempty"`
	// Explore: several approaches should be tried.
	Explore bool `json:"explore,omitempty"`
	// ShortAnswer: the answer is a number, a choice or a few words.
	ShortAnswer bool `json:"short_answer,omitempty"`
	// FreeReply: the reply is the product, as in writing, code, advice and chat, and
	// not the way to one answer that could be checked.
	FreeReply bool `json:"free_reply,omitempty"`
	// HighStakes is set if the task is marked so.
	HighStakes bool `json:"high_stakes,omitempty"`
	// Unsure marks a guess.
	Unsure bool `json:"unsure,omitempty"`
	// Why gives the reasons, for the trace.
	Why string `json:"why,omitempty"`
}

// A Level says how hard a task is.
type Level string

// The levels.
const (
	LevelSimple    Level = "simple"    // a lookup, a greeting, one operation
	LevelModerate  Level = "moderate"  // a few steps
	LevelComplex   Level = "complex"   // many steps, or a design
	LevelAmbiguous Level = "ambiguous" // it can be read, or answered, in several ways
)

// String returns text such as "moderate, short answer".
func (c Class) String() string {
	words := []string{string(c.Level)}
	add := func(set bool, word string) {
		if set {
			words = append(words, word)
		}
	}
	add(c.NeedsTools, "needs tools")
	add(c.Dependent, "dependent parts")
	add(c.Independent, "independent parts")
	add(c.Explore, "several approaches")
	add(c.ShortAnswer, "short answer")
	add(c.FreeReply, "free reply")
	add(c.HighStakes, "high stakes")
	return strings.Join(words, ", ")
}
