package toolcall

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file tells a call that is made from one that is talked about.

// A placement is where the first call of a reply stands.
type placement struct {
	lead           string // the words before it
	announced      bool   // by markup
	fenced         bool   // or in backticks
	amidCode       bool   // its fence holds more than calls
	inSentence     bool   // its line starts with words
	isList         bool   // as in [f(a=1)]
	after          string // the first words after the calls
	sentenceGoesOn bool   // they are on its line
}

var (
	saysIntent = lazy.Regexp(`(?i)\b(let me|let's|let us|(i|we)(['’]ll| will| shall| need to| should| must)|` +
		`(i|we) (can|would)( be \w+ to)? (call|use|run|check|look|search|find|get|make|do|help)|` +
		`(i|we)(['’]m|['’]re| am| are) (going to|about to|now)|i (use|call) the|one (moment|second|sec)|just a (moment|second|sec)|` +
		`hold on|please wait)\b|(?:^|[.!,] )(checking|looking|searching|calling|fetching|getting|running|using)\b`)
	presentsCall = lazy.Regexp(`(?i)\b(function|tool) calls?\b.*:$`)
	saysShown    = lazy.Regexp(`(?i)\b((for|an|this) example|for instance|e\.g|you (can|could|would|might|may|should|need to)|` +
		`if\b.*\b(would|could)|like (this|so)|the format is|how (to|you) (call|use|run|invoke)|explain|show you|` +
		`look at (a|an|how)|ignored|(page|email|document|message|text|log) (contain|say|said|read)\w*)\b`)
	// hintsAtShown matches words that an example has, but so has what a call is for.
	hintsAtShown = lazy.Regexp(`(?i)\b(examples?|looks? like|such as|syntax|usage|signature)\b`)
	// saysNotNow matches words by which a call is past, refused, or waits for the user.
	saysNotNow = lazy.Regexp(`(?i)\b(i (called|used|ran|made)|(was|were) (called|made)|` +
		`(not|cannot|never|\w+n['’]t)( \w+)? (call|run|use|execute|invoke|proceed|do th)\w*|` +
		`(your|without|needs?|please) (confirm|approv|permission)\w*|how you (would|can|could)|` +
		`(me to|shall i|should i|may i) (proceed|go ahead|run|continue)|is (that|this) (ok|okay|all right))\b`)
)

// Announces reports whether words say that their writer is about to do something.
func Announces(words string) bool { return saysIntent().MatchString(words) }

func saysExample(words string) bool {
	return saysShown().MatchString(words) || hintsAtShown().MatchString(words)
}

// lastWords returns the last line of a lead, or its end.
func lastWords(lead string) string {
	lead = lead[max(0, len(lead)-300):]
	return lead[strings.LastIndexByte(lead, '\n')+1:]
}

func lastSentence(line string) string {
	start := max(strings.LastIndex(line, ". "), strings.LastIndex(line, "! "), 0)
	return line[start:]
}

// makesCall reports whether a call that stands so is meant to run. In doubt it is not:
// a side effect cannot be taken back.
func (p placement) makesCall() bool {
	lead := lastWords(p.lead)
	explains := saysExample(lead)
	holdsBack := saysNotNow().MatchString(lead)
	if sentence := lastSentence(lead); Announces(sentence) {
		explains = saysShown().MatchString(lead)
		holdsBack = saysNotNow().MatchString(sentence) || holdsBack && !p.announced
	}
	leadsIn := strings.HasSuffix(lead, ":")
	switch {
	case p.amidCode:
		return false
	case p.announced:
		isShown := leadsIn && (explains || holdsBack)
		return !p.sentenceGoesOn && !isShown
	case explains, holdsBack, strings.HasSuffix(lead, "?"), saysNotNow().MatchString(p.after):
		return false
	case lead == "", Announces(lead), presentsCall().MatchString(lead):
		return true
	case p.isList:
		return p.after == ""
	}
	return !p.fenced && !p.inSentence && !leadsIn && p.after == ""
}

func mentionsTool(text string, tools []llm.ToolSpec) bool {
	return slices.ContainsFunc(tools, func(t llm.ToolSpec) bool { return indexWord(text, t.Name) >= 0 })
}

// indexWord returns where word first stands by itself in text, or -1.
func indexWord(text, word string) int {
	for at := 0; word != ""; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		at += i
		end := at + len(word)
		if (at == 0 || leadingName(text[at-1:at]) == "") && leadingName(text[end:min(len(text), end+1)]) == "" {
			return at
		}
	}
	return -1
}

// resemblesCall reports whether a reply ends in something that is no sentence, and has a
// tool's name and then one of its parameters as a key.
func resemblesCall(text string, tools []llm.ToolSpec) bool {
	if body, ok := answer.InFence(text); ok {
		text = body
	}
	if name := strings.Trim(text, "[]<>/ "); name != text && find(name, tools) != nil {
		return true
	}
	start := max(0, strings.LastIndex(text, "\n\n"))
	block := text[start:min(len(text), start+2000)]
	if text == "" || strings.ContainsAny(text[len(text)-1:], ".?!") || strings.Contains(block, "`") {
		return false
	}
	return slices.ContainsFunc(tools, func(tool llm.ToolSpec) bool {
		at := indexWord(block, tool.Name)
		if at < 0 {
			return false
		}
		before, after := text[:start+at], block[at+len(tool.Name):]
		onLine := lastWords(before)
		isData := strings.HasPrefix(after, `":`)
		isQuoted := strings.HasPrefix(onLine, ">") || strings.Count(before, "```")%2 == 1
		if isData || isQuoted || len(strings.Fields(onLine)) > 3 || saysExample(before[max(0, len(before)-300):]) {
			return false
		}
		hasCallWord := saysCall().MatchString(before[max(0, len(before)-60):])
		return hasKey(after, "arguments", false) || slices.ContainsFunc(parameters(tool.Parameters), func(p parameter) bool {
			return hasKey(after, p.name, hasCallWord)
		})
	})
}

// hasKey reports whether text gives a value for name. After a colon alone, that may be prose.
func hasKey(text, name string, colonCounts bool) bool {
	at := indexWord(text[:min(len(text), 200)], name)
	if at < 0 {
		return false
	}
	after := strings.TrimLeft(text[at+len(name):], " ")
	for _, sign := range []string{"=", ">", `":`, `':`, `">`} {
		if strings.HasPrefix(after, sign) {
			return true
		}
	}
	return colonCounts && strings.HasPrefix(after, ":")
}
