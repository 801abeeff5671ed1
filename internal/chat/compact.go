package chat

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file is the default way to compact a chat.

const (
	oldResultBytes = 200
	latestTurns    = 2 // whose results stay whole, if there is room
)

// Compact returns a chat that is well below maxTokens. It shortens old results of tools and, if that
// is not enough, has the model write notes that take the place of the older turns. Ask puts one prompt
// to the model. With an error, the chat is as far as it got.
func Compact(
	prompts prompt.Renderer, messages []llm.Message, maxTokens int, ask func(text string) (llm.Response, error),
) ([]llm.Message, error) {
	turns := Turns(messages)
	short := slices.Clone(turns)
	for i := range len(turns) - latestTurns {
		short[i] = WithShortResults(prompts, turns[i], oldResultBytes)
	}
	if shortened := slices.Concat(short...); Tokens(shortened...) <= maxTokens*3/4 {
		return shortened, nil
	}

	firstKept := len(turns) - 1
	for room := maxTokens/4 - Tokens(short[firstKept]...); firstKept > 1; firstKept-- {
		room -= Tokens(short[firstKept-1]...)
		if room < 0 {
			break
		}
	}
	kept := slices.Concat(short[firstKept:]...)
	if Tokens(kept...) > maxTokens/2 {
		kept = WithShortResults(prompts, kept, max(oldResultBytes, maxTokens/2))
	}
	keeper := noteKeeper{ask: ask, prompts: prompts, maxTokens: maxTokens}
	_, opensWithNotes := keeper.notesIn(turns[0])
	isAllThatIsLeft := firstKept == 0 || firstKept == 1 && opensWithNotes
	if size := Tokens(kept...); size > maxTokens*3/4 || size > maxTokens/2 && isAllThatIsLeft {
		firstKept, kept = len(turns), nil // one huge turn must not end the chat
	}
	older, err := keeper.replace(turns[:firstKept])
	if err != nil {
		kept = slices.Concat(turns[firstKept:]...)
	}
	return append(older, kept...), err
}

// A noteKeeper has the model write notes on old turns. It adds them to the earlier notes,
// and has those written again only when they outgrow their share, since each retelling
// loses something.
type noteKeeper struct {
	ask       func(text string) (llm.Response, error)
	prompts   prompt.Renderer
	maxTokens int
}

// replace returns the messages that take the place of turns. With an error, those are
// the notes so far and what is left to read.
func (k noteKeeper) replace(turns [][]llm.Message) ([]llm.Message, error) {
	var notes string
	earlier := slices.Concat(turns...)
	if len(turns) > 0 {
		if old, ok := k.notesIn(turns[0]); ok {
			notes, turns = old, turns[1:]
		}
	}
	texts := make([]string, len(turns))
	for i, turn := range turns {
		texts[i] = k.transcribe(turn)
	}

	var err error
	hasRead, isMidTurn := false, false
	for room := 4 * max(k.maxTokens, 1000); len(texts) > 0 && err == nil; { // in bytes, for one call to read
		part, whole := firstPart(texts, room)
		var added string
		added, err = k.summarize(part, k.maxTokens/12)
		if errors.Is(err, llm.ErrContextOverflow) && room > 500 {
			room, err = room/2, nil
			continue
		}
		if err != nil {
			break
		}
		texts, turns, hasRead, isMidTurn = texts[whole:], turns[whole:], true, whole == 0
		if isMidTurn {
			texts[0] = texts[0][len(part):]
		}
		notes, err = k.extend(notes, added)
	}
	if !hasRead {
		return earlier, err
	}
	if isMidTurn {
		unread := []llm.Message{llm.User(texts[0]), llm.Assistant(k.prompts.Render("retry.empty_turn", nil))}
		turns = slices.Concat([][]llm.Message{unread}, turns[1:])
	}
	read := earlier[:len(earlier)-min(len(earlier), len(slices.Concat(turns...)))]
	instructions := slices.DeleteFunc(slices.Clone(read), func(m llm.Message) bool { return m.Role != llm.RoleSystem })
	noted := []llm.Message{
		llm.User(k.prompts.Render("memory.notes", prompt.Values{"notes": notes})),
		llm.Assistant(k.prompts.Render("memory.noted", nil)),
	}
	return slices.Concat(instructions, noted, slices.Concat(turns...)), err
}

// extend adds to the notes, and has them written again if they have outgrown their share.
func (k noteKeeper) extend(notes, added string) (string, error) {
	extended := strings.TrimSpace(notes + "\n" + added)
	if notes == "" || len(extended)/4 <= k.maxTokens/3 {
		return extended, nil
	}
	shorter, err := k.summarize(extended, k.maxTokens/8)
	return cmp.Or(shorter, extended), err
}

// notesIn returns the notes that a turn is, if replace wrote it.
func (k noteKeeper) notesIn(turn []llm.Message) (string, bool) {
	if len(turn) != 2 || turn[1].Content != k.prompts.Render("memory.noted", nil) {
		return "", false
	}
	const gap = "\x00"
	before, after, _ := strings.Cut(k.prompts.Render("memory.notes", prompt.Values{"notes": gap}), gap)
	return strings.TrimSuffix(strings.TrimPrefix(turn[0].Content, before), after), true
}

func (k noteKeeper) transcribe(turn []llm.Message) string {
	const resultBytes = 1000
	var lines []string
	var messages []llm.Message
	for _, m := range WithShortResults(k.prompts, turn, resultBytes) {
		if len(m.ToolCalls) > 0 && m.Content != "" { // AsNotes keeps only the calls
			messages = append(messages, llm.Assistant(m.Content))
		}
		messages = append(messages, m)
	}
	for _, m := range AsNotes(k.prompts, messages) {
		switch m.Role {
		case llm.RoleUser:
			lines = append(lines, k.prompts.Render("memory.user", prompt.Values{"text": m.Content}))
		case llm.RoleAssistant:
			lines = append(lines, k.prompts.Render("memory.assistant", prompt.Values{"text": m.Content}))
		case llm.RoleSystem, llm.RoleTool:
		}
	}
	return strings.Join(lines, "\n")
}

// firstPart returns as many of the first texts as fit in so many bytes, and their number. If
// none does, it is the start of the first, up to a blank if there is one near its end.
func firstPart(texts []string, bytes int) (part string, whole int) {
	for size := 0; whole < len(texts) && size+len(texts[whole]) <= bytes; whole++ {
		size += len(texts[whole]) + 1
	}
	if whole > 0 {
		return strings.Join(texts[:whole], "\n"), whole
	}
	end := bytes
	for _, boundary := range []string{" ", ". ", "\n"} {
		if at := strings.LastIndex(texts[0][:bytes], boundary); at > bytes*3/4 {
			end = at + len(boundary)
		}
	}
	for end > 1 && !utf8.RuneStart(texts[0][end]) {
		end--
	}
	return texts[0][:end], 0
}

// ErrNoNotes means that the model's reply is of no use as notes.
var ErrNoNotes = errors.New("the model's notes on the chat are cut off, empty or a refusal")

func (k noteKeeper) summarize(conversation string, maxWords int) (string, error) {
	maxWords = min(max(maxWords, 30), 800)
	values := prompt.Values{"conversation": conversation, "words": strconv.Itoa(maxWords)}
	resp, err := k.ask(k.prompts.Render("memory.summarize", values))
	if err != nil {
		return "", err
	}
	notes := strings.TrimSpace(resp.Message.Content)
	if resp.Finish != llm.FinishStop || notes == "" || answer.Refuses(notes, conversation) {
		return "", ErrNoNotes
	}
	return notes, nil
}
