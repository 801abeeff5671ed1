package toolcall

import (
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file picks the final reply out of what a model is writing, piece by piece.
// Thinking, working, tool calls and the words that lead up to them are drafts.

// A Shape says where in a reply the final text is.
type Shape uint8

// The shapes of a reply.
const (
	Draft       Shape = iota // nowhere
	Whole                    // all of it
	AfterLabel               // after "Final answer:"
	UnlessCalls              // all of it or after the label, unless it calls a tool
)

// Nothing tells a reply from the words before a call but what comes after them. Those
// words are few, so this many bytes are held back.
const (
	holdIfTerse     = 24
	holdUsually     = 100
	holdIfAnnounced = 600 // they say "let me check", or the like
)

// A Filter sorts one reply. Its text is trimmed as strings.TrimSpace would trim the whole.
type Filter struct {
	Shape Shape
	Tools []llm.ToolSpec
	// Terse says that the model's latest call came with no words before it.
	Terse bool
	// KeepsIndentation has a Whole reply trimmed as textutil.TrimReply does.
	KeepsIndentation bool

	stage   stage
	held    string          // not yet given out
	closing string          // of the thinking
	seen    strings.Builder // the thinking or the working so far
	from    int             // where in seen to look next
	midLine bool            // the text so far does not end a line
	begun   bool            // some text has been given out
	blanks  strings.Builder // those that end the text so far
	rest    strings.Builder // all from a possible call on
}

type stage uint8

const (
	opening stage = iota
	thinking
	working
	waiting // to see whether a call follows
	replying
	calling
	drafting
)

// Add takes the next piece, and returns what is now known to be a draft, and what is text.
func (f *Filter) Add(piece string) (draft, text string) {
	switch {
	case f.Shape == Draft || f.stage == drafting:
		return piece, ""
	case f.stage == opening:
		return f.open(piece)
	case f.stage == thinking:
		return f.think(piece)
	case f.stage == working:
		return f.work(piece)
	case f.stage == waiting:
		return "", f.wait(piece)
	case f.stage == replying:
		return "", f.reply(piece)
	}
	f.rest.WriteString(piece)
	return "", ""
}

// Held returns what has not been given out.
func (f *Filter) Held() string { return f.held + f.rest.String() }

var (
	scratchpad      = lazy.Regexp(`(?i)^[#*_ ]*(thought|action|step \d+|final answer)( \d+)?[*_]*[:：]`)
	scratchpadWords = []string{"thought", "action", "step 1", "final answer"}
)

func (f *Filter) open(piece string) (draft, text string) {
	whole := f.held + piece
	start := strings.TrimLeftFunc(whole, unicode.IsSpace)
	closing, _, undecided := textutil.OpensThinking(start)
	if undecided || f.Shape == UnlessCalls && mayOpenScratchpad(start) {
		const deepestIndentation = 64
		if f.held = start; f.KeepsIndentation {
			f.held = whole[max(0, len(whole)-len(start)-deepestIndentation):]
		}
		return "", ""
	}
	f.held = ""
	switch {
	case closing != "":
		f.stage, f.closing = thinking, closing
	case f.Shape == Whole:
		if f.stage = replying; f.KeepsIndentation {
			start, f.begun = textutil.TrimReplyStart(whole), true
		}
	case f.Shape == AfterLabel || scratchpad().MatchString(start):
		f.stage = working
	default:
		f.stage = waiting
	}
	return f.Add(start)
}

func mayOpenScratchpad(start string) bool {
	if len(start) > 20 {
		return false
	}
	start = strings.ToLower(strings.TrimLeft(start, "#*_ "))
	for _, word := range scratchpadWords {
		rest, hasWord := strings.CutPrefix(start, word)
		if strings.HasPrefix(word, start) || hasWord && strings.Trim(rest, "*_ 0123456789") == "" {
			return true
		}
	}
	return false
}

func (f *Filter) think(piece string) (draft, text string) {
	from := max(0, f.seen.Len()-len(f.closing))
	f.seen.WriteString(piece)
	_, after, closed := strings.Cut(f.seen.String()[from:], f.closing)
	if !closed {
		return piece, ""
	}
	f.stage = opening
	f.seen.Reset()
	draft, text = f.Add(after)
	return piece[:len(piece)-len(after)] + draft, text
}

// finalLabel matches "Final answer:" once the reply after it has begun.
var finalLabel = lazy.Regexp(`(?i)(final[ _]answer[*_]*[:：])(\*\*)?\s*(\**[^\s*])`)

func (f *Filter) work(piece string) (draft, text string) {
	const longestLabel = 40
	f.seen.WriteString(piece)
	seen := f.seen.String()
	match := finalLabel().FindStringSubmatchIndex(seen[f.from:])
	if match == nil {
		f.from = max(f.from, len(seen)-longestLabel)
		return piece, ""
	}
	before, start := seen[:f.from+match[0]], f.from+match[6]
	line := seen[strings.LastIndexByte(before, '\n')+1 : start]
	isEmphasised := strings.Count(line, "**")%2 == 1
	isInThought := f.Shape == UnlessCalls && strings.Trim(before[strings.LastIndexByte(before, '\n')+1:], "#*_ ") != ""
	if isEmphasised || isInThought || answer.HoldsProduct(before) {
		f.stage = drafting // the text is not just what follows
		return piece, ""
	}
	f.stage = replying
	return piece[:max(0, len(piece)-(len(seen)-start))], f.reply(seen[start:])
}

func (f *Filter) wait(piece string) (text string) {
	f.held += piece
	enough := holdUsually
	if f.Terse {
		enough = holdIfTerse
	}
	if len(f.held) < enough || len(f.held) < holdIfAnnounced && Announces(f.held[:enough]) {
		return ""
	}
	at, sure := Opening(f.held, true, f.Tools)
	switch {
	case sure:
		f.stage = calling
	case at >= enough:
		f.stage = replying
		return f.reply("")
	}
	return ""
}

func (f *Filter) reply(piece string) (text string) {
	if f.Shape != UnlessCalls {
		return f.trim(piece)
	}
	f.held += piece
	at, sure := Opening(f.held, !f.midLine, f.Tools)
	if sure {
		f.stage = calling
	}
	text, f.held = f.held[:at], f.held[at:]
	if words := strings.TrimRight(text, " \t"); words != "" {
		f.midLine = !strings.HasSuffix(words, "\n")
	}
	return f.trim(text)
}

// trim holds blanks back until words follow them.
func (f *Filter) trim(piece string) string {
	if !f.begun {
		piece = strings.TrimLeftFunc(piece, unicode.IsSpace)
	}
	words := strings.TrimRightFunc(piece, unicode.IsSpace)
	blanks := piece[len(words):]
	if words != "" {
		words, f.begun = f.blanks.String()+words, true
		f.blanks.Reset()
	}
	f.blanks.WriteString(blanks)
	return words
}
