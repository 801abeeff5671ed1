package eval

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
)

// Starter returns n questions to try an experiment on before you have your own: word
// problems of one to four steps, and small deductions. They are made from the seed, and
// their answers are computed, so no model has seen them.
func Starter(seed uint64, n int) []Question {
	r := dice{rand.New(rand.NewPCG(seed, 0))}
	questions := make([]Question, max(0, n))
	for i := range questions {
		questions[i] = starters[i%len(starters)](r)
		questions[i].ID = strconv.Itoa(i + 1)
	}
	return questions
}

type dice struct{ *rand.Rand }

// from returns a number from low to high, both included.
func (d dice) from(low, high int) int { return low + d.IntN(high-low+1) }

func numeric(answer int, format string, args ...any) Question {
	return Question{Text: fmt.Sprintf(format, args...), Answer: strconv.Itoa(answer), Format: reasoning.Number}
}

var starters = []func(dice) Question{
	func(d dice) Question {
		a, b := d.from(2, 49), d.from(2, 49)
		return numeric(a+b, "What is %d + %d?", a, b)
	},
	func(d dice) Question {
		crates, each, broken := d.from(3, 9), d.from(6, 24), d.from(2, 15)
		return numeric(crates*each-broken, "A shop gets %d crates of %d jars each, and %d of the jars are broken. How many jars are whole?", crates, each, broken)
	},
	func(d dice) Question {
		riders, off, on, stops := d.from(20, 45), d.from(3, 18), d.from(2, 19), d.from(8, 14)
		return numeric(riders-off+on, "A tram on a line with %d stops carries %d people. At the next stop %d get off and %d get on. How many people are on it now?", stops, riders, off, on)
	},
	func(d dice) Question {
		towers := []string{"red", "green", "blue", "white"}
		d.Shuffle(len(towers), func(i, j int) { towers[i], towers[j] = towers[j], towers[i] })
		var facts strings.Builder
		for _, i := range d.Perm(3) {
			fmt.Fprintf(&facts, "The %s tower is taller than the %s one. ", towers[i], towers[i+1])
		}
		a, b, answer := d.from(0, 1), 3, "yes"
		if d.IntN(2) == 0 {
			a, b, answer = b, a, "no"
		}
		return Question{Text: fmt.Sprintf("%sIs the %s tower taller than the %s one?", facts.String(), towers[a], towers[b]), Answer: answer, Format: reasoning.YesNo}
	},
	func(d dice) Question {
		pens, pen, pads, pad := d.from(2, 6), d.from(2, 5), d.from(2, 5), d.from(4, 9)
		return numeric(100-pens*pen-pads*pad, "A pen costs $%d and a notebook costs $%d. You buy %d pens and %d notebooks, and pay with $100. How many dollars do you get back?", pen, pad, pens, pads)
	},
	func(d dice) Question {
		rows, each, spare := d.from(3, 9), d.from(4, 15), d.from(2, 20)
		return numeric(each, "A gardener has %d bulbs, keeps %d of them, and plants the rest in %d equal rows. How many bulbs are in each row?", rows*each+spare, spare, rows)
	},
	func(d dice) Question {
		price, off := 20*d.from(2, 15), 5*d.from(1, 8)
		return numeric(price-price*off/100, "A coat costs $%d. In a sale its price is cut by %d%%. How many dollars does it cost then?", price, off)
	},
	func(d dice) Question {
		first, times, fewer := d.from(8, 30), d.from(2, 4), d.from(2, 9)
		return numeric(first+2*first*times-fewer, "A bakery sells %d loaves on Monday, %d times as many on Tuesday, and on Wednesday %d fewer than on Tuesday. How many loaves does it sell in the three days?", first, times, fewer)
	},
}
