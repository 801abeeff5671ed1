// Package testkit has what the tests of several packages share: a scripted server, an agent and a puzzle.
package testkit
