package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/reasoning/reasoning"
)

type chain struct {
	Author, Question, Text string
	Right                  *bool
}

func (c chain) check() error {
	if c.Right == nil || c.Question == "" || c.Author == "" {
		return errors.New(`it needs "author", "question", "text" and "right"`)
	}
	return nil
}

func measureChains(w io.Writer, o options) error {
	chains, err := load[chain](o.dir, "chains")
	if err != nil {
		return err
	}
	alarms, all, low, held := map[string]int{}, map[string]int{}, map[bool]int{}, map[bool][]float64{}
	for _, c := range chains {
		group := map[bool]string{true: "a model's right chains", false: "a model's wrong chains"}[*c.Right]
		if c.Author == "person" {
			group = "people's solutions"
		}
		if all[group]++; reasoning.CheckArithmetic(c.Text) != nil {
			alarms[group]++
		}
		if c.Author != "person" && heldOut(c.Question) {
			trace, _ := solveWith(c.Question, c.Text, reasoning.Number) // without an answer it scores 0
			if held[*c.Right] = append(held[*c.Right], trace.Confidence.Value); trace.Confidence.Value < 0.7 {
				low[*c.Right]++
			}
		}
	}
	header(w, "Measure", "Result")
	for _, group := range []string{"people's solutions", "a model's right chains", "a model's wrong chains"} {
		fmt.Fprintf(w, "| Arithmetic alarms on %s | %s |\n", group, percent(alarms[group], all[group]))
	}
	wins := 0.0
	for _, right := range held[true] {
		for _, wrong := range held[false] {
			if right > wrong {
				wins++
			} else if right == wrong {
				wins += 0.5
			}
		}
	}
	fmt.Fprintf(w, "| Structure: area under the ROC curve | %.2f |\n", wins/float64(max(1, len(held[true])*len(held[false]))))
	fmt.Fprintf(w, "| Structure below 0.7, of wrong chains | %s |\n", percent(low[false], len(held[false])))
	fmt.Fprintf(w, "| Structure below 0.7, of right chains | %s |\n", percent(low[true], len(held[true])))
	return nil
}

func measureCalibration(w io.Writer, o options) error {
	set, err := load[question](o.dir, "votes/gpqa")
	if err != nil {
		return err
	}
	header(w, "Vote", "ECE of the raw share", "ECE calibrated", "Its worst split")
	for _, r := range []rule{
		{setting: "default", vote: reasoning.SelfConsistency{Of: reasoning.Direct{}}},
		{setting: "40 fixed", vote: reasoning.SelfConsistency{Of: reasoning.Direct{}, MaxSamples: 40, Waves: reasoning.AllSamples}},
	} {
		const orders, splits = 10, 20
		outcomes := inParallel(orders*len(set), func(i int) reasoning.Graded {
			trace, right := set[i/orders].replay(i%orders, r.vote)
			return reasoning.Graded{Confidence: trace.Confidence, Right: right}
		})
		var raw, calibrated, worst float64
		for split := range splits {
			halves := map[bool][]reasoning.Graded{}
			for i, o := range outcomes {
				held := sha256.Sum256(fmt.Append(nil, split, " ", set[i/orders].ID))[0]%2 == 1
				halves[held] = append(halves[held], o)
			}
			fitted, err := reasoning.FitCalibration(halves[false])
			if err != nil {
				return err
			}
			e := ece(halves[true], fitted)
			raw, calibrated, worst = raw+ece(halves[true], nil)/splits, calibrated+e/splits, max(worst, e)
		}
		fmt.Fprintf(w, "| %s | %.3f | %.3f | %.3f |\n", r.setting, raw, calibrated, worst)
	}
	return nil
}

// ece is the expected calibration error, in ten bins of equal width.
func ece(outcomes []reasoning.Graded, c *reasoning.Calibration) (sum float64) {
	var gaps [10]float64
	for _, o := range outcomes {
		v := c.Apply(o.Confidence).Value
		bin := min(9, int(v*10))
		if gaps[bin] += v; o.Right {
			gaps[bin]--
		}
	}
	for _, gap := range gaps {
		sum += math.Abs(gap)
	}
	return sum / float64(max(1, len(outcomes)))
}
