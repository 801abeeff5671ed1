package prompt

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// This file tells the library's own words from those of users, tools and models.

// Between returns what stands before, between and after the words of default prompts in a
// line. A line that has none of them is one piece.
func Between(line string) []string { return strings.Split(ownWords().Replace(line), separator) }

const separator = "\x00"

// ownWords replaces each stretch of a default prompt that has no placeholder or line break.
var ownWords = sync.OnceValue(func() *strings.Replacer {
	var stretches []string
	texts := Defaults()
	maps.Copy(texts, retired)
	for _, text := range texts {
		for line := range strings.Lines(aPlaceholder().ReplaceAllString(text, "\n")) {
			line = strings.TrimSpace(line)
			if strings.ContainsFunc(line, unicode.IsLetter) {
				stretches = append(stretches, line, strings.ToLower(line[:1])+line[1:]) // as after "Then"
			}
		}
	}
	slices.SortFunc(stretches, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, stretch := range stretches {
		pairs = append(pairs, stretch, separator)
	}
	return strings.NewReplacer(pairs...)
})
