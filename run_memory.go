package reasoning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/history"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// Memory says when and how Task.History is compacted. The zero Memory does it when the
// model's context overflows, from version 2 of the defaults on.
//
// The result goes into Trace.Messages, so it is paid for once, and it does not change until
// the next compaction, so a server can cache it.
type Memory struct {
	// MaxTokens is the size of the history, at about four bytes a token, above which it is
	// compacted before a run. Leave room for the instructions, the tools, the question and
	// the reply. Default: only on an overflow; negative: never.
	MaxTokens int
	// Compact returns a history that is well below maxTokens. It is not given the system
	// messages that open the history, which always stay. Calls through run are counted and
	// traced. It must not part a tool call from its result.
	//
	// Default: old results of tools are shortened. If that is not enough, the model writes
	// notes that take the place of the older turns, down to half of maxTokens.
	Compact func(ctx context.Context, run *Run, history []llm.Message, maxTokens int) ([]llm.Message, error)
}

const (
	oldResultBytes = 200
	latestTurns    = 2 // whose results stay whole, if there is room
)

func compactByDefault(ctx context.Context, run *Run, messages []llm.Message, maxTokens int) ([]llm.Message, error) {
	words := prompt.From(run)
	turns := history.Turns(messages)
	short := slices.Clone(turns)
	for i := range len(turns) - latestTurns {
		short[i] = history.WithShortResults(words, turns[i], oldResultBytes)
	}
	if shortened := slices.Concat(short...); history.Tokens(shortened...) <= maxTokens*3/4 {
		return shortened, nil
	}

	firstKept := len(turns) - 1
	for room := maxTokens/4 - history.Tokens(short[firstKept]...); firstKept > 1; firstKept-- {
		room -= history.Tokens(short[firstKept-1]...)
		if room < 0 {
			break
		}
	}
	kept := slices.Concat(short[firstKept:]...)
	if history.Tokens(kept...) > maxTokens/2 {
		kept = history.WithShortResults(words, kept, max(oldResultBytes, maxTokens/2))
	}
	keeper := noteKeeper{run: run.WithoutThinking(), words: words, maxTokens: maxTokens}
	_, opensWithNotes := keeper.notesIn(turns[0])
	isAllThatIsLeft := firstKept == 0 || firstKept == 1 && opensWithNotes
	if size := history.Tokens(kept...); size > maxTokens*3/4 || size > maxTokens/2 && isAllThatIsLeft {
		firstKept, kept = len(turns), nil // one huge turn must not end the chat
	}
	older, err := keeper.replace(ctx, turns[:firstKept])
	return append(older, kept...), err
}

// A noteKeeper has the model write notes on old turns. It adds them to the earlier notes,
// and has those written again only when they outgrow their share, since each retelling
// loses something.
type noteKeeper struct {
	run       *Run
	words     prompt.Writer
	maxTokens int
}

// replace returns the messages that take the place of turns.
func (k noteKeeper) replace(ctx context.Context, turns [][]llm.Message) ([]llm.Message, error) {
	var notes string
	earlier := slices.Concat(turns...)
	if len(turns) > 0 {
		if old, ok := k.notesIn(turns[0]); ok {
			notes, turns = old, turns[1:]
		}
	}
	if len(turns) == 0 {
		return earlier, nil
	}
	texts := make([]string, len(turns))
	for i, turn := range turns {
		texts[i] = k.transcribe(turn)
	}

	room := 4 * max(k.maxTokens, 1000) // in bytes, for one call to read
	for len(texts) > 0 {
		n := countWithin(texts, room)
		added, err := k.summarize(ctx, k.words.Clip(strings.Join(texts[:n], "\n"), room), k.maxTokens/12)
		if errors.Is(err, llm.ErrContextOverflow) && room > 500 {
			room /= 2
			continue
		}
		notes, texts = strings.TrimSpace(notes+"\n"+added), texts[n:]
		if outgrown := len(notes)/4 > k.maxTokens/3; err == nil && outgrown && notes != added {
			notes, err = k.summarize(ctx, notes, k.maxTokens/8)
		}
		if err != nil {
			return nil, err
		}
	}
	instructions := slices.DeleteFunc(earlier, func(m llm.Message) bool { return m.Role != llm.RoleSystem })
	noted := llm.Assistant(k.words.Say("memory.noted", nil))
	return append(instructions, llm.User(k.words.Say("memory.notes", prompt.Values{"notes": notes})), noted), nil
}

// notesIn returns the notes that a turn is, if replace wrote it.
func (k noteKeeper) notesIn(turn []llm.Message) (string, bool) {
	if len(turn) != 2 || turn[1].Content != k.words.Say("memory.noted", nil) {
		return "", false
	}
	const gap = "\x00"
	before, after, _ := strings.Cut(k.words.Say("memory.notes", prompt.Values{"notes": gap}), gap)
	return strings.TrimSuffix(strings.TrimPrefix(turn[0].Content, before), after), true
}

func (k noteKeeper) transcribe(turn []llm.Message) string {
	const resultBytes = 1000
	var lines []string
	for _, m := range history.AsNotes(k.words, history.WithShortResults(k.words, turn, resultBytes)) {
		switch m.Role {
		case llm.RoleUser:
			lines = append(lines, k.words.Say("memory.user", prompt.Values{"text": m.Content}))
		case llm.RoleAssistant:
			lines = append(lines, k.words.Say("memory.assistant", prompt.Values{"text": m.Content}))
		case llm.RoleSystem, llm.RoleTool:
		}
	}
	return strings.Join(lines, "\n")
}

// countWithin returns how many of the first texts fit in so many bytes, and at least 1.
func countWithin(texts []string, bytes int) int {
	for i, text := range texts {
		bytes -= len(text) + 1
		if bytes < 0 {
			return max(1, i)
		}
	}
	return len(texts)
}

func (k noteKeeper) summarize(ctx context.Context, conversation string, maxWords int) (string, error) {
	maxWords = min(max(maxWords, 30), 800)
	values := prompt.Values{"conversation": conversation, "words": strconv.Itoa(maxWords)}
	text := k.words.Say("memory.summarize", values)
	resp, err := k.run.Generate(ctx, llm.Request{Label: "summarize", Messages: []llm.Message{llm.User(text)}})
	if err != nil {
		return "", err
	}
	notes := strings.TrimSpace(resp.Message.Content)
	if notes == "" || resp.Finish == llm.FinishFiltered {
		return "", fmt.Errorf("%w: the model wrote no notes on the chat; set Memory.Compact", ErrNoAnswer)
	}
	const bytesPerWord = 12 // twice as many as it should take
	return k.words.Clip(notes, maxWords*bytesPerWord), nil
}
