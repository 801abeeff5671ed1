package classify

import (
	"strconv"
	"strings"
	"unicode"
)

// FeaturesWithShape adds to [Request.Features] those that tell data from prose in any language: long numbers,
// lists, grids and symbols.
func (r Request) FeaturesWithShape() []string {
	features, text := r.Features(), r.Text
	visible, letters, digits := 0, 0, 0
	for _, r := range text {
		switch {
		case unicode.IsLetter(r), unicode.IsMark(r):
			letters++
		case unicode.IsDigit(r):
			digits++
		case unicode.IsSpace(r):
			continue
		}
		visible++
	}
	numbers := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })

	features = appendAtLeast(features, "percent digits", 100*digits/max(1, visible), 5, 10, 20, 40)
	features = appendAtLeast(features, "percent symbols", 100*(visible-letters-digits)/max(1, visible), 5, 10, 20, 40)
	features = appendAtLeast(features, "numerals", len(numbers), 8, 16, 32)
	features = appendAtLeast(features, "figures", mostFigures(numbers), 3, 4, 6)
	features = appendAtLeast(features, "items in a row", longestList(text), 3, 5, 8)
	return appendAtLeast(features, "rows alike", tallestGrid(text), 3, 5)
}

// appendAtLeast adds a feature for each threshold that n reaches.
func appendAtLeast(features []string, name string, n int, thresholds ...int) []string {
	for _, threshold := range thresholds {
		if n >= threshold {
			features = append(features, name+" ≥ "+strconv.Itoa(threshold))
		}
	}
	return features
}

// mostFigures returns the most significant figures that a run of digits has.
func mostFigures(numbers []string) (most int) {
	for _, number := range numbers {
		most = max(most, len(strings.Trim(number, "0")))
	}
	return most
}

// longestList returns the most items in a row that have no blank in them, and a comma after each.
func longestList(text string) (longest int) {
	length := 0
	for item := range strings.SplitSeq(text, ",") {
		if length++; strings.Contains(strings.TrimSpace(item), " ") {
			length = 1
		}
		longest = max(longest, length)
	}
	return longest
}

// tallestGrid returns the most lines in a row that have the same length.
func tallestGrid(text string) (tallest int) {
	height, width := 0, 0
	for line := range strings.Lines(text) {
		n := len(strings.TrimRight(line, ", \r\n"))
		if height++; n != width || n == 0 {
			height, width = 1, n
		}
		tallest = max(tallest, height)
	}
	return tallest
}
