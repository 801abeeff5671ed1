package runstate

import "iter"

// LabelPrefixes yields the labels of the steps that a label lies in, from the outside in, and then itself.
func LabelPrefixes(label string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := range len(label) {
			if label[at] == '/' && !yield(label[:at]) {
				return
			}
		}
		yield(label)
	}
}

// A LabelSet holds labels. The zero value is empty.
type LabelSet struct {
	// below has, for each step that a label lies in, the one segment or group of branches that all
	// those under it go on in, or "" if there is no such one.
	below map[string]string
}

// Add puts a label in s.
func (s *LabelSet) Add(label string) {
	if s.below == nil {
		s.below = map[string]string{}
	}
	above := ""
	for prefix := range LabelPrefixes(label) {
		group := groupOf(prefix[len(above):])
		if other, known := s.below[above]; known && other != group {
			group = ""
		}
		s.below[above], above = group, prefix
	}
	s.below[label] = ""
}

// InSequenceWith reports whether s has a label that does not part ways with this one in parallel branches.
func (s *LabelSet) InSequenceWith(label string) bool {
	above := ""
	for prefix := range LabelPrefixes(label) {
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
	if name, _, isBranch := cutBranch(segment); isBranch {
		return name + "[]"
	}
	return segment
}
