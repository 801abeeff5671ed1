package python

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// This file runs the calculation that a model has written, in exact arithmetic.
//
// A program is lines of "name = expression". It may have the habits of Python: comments,
// imports, print, lists, and functions that are defined and called. It has no loops, and
// every limit below holds whatever it says, so it always ends soon.

const (
	maxSource = 64 << 10 // bytes
	maxSteps  = 20_000   // operands that are read, and items of lists
	maxDepth  = 100      // of brackets and calls
	maxBits   = 1 << 12  // of a numerator or a denominator
	maxText   = 4 << 10  // bytes in a string
)

// An Outcome is what a program came to.
type Outcome struct {
	Answer string
	// Printed is the last line that it printed.
	Printed string
	// Values has "name = value" for each assignment, in order.
	Values []string
}

// AnswerNames are the variables that hold the answer, the likeliest first.
var AnswerNames = []string{"answer", "final_answer", "ans"}

// Calculate runs a program. The answer is the variable of that name, or else the last value that
// it prints, or else the last that it works out. An error is worded for the model.
func Calculate(source string) (Outcome, error) {
	if len(source) > maxSource {
		return Outcome{}, fmt.Errorf("the program is over %d KiB; write a shorter one", maxSource>>10)
	}
	m := &machine{functions: map[string]function{}}
	globals := scope{}
	if _, err := m.runBlock(logicalLines(source), globals); err != nil {
		return m.outcome, err
	}
	answer, err := m.answer(globals)
	if err == nil && answer == (nothing{}) {
		err = errNoResult
	}
	if err != nil {
		return m.outcome, err
	}
	m.outcome.Answer = answer.String()
	return m.outcome, nil
}

type scope map[string]value

type function struct {
	parameters []string
	body       []line
}

type machine struct {
	functions    map[string]function
	latest       string // the name of the function that was defined last
	outcome      Outcome
	shown, last  value // the last that was printed, and the last that was worked out
	steps, depth int
}

func (m *machine) answer(globals scope) (value, error) {
	for _, name := range AnswerNames {
		if v, ok := globals[name]; ok {
			return v, nil
		}
	}
	f, defined := m.functions[m.latest]
	switch {
	case m.shown != nil:
		return m.shown, nil
	case m.last != nil:
		return m.last, nil
	case defined && len(f.parameters) == 0:
		return m.callOwn(m.latest, nil, globals)
	}
	return nil, errNoResult
}

var errNoResult = errors.New("it works nothing out; end it with answer = …")

var (
	definition = regexp.MustCompile(`^def +(\w+) *\((.*?)\) *(->.*)?:$`)
	// noEffect matches what changes no value.
	noEffect = regexp.MustCompile(`^(import |from \S+ import |if __name__ *==|pass$|""")`)
	control  = regexp.MustCompile(`^(for|while|if|elif|else|try|with|class)\b.*:`)
)

// runBlock returns the value of a return statement, or nil.
func (m *machine) runBlock(lines []line, vars scope) (value, error) {
	for len(lines) > 0 {
		first := lines[0]
		lines = lines[1:]
		if parts := definition.FindStringSubmatch(first.text); parts != nil {
			n := countIndented(lines, first.indent)
			m.latest = strings.ToLower(parts[1])
			m.functions[m.latest] = function{parameters: parameterNames(parts[2]), body: lines[:n]}
			lines = lines[n:]
			continue
		}
		returned, err := m.runLine(first.text, vars)
		if _, placed := errors.AsType[*lineError](err); err != nil && !placed {
			err = &lineError{line: first.text, cause: err}
		}
		if err != nil || returned != nil {
			return returned, err
		}
	}
	return nil, nil
}

func countIndented(lines []line, beyond int) int {
	if n := slices.IndexFunc(lines, func(l line) bool { return l.indent <= beyond }); n >= 0 {
		return n
	}
	return len(lines)
}

func parameterNames(list string) []string {
	var names []string
	for parameter := range strings.SplitSeq(list, ",") {
		name, _, _ := strings.Cut(parameter, ":") // a type may follow
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

type lineError struct {
	line  string
	cause error
}

func (e *lineError) Error() string {
	return fmt.Sprintf("in `%s`, %v", textutil.Line(e.line, 100), e.cause)
}

func (m *machine) runLine(text string, vars scope) (returned value, err error) {
	if noEffect.MatchString(text) {
		return nil, nil
	}
	if keyword := control.FindStringSubmatch(text); keyword != nil {
		return nil, fmt.Errorf("there is no %q; write only lines of name = expression", keyword[1])
	}
	p, err := m.parserFor(text, vars)
	if err != nil {
		return nil, err
	}
	if p.accept("return") {
		m.last, err = p.wholeExpression()
		return m.last, err
	}
	names, operator := p.targets()
	v, err := p.wholeExpression()
	if err == nil && operator != "" {
		v, err = p.update(names[0], operator, v)
	}
	if err != nil || v == (nothing{}) && len(names) == 0 {
		return nil, err
	}
	m.last = v
	return nil, m.assign(names, v, vars)
}

func (m *machine) assign(names []string, v value, vars scope) error {
	values := list{v}
	if len(names) > 1 {
		values, _ = v.(list)
		if len(values) != len(names) {
			return fmt.Errorf("%d names need as many values", len(names))
		}
	}
	for i, name := range names {
		vars[name] = values[i]
		m.outcome.Values = append(m.outcome.Values, name+" = "+textutil.Line(values[i].String(), 200))
	}
	return nil
}

// callOwn calls a function that the program has defined.
func (m *machine) callOwn(name string, arguments list, outer scope) (value, error) {
	f := m.functions[name]
	if len(arguments) != len(f.parameters) {
		return nil, fmt.Errorf("%s takes %s", name, textutil.Count(len(f.parameters), "value"))
	}
	if err := m.spend(len(outer) + len(f.body)); err != nil {
		return nil, err
	}
	vars := maps.Clone(outer)
	for i, parameter := range f.parameters {
		vars[parameter] = arguments[i]
	}
	returned, err := m.runBlock(f.body, vars)
	if returned == nil {
		return nothing{}, err
	}
	return returned, err
}

func (m *machine) spend(steps int) error {
	if m.steps += steps; m.steps > maxSteps {
		return errors.New("the program takes too many steps")
	}
	return nil
}

func (m *machine) print(arguments list) {
	words := make([]string, len(arguments))
	for i, v := range arguments {
		words[i] = v.String()
		if t, isText := v.(text); !isText || t.shows == nil && len(arguments) == 1 {
			m.shown = v
		} else if t.shows != nil {
			m.shown = t.shows
		}
	}
	m.outcome.Printed = strings.TrimSpace(strings.Join(words, " "))
}
