package toolcall

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file finds where a reply makes calls, in any syntax.

// Written is what a reply writes of calls. If it is zero, the reply is no call.
type Written struct {
	// Before is the words that lead up to the calls.
	Before string
	// Calls have no IDs.
	Calls []llm.ToolCall
	// Unreadable reports a call that is broken, or in a syntax that is not known.
	Unreadable bool
}

// IsCall reports whether the reply is a call, which may be unreadable.
func (w Written) IsCall() bool { return len(w.Calls) > 0 || w.Unreadable }

// Calls reads all the calls that a reply makes. One that it only quotes or explains is
// none. The time is linear in the reply.
func Calls(text string, tools []llm.ToolSpec) Written {
	if !strings.ContainsAny(text, "<[{(:=") {
		return Written{}
	}
	text = strings.TrimSpace(text)
	if opensWithFinalAnswer(text) {
		return Written{}
	}
	if isEscapedCall(text, tools) {
		text = strings.ReplaceAll(text, `\_`, "_")
	}
	w, isTalkedAbout := scan(text, tools)
	if len(w.Calls) > 0 && !HasAction(w.Before) { // an Action line after that is within an argument
		return w
	}
	if acted := actions(text, tools); acted.IsCall() {
		return acted
	}
	if w.IsCall() || isTalkedAbout || HasAction(text) {
		return w
	}
	if loose := Parse(text, tools); loose.Call != nil && find(loose.Call.Name, tools) != nil {
		return Written{Before: loose.Thought, Calls: []llm.ToolCall{*loose.Call}}
	}
	return w
}

// isEscapedCall reports whether a tool's name is written as in Markdown, like get\_time.
func isEscapedCall(text string, tools []llm.ToolSpec) bool {
	return slices.ContainsFunc(tools, func(t llm.ToolSpec) bool {
		return strings.Contains(t.Name, "_") && strings.Contains(text, strings.ReplaceAll(t.Name, "_", `\_`))
	})
}

func isAction(s section) bool { return s.label == "action" }

// HasAction reports whether a reply has an Action line.
func HasAction(text string) bool { return slices.ContainsFunc(sections(text), isAction) }

// actions reads the Action lines that stand together. Any after a further thought or an
// observation rest on a result that the model has made up.
func actions(text string, tools []llm.ToolSpec) Written {
	first := Parse(text, tools)
	all := sections(text)
	at := slices.IndexFunc(all, isAction)
	if at < 0 || first.Final != "" || first.Observed {
		return Written{}
	}
	followsProtocol := slices.ContainsFunc(all[:at], func(s section) bool { return s.label == "thought" })
	if !followsProtocol && !isCallInProse(all[at:], first.Thought, tools) {
		return Written{}
	}
	w := Written{Before: first.Thought}
	for ; at < len(all) && strings.HasPrefix(all[at].label, "action"); at++ {
		if isAction(all[at]) {
			w.Calls = append(w.Calls, callsOfAction(all[at].text, inputAfter(all[at+1:]), tools)...)
		}
		if endsInQuotes := strings.Count(all[at].text, `"`)%2 == 1; endsInQuotes {
			break // the next line is within an argument
		}
	}
	return w
}

// isCallInProse tells an action that no thought has led to from an item in minutes or in advice.
func isCallInProse(from []section, lead string, tools []llm.ToolSpec) bool {
	name, rest := cutName(from[0].text)
	isOffered := find(name, tools) != nil
	hasArguments := inputAfter(from[1:]) != "" || withArguments().MatchString(from[0].text)
	if lead == "" {
		return isOffered || hasArguments
	}
	return (isOffered || name == "") && (hasArguments || isOffered && rest == "")
}

var withArguments = lazy.Regexp("^[*`]*[\\w.-]*[*`]*([(\\[]|:?\\s*(```\\w*\\s*)?\\{)")

func callsOfAction(text, input string, tools []llm.ToolSpec) []llm.ToolCall {
	text = withoutCaption(text, tools)
	var loose Reply
	loose.act(text, input, tools)
	exact, _ := scan(text, tools)
	switch {
	case input == "" && exact.Before == "" && len(exact.Calls) > 0 && !isPlaceholder(loose):
		return exact.Calls
	case loose.Call != nil:
		return []llm.ToolCall{*loose.Call}
	}
	return nil
}

func isPlaceholder(r Reply) bool {
	return r.Problem != nil && r.Problem.Name == "react.problem.placeholder"
}

// A scanner goes through a reply once, and keeps the first calls that it makes.
type scanner struct {
	reader
	found Written
	spent int // bytes read in vain

	mayOpen      bool // a call without markup may start here
	announced    bool // markup has said that a call comes
	hasProse     bool // anything but calls and their markup has been met
	proseEnd     int  // the end of the latest words
	lineStart    int
	fenceStart   int  // or -1 outside a code fence
	inProgram    bool // the latest fence is in a language in which no model calls
	callsEnd     int
	first        placement
	unreadableAt int // or -1
}

