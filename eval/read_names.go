package eval

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/lazy"
)

// The usual names of columns, as keyOf gives them, the likeliest first.
var (
	questionNames = strings.Fields("question questions problem prompt query instruction questiontext input q task text " +
		"frage aufgabe pregunta domanda pergunta vraag 问题 messages message userinput utterance")
	idNames       = strings.Fields("id uid qid questionid uniqueid")
	contextNames  = strings.Fields("context passage document body")
	optionNames   = strings.Fields("choices options")
	scoreNames    = strings.Fields("targetscores")
	historyNames  = strings.Fields("history chathistory")
	systemNames   = strings.Fields("systemprompt systemmessage")
	passageNames  = strings.Fields("passages contexts retrievedcontexts")
	toolNames     = strings.Fields("tools functions")
	callNames     = strings.Fields("expectedcalls expectedtoolcalls expectedtools toolcalls")
	rubricNames   = strings.Fields("rubric criteria")
	replyNames    = strings.Fields("reply response completion modeloutput modelresponse modelanswer")
	verdictNames  = strings.Fields("verdict humanlabel grade pass passed label")
	replyANames   = strings.Fields("replya responsea")
	replyBNames   = strings.Fields("replyb responseb")
	winnerNames   = strings.Fields("winner preferred preference")
	classNames    = strings.Fields("category intent class sentiment topic")
	labelNames    = strings.Fields("label target")
	messageNames  = strings.Fields("text message utterance")
	ordinaryNames = strings.Fields("finalanswer answer answers answerkey")
	// weakNames may as well head a source, a worked solution or what a model said.
	weakNames = strings.Fields("target label reference correct ideal solution output result a " +
		"antwort lösung réponse respuesta risposta resposta antwoord 答案")
)

const saysRight = `^(expected|correct|right|true|gold|golden|reference|ideal|target|groundtruth|desired|official)`

var (
	namesRightAnswer = lazy.Regexp(saysRight + `answers?$`)
	namesRightValue  = lazy.Regexp(`^(expected|groundtruth|gold)$|` +
		saysRight + `(results?|responses?|outputs?|reply|labels?|value|category|class|intent|option|choice)$`)
	mayNameAnswer = lazy.Regexp(`answer$|^expected`)
)

// answerRank says how surely a name is that of the right answers: the lower the surer, and
// -1 for not at all.
func answerRank(key string) int {
	switch {
	case slices.Contains(callNames, key):
		return -1
	case namesRightAnswer().MatchString(key):
		return 0
	case namesRightValue().MatchString(key):
		return 1
	}
	if at := slices.Index(otherAnswerNames, key); at >= 0 {
		return 2 + at
	}
	return -1
}

var (
	otherAnswerNames = slices.Concat(ordinaryNames, weakNames, classNames, setNames)
	inPlaceOfAnswer  = slices.Concat(scoreNames, callNames, rubricNames, winnerNames)
)

// keyOf returns a column's name without its case, its punctuation, or a remark as in "Answer (number)".
func keyOf(name string) string {
	name, _, _ = strings.Cut(name, " (")
	return files.ColumnKey(name)
}

// stemOf is keyOf without a number at the end, as in "Question 1".
func stemOf(name string) string {
	key := keyOf(name)
	if stem := strings.TrimRight(key, "0123456789"); len(stem) > 1 {
		return stem
	}
	return key
}

// find returns the column with the likeliest of the wanted names, or -1.
func find(names, wanted []string) int {
	for _, want := range wanted {
		if at := slices.IndexFunc(names, func(name string) bool { return keyOf(name) == want }); at >= 0 {
			return at
		}
	}
	return -1
}

// findNumbered is find for a column that may have a number after its name.
func findNumbered(names, wanted []string) int {
	if at := find(names, wanted); at >= 0 {
		return at
	}
	stems := make([]string, len(names))
	for i, name := range names {
		stems[i] = stemOf(name)
	}
	return find(stems, wanted)
}

// known counts how many of the question and the answer have a column among names.
func (o ReadOptions) known(names []string) int {
	hasQuestion := findNumbered(names, questionNames) >= 0 || hasNamed(names, o.QuestionColumn)
	hasAnswer := hasNamed(names, o.AnswerColumn) || slices.ContainsFunc(names, func(name string) bool {
		if keyOf(name) == "a" { // a letter by itself is more likely data than a name
			return find(names, []string{"q"}) >= 0
		}
		return answerRank(stemOf(name)) >= 0 || slices.Contains(inPlaceOfAnswer, keyOf(name))
	})
	switch {
	case hasQuestion && hasAnswer:
		return 2
	case hasQuestion || hasAnswer:
		return 1
	}
	return 0
}

// hasNamed reports whether the user has given a column by one of names, and not by its number.
func hasNamed(names []string, given string) bool {
	key := files.ColumnKey(given)
	return strings.Trim(key, "0123456789") != "" && find(names, []string{key}) >= 0
}
