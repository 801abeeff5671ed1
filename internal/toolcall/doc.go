// Package toolcall reads the tool calls that models write as text, in a stream too, and keeps the
// conversation of a tool loop. It knows the Thought, Action and Observation protocol, Python, JSON,
// and the markup of chat templates.
package toolcall
