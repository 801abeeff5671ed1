package answer

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file finds where the value after a marker ends, and strips its wrapping.

func (d *document) value(m marker) string {
	rest := d.text[m.end:]
	switch m.kind {
	case tag:
		for _, closing := range []string{"</answer>", "</final_answer>", "</final"} {
			if i := strings.Index(d.lower[m.end:], closing); i >= 0 {
				return rest[:i]
			}
		}
		return firstBlock(rest)
	case boxed:
		rest = textutil.TrimBlanks(rest)
		if !strings.HasPrefix(rest, "{") { // \boxed 5
			return rest[:strings.IndexAny(rest+" ", " $\n")]
		}
		if end := closer(rest); end > 0 {
			return rest[1:end]
		}
		return ""
	case field:
		return fieldValue(strings.TrimSpace(rest))
	case label:
		return announced(rest)
	case phrase:
	}
	block := announced(rest)
	if isStructured(block) || strings.HasPrefix(block, "```") || strings.HasPrefix(block, "~~~") {
		return block
	}
	return withoutCheer(block[:sentenceEnd(block)])
}

var listMarker = lazy.Regexp(`^([-*•]|1[.)]) +`)

// announced returns the value that follows a label. On a line of its own it may be a
// list of one, and if it is working that runs on, it is no value.
func announced(rest string) string {
	body := afterLabel(rest)
	block := firstBlock(body)
	if !strings.Contains(rest[:max(0, len(strings.TrimRightFunc(rest, unicode.IsSpace))-len(body))], "\n") {
		return withoutCheer(block)
	}
	if !isAtom(clean(block)) && strings.Contains(block, "=") && strings.Contains(body[min(len(body), len(block)):], "=") {
		return ""
	}
	if !strings.Contains(block, "\n") {
		block = block[len(listMarker().FindString(block)):]
	}
	return withoutCheer(block)
}

// withoutCheer drops the mark of "The answer is 10!", which is no factorial.
func withoutCheer(s string) string {
	if bare := strings.TrimSuffix(s, "!"); strings.Trim(bare, "0123456789$,.*") == "" {
		return bare
	}
	return s
}

// afterLabel drops the colon and the closing emphasis of a label.
func afterLabel(s string) string {
	s, _ = textutil.CutAny(textutil.TrimBlanks(s), ":", "：")
	for _, emphasis := range []string{"**", "__"} {
		line, _, _ := strings.Cut(s, "\n")
		if strings.HasPrefix(s, emphasis) && strings.Count(line, emphasis)%2 == 1 {
			s = s[len(emphasis):]
		}
	}
	s, _ = textutil.CutAny(textutil.TrimBlanks(s), ":", "：")
	return strings.TrimSpace(s)
}

// firstBlock returns the first line of s, or its first paragraph if the line
// does not stand by itself.
func firstBlock(s string) string {
	s = strings.TrimSpace(s)
	for _, pair := range [][2]string{{"```", "```"}, {"~~~", "~~~"}, {`\[`, `\]`}, {"$$", "$$"}} {
		if body, ok := strings.CutPrefix(s, pair[0]); ok {
			if i := strings.Index(body, pair[1]); i >= 0 {
				return s[:len(pair[0])+i+len(pair[1])]
			}
		}
	}
	line, rest, more := strings.Cut(s, "\n")
	if line = strings.TrimSpace(line); !more {
		return line
	}
	if strings.HasSuffix(line, "?") && strings.Contains(rest, "=") {
		return "" // the question restated, with more working to come
	}
	if s[0] == '{' || s[0] == '[' {
		if end := closer(s); end >= len(line) {
			return s[:end+1]
		}
	}
	next := lowerASCII(strings.TrimLeft(rest[:min(len(rest), 40)], " \t\r*_("))
	_, explains := textutil.CutAny(next, "\n", "```", "~~~", "> ", "explanation", "reason", "because", "note", "this ", "i hope", "confidence", "解")
	listed := strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "1. ")
	if !strings.HasSuffix(line, ":") && !listed && (explains || strings.HasSuffix(line, ".") || isAtom(clean(line)) && !isAtom(clean(rest[:strings.IndexByte(rest+"\n", '\n')]))) {
		return line
	}
	if strings.HasSuffix(line, ":") {
		return s
	}
	paragraph, _, _ := strings.Cut(strings.ReplaceAll(s, "\r\n", "\n"), "\n\n")
	return paragraph
}