var (
	// fenceOfCalls matches the opening of a fence, unless it names a language in which no model calls.
	fenceOfCalls = lazy.Regexp(
		"^```+[ \t]*(?:(?i:python|py|json|xml|tool\\w*|function\\w*|text|plaintext)\\b|\r?\n|(?P<next>[\\[{<]|\\w+\\())")
	madeUpTurn  = lazy.Regexp(`(?i)^(?:<\|?(?:tool_|function_)(?:response|result|output)|\[TOOL_RESULTS|observation:)`)
	plainTag    = lazy.Regexp(`^<\w{3,}>$`)
	newSentence = lazy.Regexp(`^ +[A-Z]`)
	// leadsOn matches the words between two calls that are both to run.
	leadsOn = lazy.Regexp(`(?i)^[\s` + "`" + `]*(and|then|next|also|now)\b[^.?!]*:$`)
	lineEnd = lazy.Regexp("^[ \t\r`.]*(?:$|[\n,;#<]|\\[/?[A-Z_]+\\])")
)

func scan(text string, tools []llm.ToolSpec) (w Written, isTalkedAbout bool) {
	s := scanAll(text, tools)
	switch {
	case len(s.found.Calls) > 0 && !s.first.makesCall():
		return Written{}, true
	case s.unreadableAt >= 0, len(s.found.Calls) == 0 && resemblesCall(text, tools):
		return Written{Unreadable: true}, false
	}
	return s.found, false
}

func scanAll(text string, tools []llm.ToolSpec) *scanner {
	s := &scanner{reader: reader{text: text, tools: tools}, mayOpen: true, fenceStart: -1, unreadableAt: -1}
	for s.at < len(text) && s.spent <= 4*len(text) {
		if !s.next() {
			break
		}
	}
	return s
}

// next reads one piece of the reply, and reports whether to go on.
func (s *scanner) next() bool {
	c := s.text[s.at]
	switch {
	case c == '\n':
		s.at++
		s.lineStart, s.mayOpen = s.at, true
	case c == ' ' || c == '\t' || c == '\r', len(s.found.Calls) > 0 && s.mayOpen && strings.IndexByte(",;.", c) >= 0:
		s.at++
	case c == '`' && strings.HasPrefix(s.rest(), "```"):
		s.toggleFence()
	case c == '#' && s.fenceStart >= 0, c == '>' && s.at == s.lineStart && !strings.HasPrefix(s.rest(), ">>>"):
		s.hasProse = true
		s.skipLine()
	case len(s.found.Calls) > 0 && madeUpTurn().MatchString(s.ahead()):
		return false
	case s.readMarked(), s.mayOpen && s.readUnmarked():
		return s.unreadableAt < 0
	default:
		s.hasProse = true
		return s.readProse()
	}
	return true
}

func (s *scanner) toggleFence() {
	if s.fenceStart >= 0 {
		s.skip("`")
		s.fenceStart = -1
		return
	}
	s.fenceStart, s.mayOpen = s.at, true
	opening := s.match(fenceOfCalls())
	s.inProgram = opening == nil
	if s.inProgram {
		s.skip("`")
		return
	}
	s.at -= len(opening[fenceOfCalls().SubexpIndex("next")])
}

// isInToolFence reports whether the open fence is one in which Gemma makes its calls.
func (s *scanner) isInToolFence() bool {
	return s.fenceStart >= 0 && strings.HasPrefix(s.text[s.fenceStart:], "```tool_code")
}

func (s *scanner) skipLine() {
	line, _, _ := strings.Cut(s.rest(), "\n")
	s.at += len(line)
}

// readMarked reads a call whose markup names the tool, or any other markup.
func (s *scanner) readMarked() bool {
	start := s.at
	if strings.IndexByte("<[>actf", s.text[start]) < 0 {
		return false
	}
	if name, ok := s.header(); ok {
		call, whole := s.argumentsAfterHeader(name)
		s.announced = s.announced || s.text[start] != 'c' || s.isOffered(call) && s.proseEnd <= s.lineStart
		return s.keep(start, []llm.ToolCall{call}, whole)
	}
	tag := s.match(markup())
	if tag == nil {
		return false
	}
	s.mayOpen = true
	if isWord := plainTag().MatchString(tag[0]) && !saysCall().MatchString(tag[0]); isWord {
		s.hasProse = true
	}
	if announces := saysCall().MatchString(tag[0]) && !endsCall(tag[0]) && !strings.HasSuffix(tag[0], "_call|>"); announces {
		s.announced = true
	}
	return true
}

