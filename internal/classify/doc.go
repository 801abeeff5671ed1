// Package classify says what kind of task a question is, by rules and fitted weights, with no call.
package classify