// isAtom reports whether s is one word or one quantity.
func isAtom(s string) bool {
	if s != "" && !strings.Contains(s, " ") {
		return true
	}
	_, ok := parseQuantity(normalize(s))
	return ok
}

func isStructured(s string) bool {
	return len(s) > 1 && (s[0] == '{' || s[0] == '[') && closer(s) == len(s)-1
}

// closer returns the offset of the bracket that closes the one that s starts with, or -1.
func closer(s string) int {
	open := s[0]
	shut := ")]}"[strings.IndexByte("([{", open)]
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			if open == '{' {
				i++ // \{ is a character, not a group
			}
		case open:
			depth++
		case shut:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

var abbreviations = strings.Fields("mr mrs ms dr st mt jr sr vs approx inc prof rs sq " +
	"vol capt sgt lt gov sen gen col maj adm rev hon pres bros op")

// sentenceEnd returns the length of the first sentence of s, with its full stop.
func sentenceEnd(s string) int {
	for i := range len(s) {
		switch c := s[i]; {
		case c == 0xe3 && strings.HasPrefix(s[i:], "。"), c == 0xef && (strings.HasPrefix(s[i:], "！") || strings.HasPrefix(s[i:], "？")):
			return i + len("。")
		case c != '.' && c != '!' && c != '?', i+1 < len(s) && s[i+1] != ' ' && s[i+1] != '\n':
		case c == '.' && abbreviated(s[:i], s[i+1:]):
		default:
			return i + 1
		}
	}
	return len(s)
}

func abbreviated(before, after string) bool {
	start := len(before)
	for start > 0 && textutil.IsLetter(before[start-1]) && len(before)-start < 8 {
		start--
	}
	word := before[start:]
	if inTitle(before[max(0, start-30):start], word, after) {
		return true
	}
	if len(word) == 1 && len(after) > 2 { // "J. K. Rowling", "e.g. this", "John F. Kennedy"
		previous := strings.TrimRight(before[max(0, start-20):start], " ")
		previous = previous[strings.LastIndexByte(previous, ' ')+1:]
		return after[2] == '.' || strings.HasSuffix(previous, ".") && len(previous) <= 2 ||
			word[0] < 'a' && len(previous) > 1 && previous[0]-'A' < 26 && previous != "Option" && previous != "Choice"
	}
	return len(word) > 1 && slices.Contains(abbreviations, lowerASCII(word))
}

// inTitle reports whether word is cut short within a name, as in "Roe v. Wade" and "Symphony No. 5".
func inTitle(before, word, after string) bool {
	previous := strings.TrimRight(before, " ")
	previous = previous[strings.LastIndexByte(previous, ' ')+1:]
	if word == "" || previous == "" || previous[0]-'A' >= 26 || len(after) < 2 || after[0] != ' ' {
		return false
	}
	return word == "v" || textutil.IsDigit(after[1]) && slices.Contains([]string{"No", "Op", "Pt", "Ch", "Ep", "Art", "Fig"}, word)
}

// fieldValue reads the value of a JSON member, from JSON that may be broken.
func fieldValue(s string) string {
	var raw json.RawMessage
	if json.NewDecoder(strings.NewReader(s)).Decode(&raw) == nil && (raw[0] == '"' || raw[0] == '{' || raw[0] == '[') {
		return textutil.JSONText(raw)
	}
	line, _, _ := strings.Cut(s, "\n")
	if line != "" && (line[0] == '"' || line[0] == '\'') {
		value, _, closed := strings.Cut(line[1:], line[:1])
		if !closed {
			return ""
		}
		return value
	}
	line, _, _ = strings.Cut(line, `, "`)
	line, _, _ = strings.Cut(line, `,"`)
	return textutil.JSONText([]byte(strings.TrimRight(line, " \r,}`")))
}

// jsonAnswer returns the answer of a reply that is one JSON object.
func (d *document) jsonAnswer() (value, working string, ok bool) {
	if !slices.ContainsFunc(d.markers, func(m marker) bool { return m.kind == field }) {
		return "", "", false
	}
	var members map[string]json.RawMessage
	if body := unfence(d.text); !strings.HasPrefix(body, "{") || json.Unmarshal([]byte(body), &members) != nil {
		return "", "", false
	}
	best := ""
	for name, raw := range members {
		switch key := lowerASCII(name); key {
		case "answer", "finalanswer", "final_answer", "final answer", "final-answer":
			if rank := key + name; rank > best {
				best, value = rank, textutil.JSONText(raw)
			}
		}
	}
	return value, textutil.JSONText(members["reasoning"]), best != ""
}

// TogglesFence reports whether a line opens or closes a code fence.
func TogglesFence(line string) bool {
	return strings.Count(line, "```")%2 == 1 || strings.HasPrefix(strings.TrimLeft(line, " "), "~~~")
}

// InFence returns what is between the marks, if all of s is one code fence.
func InFence(s string) (body string, ok bool) {
	for _, fence := range [...]string{"```", "~~~"} {
		if rest, opened := strings.CutPrefix(s, fence); opened {
			body, after, closed := strings.Cut(rest, fence)
			return body, closed && after == ""
		}
	}
	return "", false
}

func unfence(s string) string {
	body, ok := InFence(s)
	if !ok {
		return s
	}
	if info, code, ok := strings.Cut(body, "\n"); ok && !strings.ContainsAny(strings.TrimSpace(info), " {[") {
		body = code
	}
	return strings.TrimSpace(body)
}

var wrappers = [][2]string{
	{"**", "**"}, {"*", "*"}, {"`", "`"}, {"$$", "$$"}, {"$", "$"}, {`\(`, `\)`}, {`\[`, `\]`},
	{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"「", "」"}, {"<answer>", "</answer>"},
}

// clean strips emphasis, quotes, maths delimiters and a full stop from around s.
func clean(s string) string {
	s = strings.TrimSpace(s)
	if code := unfence(s); code != s {
		return code
	}
	for range 8 {
		if s != "" && isAlnum(s[0]) && isAlnum(s[len(s)-1]) { // nothing is around it
			break
		}
		before := s
		for _, end := range []string{"<eoa>", "<eoe>", "。", ".", ",", "，"} {
			if !strings.HasSuffix(s, "..") && !strings.HasSuffix(s, `\right.`) {
				s = strings.TrimSpace(strings.TrimSuffix(s, end))
			}
		}
		if n := len(s); n > 2 && s[n-1] == '!' && textutil.IsLetter(s[n-2]) && textutil.IsLetter(s[n-3]) { // not a factorial
			s = s[:n-1]
		}
		for _, w := range wrappers {
			if len(s) > len(w[0])+len(w[1]) && strings.HasPrefix(s, w[0]) && strings.HasSuffix(s, w[1]) {
				if inner := s[len(w[0]) : len(s)-len(w[1])]; !strings.Contains(strings.ReplaceAll(inner, `\$`, ""), w[1]) {
					s = strings.TrimSpace(inner)
				}
			}
		}
		if strings.Count(s, "**") == 1 {
			s = strings.TrimSuffix(strings.TrimPrefix(s, "**"), "**")
		}
		if rest, ok := textutil.CutAny(s, `\boxed`, `\textbf`, `\text`, `\mathrm`, `\mathbf`); ok && strings.HasPrefix(rest, "{") && closer(rest) == len(rest)-1 {
			s = strings.TrimSpace(rest[1 : len(rest)-1])
		}
		if s == before {
			break
		}
	}
	return s
}

// shorten drops the explanation from a value such as "42, because …".
func shorten(s string) string {
	if strings.Contains(s, "\n") || isStructured(s) {
		return s
	}
	if rest, ok := strings.CutPrefix(s, "**"); ok {
		if bold, after, ok := strings.Cut(rest, "**"); ok && !strings.Contains(after, "**") && strings.IndexAny(after, ".,:(") < 2 && strings.ContainsAny(after, ".,:(") {
			return clean(bold)
		}
	}
	if first := clean(s[:sentenceEnd(s)]); first != "" && first != s && isAtom(first) {
		s = first
	}
	if head, _, ok := strings.Cut(s, " ("); ok && strings.HasSuffix(s, ")") && strings.Count(s, "(") == 1 && head != "" && textutil.IsDigit(head[len(head)-1]) && isAtom(head) {
		s = head
	}
	for _, link := range []string{" because ", ", since ", ", which ", ", as ", " porque ", ", weil ", ", denn ", " parce que ", ", car ", " perché "} {
		if head, _, ok := strings.Cut(s, link); ok && !wordy(head) && clean(head) != "" {
			s = clean(head)
		}
	}
	if head, _, ok := strings.Cut(s, ", "); ok && (strings.EqualFold(head, "yes") || strings.EqualFold(head, "no")) && wordy(s) {
		return head
	}
	if i := strings.LastIndex(s, " = "); i > 0 && isArithmetic(s[:i]) {
		return s[i+3:] // "6 * 7 = 42"
	}
	return s
}

// wordy reports whether s has more than four words.
func wordy(s string) bool { return strings.Count(s[:min(len(s), 200)], " ") >= 4 }

// isPlaceholder reports whether s is the gap in a prompt, echoed.
func isPlaceholder(s string) bool {
	switch strings.Trim(lowerASCII(s[:min(len(s), 40)]), "<>[]{}") {
	case "answer", "number", "your answer", "the answer", "final answer", "value", "option", "letter", "yes or no":
		return s[0] == '<' || s[0] == '[' || s[0] == '{'
	}
	return strings.Trim(s, ".…_?:* ") == "" || bracketedWords().MatchString(s)
}

var bracketedWords = lazy.Regexp(`^[<\[][a-z]{2,}( [a-z]{2,}){2,5}[>\]]$`)

// commentsOnAnswer reports whether what follows "the answer is" talks about the
// answer instead of giving it.
func commentsOnAnswer(s string) bool {
	s = lowerASCII(clean(s[:min(len(s), 60)])) + " "
	if isUnknown(strings.TrimSpace(s)) {
		return false
	}
	_, ok := textutil.CutAny(s, "not ", "correct ", "correct,", "right ", "wrong ", "incorrect ", "reasonable ", "consistent ", "based ", "as follows",
		"verified ", "confirmed ", "given ", "found ", "obtained ", "calculated ", "expected ", "rounded ", "in the ", "indeed correct", "正确的")
	return ok
}

var stepNumber = lazy.Regexp(`^[ #*]*(step )?\d+[.:)]\** +`)

// split divides the reply at marker i into the working and the final reply.
func (d *document) split(i int) (working, final string, bare bool) {
	m := d.markers[i]
	// A box or a tag may be the value of the label before it.
	for ; i > 0 && m.start-d.markers[i-1].end < 80 && !strings.ContainsAny(clean(d.text[min(m.start, d.markers[i-1].end):m.start]), ".0123456789"); i-- {
		m = d.markers[i-1]
	}
	start := d.sentenceStart(m.start)
	end := start // of the working
	if line := strings.LastIndexByte(d.text[:start], '\n') + 1; m.start-line < 200 {
		if n := len(stepNumber().FindString(d.lower[line:m.start])); n > 0 && line+n >= start { // "3. The answer is"
			end, start = line, line+n
		}
	}
	switch m.kind {
	case label:
		final = afterLabel(d.text[m.end:])
		if !strings.Contains(final, "\n") && strings.Count(final, "**") == 1 {
			final = strings.Replace(final, "**", "", 1)
		}
	case tag, field:
		final = strings.TrimSpace(d.value(m))
	case phrase, boxed:
		final = d.text[start:]
	}
	lead, _ := concludes(d.text[start:m.start])
	switch strings.Trim(lowerASCII(lead), "#*_- \n\\[($") {
	case "", "the", "my", "our", "【":
		bare = true
	default:
		if m.kind != phrase && m.kind != boxed {
			end, bare = m.start, true
		}
	}
	return strings.TrimSpace(d.text[:end]), final, bare
}

// sentenceStart returns the start of the sentence that holds offset at.
func (d *document) sentenceStart(at int) int {
	start := strings.LastIndexByte(d.text[:at], '\n') + 1
	if previous := strings.TrimSpace(d.text[:start]); strings.HasSuffix(previous, `\[`) || strings.HasSuffix(previous, "$$") {
		start = len(previous) - 2
	}
	for {
		n := sentenceEnd(d.text[start:])
		if start+n > at || n == 0 {
			return start + len(d.text[start:at]) - len(textutil.TrimBlanks(d.text[start:at]))
		}
		start += n
	}
}

// isArithmetic reports whether s has only numbers and operators, of which " x " is one.
func isArithmetic(s string) bool {
	if strings.Trim(s, "0123456789.,+-*/x×÷()$= ") != "" {
		return false
	}
	hasVariable := strings.Contains(strings.ReplaceAll(s, " x ", ""), "x")
	return !hasVariable && textutil.LeadingDigits(strings.TrimLeft(s, "($-")) > 0
}
