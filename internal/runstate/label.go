package runstate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file reads the labels of calls. The grammar is
//
//	label   = segment { "/" segment }
//	segment = name | name "#" n | name "[" i "]"
//
// where name#n is the nth use of a name, one after another and counted from 1,
// and name[i] is one of several parallel branches, counted from 0.

// LabelName makes s fit to be a segment's name.
func LabelName(s string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r == 0x7f || r == '/' || r == '[' || r == ']' || r == '#' || r == '*' {
			return '_'
		}
		return r
	}, s)
}

// JoinLabel appends a segment to a label, which may be empty.
func JoinLabel(label, segment string) string {
	if label == "" {
		return segment
	}
	return label + "/" + segment
}

// FirstName returns the name in a label's first segment.
func FirstName(label string) string {
	if end := strings.IndexAny(label, "/[#"); end >= 0 {
		return label[:end]
	}
	return label
}

// SplitUse splits a segment of the form name#n. A name by itself is its first use.
func SplitUse(segment string) (name string, n int) {
	name, number, _ := strings.Cut(segment, "#")
	n, _ = strconv.Atoi(number) // 0 if there is none
	return name, max(n, 1)
}

// cutBranch splits a segment of the form name[i].
func cutBranch(segment string) (name string, index int, ok bool) {
	name, rest, _ := strings.Cut(segment, "[")
	index, err := strconv.Atoi(strings.TrimSuffix(rest, "]"))
	return name, index, err == nil && index >= 0
}

// MatchLabel reports whether pattern matches a run of label's segments.
func MatchLabel(pattern, label string) bool {
	want, have := strings.Split(strings.Trim(pattern, "/"), "/"), strings.Split(label, "/")
	for ; len(have) >= len(want); have = have[1:] {
		if slices.EqualFunc(want, have[:len(want)], matchSegment) {
			return true
		}
	}
	return false
}

func matchSegment(pattern, segment string) bool {
	if name, ok := strings.CutSuffix(pattern, "#1"); ok {
		return glob(name, segment) && !strings.Contains(segment, "#")
	}
	if i := strings.IndexAny(segment, "[#"); i >= 0 && !strings.ContainsAny(pattern, "[#") {
		segment = segment[:i]
	}
	return glob(pattern, segment)
}

// glob is not path.Match, to which brackets mean a class of characters.
func glob(pattern, s string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, s, ok = strings.Cut(s, part)
		}
	}
	return ok && strings.HasSuffix(s, parts[len(parts)-1])
}

// A Fork is a branch in a label: "a/b[2]/c" has Group "a/b" and Index 2.
type Fork struct {
	Group string
	Index int
}

// ParseFork reads a segment of the form name[i], and reports whether it is one.
func ParseFork(segment string) (Fork, bool) {
	name, index, ok := cutBranch(segment)
	return Fork{Group: name, Index: index}, ok
}

// Forks returns the branches in label, but for those that pattern names by number.
func Forks(label, pattern string) []Fork {
	var forks []Fork
	segments, pinned := strings.Split(label, "/"), strings.Split(pattern, "/")
	for i, segment := range segments {
		if name, index, ok := cutBranch(segment); ok && !slices.Contains(pinned, segment) {
			forks = append(forks, Fork{JoinLabel(strings.Join(segments[:i], "/"), name), index})
		}
	}
	return forks
}

// CompareBranches compares the branch numbers of two labels that part ways in parallel
// branches. For any other two it returns 0.
func CompareBranches(a, b string) int {
	for a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, "/")
		y, b, _ = strings.Cut(b, "/")
		if x == y {
			continue
		}
		xName, i, xOK := cutBranch(x)
		yName, j, yOK := cutBranch(y)
		if xOK && yOK && xName == yName {
			return cmp.Compare(i, j)
		}
		break
	}
	return 0
}
