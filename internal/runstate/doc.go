// Package runstate is the bookkeeping of a run: its labels, its spending, its side effects, the
// order in which its branches finish, and the record that it resumes. It knows nothing of tasks
// or traces.
package runstate