func (s *scanner) readUnmarked() bool {
	start := s.at
	s.skip("`")
	calls, whole := s.unmarked()
	endsList := s.text[start] == '[' && newSentence().MatchString(s.ahead())
	standsAlone := lineEnd().MatchString(s.ahead()) || s.announced || endsList || s.continuesCalls()
	isWholeList := s.proseEnd == 0 && s.text[start] == '[' && s.rest() == "" && whole
	isMeant := slices.ContainsFunc(calls, s.isOffered) || len(calls) > 0 && (s.announced || isWholeList)
	if !isMeant || whole && !standsAlone {
		s.giveUp(start)
		return false
	}
	if s.text[start] == '`' && s.fenceStart < 0 {
		s.skip("`")
	}
	return s.keep(start, calls, whole)
}

// continuesCalls reports whether another call opens on the same line.
func (s *scanner) continuesCalls() bool {
	rest := strings.TrimLeft(s.ahead(), " ")
	return strings.HasPrefix(rest, "{") || listOpening().MatchString(rest)
}

func (s *scanner) giveUp(start int) {
	s.spent += s.at - start
	s.at = start
}

// keep notes calls that were read from start on.
func (s *scanner) keep(start int, calls []llm.ToolCall, whole bool) bool {
	if len(s.found.Calls) == 0 {
		s.found.Before = s.text[:s.proseEnd]
		s.first = placement{
			lead:       s.found.Before,
			announced:  s.announced && (s.fenceStart < 0 || s.proseEnd == 0) || s.isInToolFence(),
			fenced:     s.fenceStart >= 0 || s.text[start] == '`',
			amidCode:   s.fenceStart >= 0 && (s.inProgram || s.proseEnd > s.fenceStart),
			inSentence: s.proseEnd > s.lineStart,
			isList:     listOpening().MatchString(s.text[start:min(len(s.text), start+200)]),
		}
	}
	if wordsBetween := s.callsEnd > 0 && s.proseEnd > s.callsEnd; wordsBetween && !s.first.announced {
		if !leadsOn().MatchString(s.text[s.callsEnd:s.proseEnd]) {
			s.at = len(s.text)
			return true
		}
		s.first.after = ""
	}
	s.found.Calls = append(s.found.Calls, calls...)
	s.callsEnd = s.at
	if !whole {
		s.unreadableAt = start
	}
	s.mayOpen = true
	return true
}

// readProse moves past a word or a quotation. It reports whether a call may still follow.
func (s *scanner) readProse() bool {
	isAfterMarkup := s.announced && s.fenceStart < 0 && s.proseEnd <= s.lineStart
	mayBeBroken := len(s.found.Calls) == 0 || s.text[s.at] == '{'
	if isAfterMarkup && mayBeBroken && mentionsTool(s.ahead(), s.tools) {
		s.unreadableAt = s.at
		return false
	}
	if len(s.found.Calls) > 0 && !s.noteWordsAfter() {
		return false
	}

	start := s.at
	s.at++
	if c := s.text[start]; c == '`' || c == '"' {
		s.skipQuotation(c)
	}
	for s.at < len(s.text) && strings.IndexByte(" \t\r\n<[`\"", s.text[s.at]) < 0 {
		s.at++
	}
	s.proseEnd, s.announced = s.at, false
	next := strings.TrimLeft(s.ahead(), " ")
	endsClause := strings.IndexByte(".:!", s.text[s.at-1]) >= 0
	s.mayOpen = len(s.found.Calls) == 0 && endsClause && opensCall(next)
	return true
}

func opensCall(text string) bool {
	return listOpening().MatchString(text) || callOpening().MatchString(text) || strings.HasPrefix(text, `{"`)
}

// noteWordsAfter takes in that words follow a call. It reports whether another call may yet come.
func (s *scanner) noteWordsAfter() bool {
	const longestLink = 80 // bytes between two calls without markup
	if s.first.after == "" {
		s.first.after = s.ahead()
		s.first.sentenceGoesOn = s.first.inSentence && s.lineStart <= len(s.first.lead)
		s.first.amidCode = s.first.amidCode || s.fenceStart >= 0 && s.first.fenced
	}
	return s.first.announced || s.at-s.callsEnd < longestLink
}

// skipQuotation moves past the closing mark, if the line has one.
func (s *scanner) skipQuotation(mark byte) {
	end := strings.IndexAny(s.rest(), string(mark)+"\n")
	if end >= 0 && s.text[s.at+end] == mark {
		s.at += end + 1
	}
}

// ID returns an ID for call number n of those that seed stands for. It has nine letters
// and digits, which is all that the strictest provider takes.
func ID(seed string, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(seed + "#" + strconv.Itoa(n)))
	var id [9]byte
	for i := range id {
		id[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(id[:])
}

// withoutCaption returns `price {…}` for `Get the first price: price {…}`.
func withoutCaption(action string, tools []llm.ToolSpec) string {
	caption, call, _ := strings.Cut(action, ": ")
	name := leadingName(call)
	isCall := find(name, tools) != nil && strings.HasPrefix(strings.TrimLeft(call[len(name):], " "), "{")
	if !isCall || strings.ContainsAny(caption, "{([\"\n") || find(leadingName(caption), tools) != nil {
		return action
	}
	return call
}
