// Package reply reads the parts of a reply: its steps, plans, verdicts, citations and slips of arithmetic.
package reply
