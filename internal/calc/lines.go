package calc

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file is the calculator of a Program that has no sandbox. It takes a small part of Python, gives each
// operator the meaning that it has there, and refuses all else.

const maxLines = 1000

var (
	anAssignment = lazy.Regexp(`^(` + name + `) *=(.*)$`)
	aName        = lazy.Regexp(`^` + name)
	aDecimal     = lazy.Regexp(`^(\d+\.?\d*|\.\d+)`)

	errNotArithmetic = errors.New("write only `name = expression`, with numbers, earlier names, brackets and + - * / // % **")
)

const name = `[\pL_][\pL\d_]*`

// RunLines works out lines of "name = expression" exactly, and returns the value of "answer". The values are
// "name = value" for each line that it came to. An error is worded for the model.
func RunLines(source string) (answer string, values []string, err error) {
	if strings.Count(source, "\n") > maxLines {
		return "", nil, fmt.Errorf("it has over %d lines; write a shorter one", maxLines)
	}
	names := map[string]Value{}
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "print(") && !strings.ContainsAny(line, ";=") {
			continue
		}
		name, value, err := assign(line, names)
		if err != nil {
			return "", values, fmt.Errorf("in `%s`: %w", textutil.Line(line, 100), err)
		}
		names[name] = value
		values = append(values, name+" = "+textutil.Line(value.String(), 200))
	}
	value, ok := names["answer"]
	if !ok {
		return "", values, errors.New("it has no result; end it with `answer = …`")
	}
	return value.String(), values, nil
}

func assign(line string, names map[string]Value) (string, Value, error) {
	parts := anAssignment().FindStringSubmatch(line)
	if parts == nil {
		return "", Value{}, errNotArithmetic
	}
	p := &lineParser{parser: parser{s: parts[2]}, names: names}
	if len(p.s) > MaxExpr {
		return "", Value{}, fmt.Errorf("it is over %d bytes; split it", MaxExpr)
	}
	value := p.sum()
	switch {
	case p.problem != nil:
		return "", value, p.problem
	case p.failed || !value.Exact:
		return "", value, errors.New("it divides by zero, or its value is too large or is no exact fraction")
	case p.peek() != 0 || p.s != "":
		return "", value, errNotArithmetic
	}
	return parts[1], value, nil
}

// A lineParser has a parser's arithmetic, and a grammar with no notation that could be read in two ways.
type lineParser struct {
	parser
	names   map[string]Value
	problem error
}

func (p *lineParser) refuse(problem error) Value {
	if !p.failed {
		p.problem = problem
	}
	return p.fail()
}

func (p *lineParser) sum() Value {
	for v := p.product(); ; {
		switch {
		case p.accept("+"):
			v = p.apply((*big.Rat).Add, v, p.product())
		case p.accept("-"):
			v = p.apply((*big.Rat).Sub, v, p.product())
		default:
			return v
		}
	}
}

func (p *lineParser) product() Value {
	for v := p.factor(); ; {
		switch {
		case p.accept("*"):
			v = p.apply((*big.Rat).Mul, v, p.factor())
		case p.accept("//"):
			v = floor(p.divide(v, p.factor()))
		case p.accept("/"):
			v = p.divide(v, p.factor())
		case p.accept("%"):
			divisor := p.factor()
			v = p.apply((*big.Rat).Sub, v, p.apply((*big.Rat).Mul, divisor, floor(p.divide(v, divisor))))
		default:
			return v
		}
	}
}

func floor(v Value) Value {
	v.Rat = new(big.Rat).SetInt(new(big.Int).Div(v.Num(), v.Denom()))
	return v
}

func (p *lineParser) factor() Value {
	if p.accept("-") {
		v := p.factor()
		v.Rat = new(big.Rat).Neg(v.Rat)
		return v
	}
	v := p.operand()
	if !p.accept("**") {
		return v
	}
	exponent := p.factor()
	if v.Sign() < 0 && !exponent.IsInt() { // a complex number
		return p.fail()
	}
	return p.raise(v, exponent)
}

func (p *lineParser) operand() Value {
	if p.accept("(") {
		if v := p.sum(); p.accept(")") {
			return v
		}
		return p.refuse(errNotArithmetic)
	}
	if digits := aDecimal().FindString(p.s); digits != "" {
		p.s = p.s[len(digits):]
		r, _ := new(big.Rat).SetString(digits) // the pattern has checked it
		return Value{Rat: r, Exact: true}
	}
	name := aName().FindString(p.s)
	p.s = p.s[len(name):]
	v, isKnown := p.names[name]
	switch {
	case isKnown:
		return v
	case name == "" || p.peek() == '(' || p.peek() == '.':
		return p.refuse(errNotArithmetic)
	}
	return p.refuse(fmt.Errorf("%s has no value yet", name))
}
