package textutil

import (
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file notices that a model is writing the same thing over and over.

const (
	// window is how much of the end of a text is looked at.
	window = 64 << 10
	// minRounds is how often a passage must stand in a row to be a loop.
	minRounds = 4
)

// A model that loops in a numbered list still counts up.
var listNumber = lazy.Regexp(`(?m)^[ \t]*\d+[.)] `)

// RepeatedTail returns for how many bytes the end of text does nothing but repeat one passage, or
// 0 if it does not. It looks no further back than 64 KiB.
func RepeatedTail(text string) int {
	text = listNumber().ReplaceAllString(text[max(0, len(text)-window):], "")
	fromEnd := func(i int) byte { return text[len(text)-1-i] }

	// This is the failure function of Knuth, Morris and Pratt, on the text read backwards.
	borders, longest := make([]int32, len(text)), 0
	for i := 1; i < len(text); i++ {
		border := int(borders[i-1])
		for border > 0 && fromEnd(i) != fromEnd(border) {
			border = int(borders[border-1])
		}
		if fromEnd(i) == fromEnd(border) {
			border++
		}
		borders[i] = int32(border) //nolint:gosec // it is less than window
		if length, period := i+1, i+1-border; length >= minRounds*period {
			longest = length
		}
	}
	return longest
}

// A LoopWatch follows a text as it is written, in time linear in its length.
type LoopWatch struct {
	// Limit is how many bytes of repetition make a loop.
	Limit int

	text      []byte
	nextCheck int
}

// Add appends a piece, and reports whether the text has now been found to loop.
func (w *LoopWatch) Add(piece string) bool {
	w.text = append(w.text, piece...)
	if len(w.text) < max(w.nextCheck, w.Limit) {
		return false
	}
	w.nextCheck = len(w.text) + min(len(w.text), window)/4
	return RepeatedTail(string(w.text[max(0, len(w.text)-window):])) >= w.Limit
}

// String returns the text so far.
func (w *LoopWatch) String() string { return string(w.text) }

// LoopError is the cause with which a call is cancelled because it loops.
type LoopError struct {
	// Reply is what had been written, as a reply that was cut off.
	Reply llm.Response
}

func (*LoopError) Error() string { return "the model repeats itself" }
