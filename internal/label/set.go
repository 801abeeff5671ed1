package label

import "iter"

// Prefixes yields the labels of the steps that a label lies in, from the outside in, and then itself.
func Prefixes(label string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := range len(label) {
			if label[at] == '/' && !yield(label[:at]) {
				return
			}
		}
		yield(label)
	}
}

// A Set holds labels. The zero value is empty.
type Set struct {
	// below has, for each step that a label lies in, the one segment or group of branches that all
	// those under it go on in, or "" if there is no such one.
	below map[string]string
}

// Add puts a label in s.
func (s *Set) Add(label string) {
	if s.below == nil {
		s.below = map[string]string{}
	}
	above := ""
	for prefix := range Prefixes(label) {
		group := groupOf(prefix[len(above):])
		if other, known := s.below[above]; known && other != group {
			group = ""
		}
		s.below[above], above = group, prefix
	}
	s.below[label] = ""
}

// InSequenceWith reports whether s has a label that does not part ways with this one in parallel branches.
func (s *Set) InSequenceWith(label string) bool {
	above := ""
	for prefix := range Prefixes(label) {
		group, known := s.below[above]
		if !known || group != groupOf(prefix[len(above):]) {
			return known
		}
		above = prefix
	}
	_, known := s.below[label]
	return known
}

// groupOf returns a segment without its number, if it is a branch.
func groupOf(segment string) string {
	if name, _, isBranch := branch(segment); isBranch {
		return name + "[]"
	}
	return segment
}
