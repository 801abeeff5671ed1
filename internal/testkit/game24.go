package testkit

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
)

// This file plays the Game of 24 exactly, to prove a search without a model.
// A thought lists the expressions that are left, and the last announces the answer.

var target = big.NewRat(24, 1)

const announce = "Answer: "

func left(puzzle string, path []string) []string {
	if len(path) > 0 {
		puzzle = strings.TrimPrefix(path[len(path)-1], announce)
	}
	return strings.Fields(puzzle)
}

func values(exprs []string) []*big.Rat {
	out := make([]*big.Rat, len(exprs))
	for i, e := range exprs {
		out[i], _ = answer.Evaluate(e) // Moves makes only valid ones
	}
	return out
}

// Game24Moves returns every way to combine two of the numbers that path has left of a
// puzzle such as "4 9 10 13".
func Game24Moves(puzzle string, path []string) []string {
	exprs := left(puzzle, path)
	var moves []string
	for i, a := range exprs {
		for j, b := range exprs {
			for _, op := range []string{"+", "*", "-", "/"} {
				expr := "(" + a + op + b + ")"
				if _, ok := answer.Evaluate(expr); !ok || i == j || i > j && (op == "+" || op == "*") {
					continue
				}
				rest := slices.Delete(slices.Delete(slices.Clone(exprs), max(i, j), max(i, j)+1), min(i, j), min(i, j)+1)
				if len(rest) == 0 {
					expr = announce + expr
				}
				moves = append(moves, strings.Join(append(rest, expr), " "))
			}
		}
	}
	return moves
}

// Game24State names the numbers that a path has left, in order of size.
func Game24State(path []string) string {
	return fmt.Sprint(slices.SortedFunc(slices.Values(values(left("", path))), (*big.Rat).Cmp))
}

// Game24Solvable reports whether the numbers that path has left can still make 24.
func Game24Solvable(path []string) bool { return reaches(values(left("", path))) }

func reaches(nums []*big.Rat) bool {
	if len(nums) == 1 {
		return nums[0].Cmp(target) == 0
	}
	for i, a := range nums {
		for j, b := range nums {
			if i == j {
				continue
			}
			rest := slices.Delete(slices.Delete(slices.Clone(nums), max(i, j), max(i, j)+1), min(i, j), min(i, j)+1)
			results := []*big.Rat{new(big.Rat).Add(a, b), new(big.Rat).Mul(a, b), new(big.Rat).Sub(a, b)}
			if b.Sign() != 0 {
				results = append(results, new(big.Rat).Quo(a, b))
			}
			if slices.ContainsFunc(results, func(r *big.Rat) bool { return reaches(append(rest, r)) }) {
				return true
			}
		}
	}
	return false
}

// Game24Check returns an error unless expr makes 24 of exactly the puzzle's numbers.
func Game24Check(puzzle, expr string) error {
	used := strings.FieldsFunc(expr, func(r rune) bool { return strings.ContainsRune("()+-*/ ", r) })
	if !slices.Equal(slices.Sorted(slices.Values(used)), slices.Sorted(strings.FieldsSeq(puzzle))) {
		return fmt.Errorf("%s does not use each of %s once", expr, puzzle)
	}
	if v, ok := answer.Evaluate(expr); !ok || v.Cmp(target) != 0 {
		return fmt.Errorf("%s is not 24", expr)
	}
	return nil
}
