package python

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// A parser works out the expression in a line as it reads it.
type parser struct {
	*machine
	vars   scope
	tokens []token // those that are left
}

func (m *machine) parserFor(text string, vars scope) (*parser, error) {
	if err := m.spend(len(text) / 20); err != nil {
		return nil, err
	}
	tokens, err := tokenize(text)
	return &parser{machine: m, vars: vars, tokens: tokens}, err
}

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(mark string) bool {
	found := p.tokens[0] == token{markToken, mark}
	if found {
		p.next()
	}
	return found
}

func (p *parser) unexpected() error {
	if p.tokens[0].kind == endToken {
		return errors.New("the line ends too soon")
	}
	return fmt.Errorf("%q is out of place", p.tokens[0].text)
}

// targets reads the "a, b =" or "a +=" that a line may start with.
func (p *parser) targets() (names []string, operator string) {
	start := p.tokens
	for p.tokens[0].kind == nameToken {
		names = append(names, p.next().text)
		if !p.accept(",") {
			break
		}
	}
	if len(names) == 1 && precedence[p.tokens[0].text] >= precedence["+"] {
		operator = p.next().text
	}
	if len(names) > 0 && p.accept("=") {
		return names, operator
	}
	p.tokens = start
	return nil, ""
}

func (p *parser) update(name, operator string, by value) (value, error) {
	old, err := p.lookUp(name)
	if err != nil {
		return nil, err
	}
	return binary(operator, old, by)
}

// wholeExpression reads to the end of the line, or to a further "=". What follows that is
// the model's own arithmetic, which is not trusted.
func (p *parser) wholeExpression() (value, error) {
	v, err := p.expression()
	if err == nil && p.accept(",") {
		var rest list
		rest, err = p.items("")
		v = append(list{v}, rest...)
	}
	if err == nil && p.tokens[0].kind != endToken && !p.accept("=") {
		err = p.unexpected()
	}
	return v, err
}

func (p *parser) expression() (value, error) {
	v, err := p.operation(1)
	if err != nil || !p.accept("if") {
		return v, err
	}
	condition, err := p.operation(1)
	if err != nil {
		return nil, err
	}
	if !p.accept("else") {
		return nil, p.unexpected()
	}
	otherwise, err := p.expression()
	if isTrue(condition) {
		return v, err
	}
	return otherwise, err
}

var precedence = map[string]int{
	"or": 1, "and": 2,
	"==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3,
	"+": 4, "-": 4,
	"*": 5, "/": 5, "//": 5, "%": 5,
	"**": 6,
}

// operation reads operands that are joined by operators of the given precedence or a higher one.
func (p *parser) operation(lowest int) (value, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		return nil, errors.New("it is nested too deep")
	}
	left, err := p.operand()
	for err == nil && precedence[p.tokens[0].text] >= lowest {
		if p.atComparison() {
			left, err = p.comparisons(left)
			continue
		}
		operator := p.next().text
		var right value
		right, err = p.operation(min(precedence[operator]+1, precedence["**"])) // which binds to the right
		if err == nil {
			left, err = binary(operator, left, right)
		}
	}
	return left, err
}

func (p *parser) atComparison() bool { return precedence[p.tokens[0].text] == precedence["=="] }

// comparisons reads those that follow left. As in Python, a < b < c means a < b and b < c.
func (p *parser) comparisons(left value) (value, error) {
	allHold := truth(true)
	for p.atComparison() {
		operator := p.next().text
		right, err := p.operation(precedence[operator] + 1)
		if err != nil {
			return nil, err
		}
		holds, err := binary(operator, left, right)
		if err != nil {
			return nil, err
		}
		if holds == truth(false) {
			allHold = false
		}
		left = right
	}
	return allHold, nil
}

func (p *parser) operand() (value, error) {
	if err := p.spend(1); err != nil {
		return nil, err
	}
	for _, sign := range []string{"-", "+"} {
		if p.accept(sign) {
			v, err := p.operation(precedence["**"])
			if err != nil {
				return nil, err
			}
			return binary(sign, integer(0), v)
		}
	}
	if p.accept("not") {
		v, err := p.operation(precedence["=="])
		return truth(err == nil && !isTrue(v)), err
	}
	v, err := p.primary()
	for err == nil && p.accept("[") {
		v, err = p.item(v)
	}
	if err == nil && p.acceptPercent() {
		return binary("/", v, integer(100))
	}
	return v, err
}

// acceptPercent takes a % that no operand follows, and so is no remainder.
func (p *parser) acceptPercent() bool {
	if p.tokens[0].text != "%" {
		return false
	}
	after := p.tokens[1]
	return (after.kind == endToken || after.kind == markToken && after.text != "(") && p.accept("%")
}

func (p *parser) item(of value) (value, error) {
	index, err := p.items("]")
	if err != nil {
		return nil, err
	}
	items, _ := of.(list)
	for i, v := range items {
		if len(index) == 1 && (equal(index[0], integer(i)) || equal(index[0], integer(i-len(items)))) {
			return v, p.spend(i)
		}
	}
	return nil, errors.New("there is no such item")
}

func (p *parser) primary() (value, error) {
	switch {
	case p.accept("["):
		return p.items("]")
	case p.accept("("):
		items, err := p.items(")")
		if len(items) == 1 {
			return items[0], err
		}
		return items, err
	case p.tokens[0].kind == numberToken:
		return parseNumber(p.next().text)
	case p.tokens[0].kind == stringToken:
		return p.literal(p.next().text)
	case p.tokens[0].kind != nameToken:
		return nil, p.unexpected()
	}
	name := p.next().text
	if p.accept("(") {
		return p.call(name)
	}
	return p.lookUp(name)
}

// items reads values between commas, up to and with a closing bracket, if one is given.
func (p *parser) items(closing string) (list, error) {
	items := list{}
	closes := func() bool { return p.accept(closing) || closing == "" && p.tokens[0].kind == endToken }
	for !closes() {
		if len(items) > 0 && !p.accept(",") {
			return nil, p.unexpected()
		}
		if closes() {
			break
		}
		v, err := p.expression()
		if err != nil {
			return nil, err
		}
		items = append(items, v)
	}
	return items, nil
}

var constants = scope{"pi": approximately(math.Pi), "math.e": approximately(math.E), "true": truth(true), "false": truth(false)}

func (p *parser) lookUp(name string) (value, error) {
	v, ok := p.vars[name]
	if !ok {
		v, ok = constants[name]
	}
	if !ok {
		v, ok = constants[withoutModule(name)]
	}
	if !ok {
		return nil, fmt.Errorf("%s has no value yet", name)
	}
	return v, p.spend(weight(v))
}

func withoutModule(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (p *parser) call(name string) (value, error) {
	arguments, err := p.items(")")
	if err != nil {
		return nil, err
	}
	if _, isOwn := p.functions[name]; isOwn {
		return p.callOwn(name, arguments, p.vars)
	}
	if name == "print" {
		p.print(arguments)
		return nothing{}, nil
	}
	return callBuiltin(withoutModule(name), arguments)
}
