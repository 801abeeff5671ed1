package stats

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
)

// This file fits a rising curve from scores to the chance of being right.

// A Point says that Count outcomes with a mean score of Score were right with the
// chance Accuracy.
type Point struct {
	Score    float64 `json:"score"`
	Accuracy float64 `json:"accuracy"`
	Count    int     `json:"count"`
}

// UnmarshalJSON refuses a point that lacks a value, which would be read as zero.
func (p *Point) UnmarshalJSON(data []byte) error {
	var in struct {
		Score, Accuracy *float64
		Count           int
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Score == nil || in.Accuracy == nil {
		return errors.New("a point lacks its score or its accuracy")
	}
	*p = Point{*in.Score, *in.Accuracy, in.Count}
	return nil
}

// FitIsotonic takes outcomes as points of one, and pools adjacent violators. It first pools
// them into bins large enough to mean something, and adds half a right and half a
// wrong outcome to each, so that no finite sample claims certainty.
func FitIsotonic(outcomes []Point) []Point {
	outcomes = slices.Clone(outcomes)
	slices.SortFunc(outcomes, func(a, b Point) int { return cmp.Compare(a.Score, b.Score) })
	least := max(5, int(math.Pow(float64(len(outcomes)), 2./3))) // the usual balance of bias and noise
	var bins []Point
	for i, p := range outcomes {
		if n := len(bins); n > 0 && (bins[n-1].Count < least || p.Score == outcomes[i-1].Score || len(outcomes)-i < least) {
			bins[n-1] = pool(bins[n-1], p)
		} else {
			bins = append(bins, p)
		}
	}
	var curve []Point
	for _, p := range bins {
		for len(curve) > 0 && smoothed(curve[len(curve)-1]) >= smoothed(p) {
			curve, p = curve[:len(curve)-1], pool(curve[len(curve)-1], p)
		}
		curve = append(curve, p)
	}
	for i, p := range curve {
		curve[i].Accuracy = smoothed(p)
	}
	return curve
}

func smoothed(p Point) float64 { return (p.Accuracy*float64(p.Count) + 0.5) / float64(p.Count+1) }

func pool(a, b Point) Point {
	share := float64(b.Count) / float64(a.Count+b.Count)
	return Point{a.Score + share*(b.Score-a.Score), a.Accuracy + share*(b.Accuracy-a.Accuracy), a.Count + b.Count}
}

// CurveAt reads the curve, which must not be empty. It is straight between points and
// level above the last. Below the first it falls towards zero, since nothing that
// was seen there says otherwise.
func CurveAt(curve []Point, score float64) float64 {
	var lo Point
	for _, hi := range curve {
		if score < hi.Score {
			return lo.Accuracy + (hi.Accuracy-lo.Accuracy)*(score-lo.Score)/(hi.Score-lo.Score)
		}
		lo = hi
	}
	return lo.Accuracy
}
