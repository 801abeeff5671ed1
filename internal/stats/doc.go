// Package stats counts ballots, decides when a vote can stop, and calibrates confidence.
package stats
