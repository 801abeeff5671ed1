// Package ridge gives texts their labels by kernel ridge regression, on their embeddings or their runs of letters.
package ridge

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/reasoning/reasoning/internal/retrieve"
)

// A Text has a Vector of length 1 if embeddings are in use.
type Text struct {
	Text   string
	Vector []float32
}

// A Model scores each label by a text's likeness to some of the rows, its centres. It is safe for concurrent use.
type Model struct {
	stored
	index *retrieve.Index // of the Texts
}

type stored struct {
	Labels []string `json:"labels"`
	// The centres are Texts, or else Vectors, one after another.
	Texts   []string `json:"texts,omitempty"`
	Vectors packed   `json:"vectors,omitempty"`
	// Sharpness is how fast likeness falls with the cosine.
	Sharpness float64 `json:"sharpness"`
	// Weights has one for each label, centre by centre.
	Weights packed `json:"weights"`
}

// maxCentres bounds the time for a text, and keeps that of a fit linear in its rows (Williams and Seeger 2001).
const maxCentres = 2000

// These were chosen on the training rows of Banking77.
const (
	vectorSharpness, letterSharpness = 1, 2
	penalty                          = 0.1
)

// Fit returns the model that gives texts their labels, of which there must be two or more.
func Fit(texts []Text, labels []string) (*Model, error) { return fit(texts, labels, maxCentres) }

func fit(texts []Text, labels []string, mostCentres int) (*Model, error) {
	m := &Model{stored: stored{Labels: slices.Compact(slices.Sorted(slices.Values(labels))), Sharpness: letterSharpness}}
	if len(m.Labels) < 2 {
		return nil, errors.New("a classifier needs rows with two labels or more")
	}
	if texts[0].Vector != nil {
		m.Sharpness = vectorSharpness
	}
	centres := make([]Text, min(len(texts), mostCentres))
	for i := range centres {
		centres[i] = texts[i*len(texts)/len(centres)]
		if m.Vectors = append(m.Vectors, centres[i].Vector...); m.Vectors == nil {
			m.Texts = append(m.Texts, centres[i].Text)
		}
	}
	m.indexTexts()
	m.Weights = make(packed, len(centres)*len(m.Labels))
	for _, text := range texts {
		if err := m.check(text); err != nil {
			return nil, err
		}
	}

	classes := make([]int, len(labels))
	for i, label := range labels {
		classes[i], _ = slices.BinarySearch(m.Labels, label)
	}
	return m, m.solve(m.equations(texts, classes, centres))
}

// equations returns the two sides of (KᵀK + penalty·C)W = KᵀY, where K has the likeness of rows to centres,
// C that among centres, W the weights and Y the labels.
func (m *Model) equations(texts []Text, classes []int, centres []Text) (left, right *mat.Dense) {
	left, right = m.likenesses(centres), mat.NewDense(len(centres), len(m.Labels), nil)
	if len(centres) == len(texts) { // K is C, and cancels out
		for i, class := range classes {
			left.Set(i, i, left.At(i, i)+penalty)
			right.Set(i, class, 1)
		}
		return left, right
	}

	left.Scale(penalty, left)
	var product mat.Dense
	for start := 0; start < len(texts); start += len(centres) {
		k := m.likenesses(texts[start:min(len(texts), start+len(centres))])
		product.Mul(mat.DenseCopyOf(k.T()), k)
		left.Add(left, &product)
		for i := range k.RawMatrix().Rows {
			for centre, likeness := range k.RawRowView(i) {
				right.RawRowView(centre)[classes[start+i]] += likeness
			}
		}
	}
	return left, right
}

func (m *Model) solve(left, right *mat.Dense) error {
	const jitter = 1e-4 // rows may repeat each other
	n := m.centres()
	for i := range n {
		left.Set(i, i, left.At(i, i)+jitter)
	}
	var factors mat.Cholesky
	if !factors.Factorize(mat.NewSymDense(n, left.RawMatrix().Data)) {
		return errors.New("the rows are too much alike to fit a classifier to")
	}
	var weights mat.Dense
	if err := factors.SolveTo(&weights, right); err != nil {
		return fmt.Errorf("the rows are too much alike to fit a classifier to: %w", err)
	}
	for i, weight := range weights.RawMatrix().Data {
		m.Weights[i] = float32(weight)
	}
	return nil
}

// NeedsVectors reports whether m was fitted to embeddings.
func (m *Model) NeedsVectors() bool { return m.Vectors != nil }

func (m *Model) centres() int { return len(m.Weights) / len(m.Labels) }

func (m *Model) indexTexts() {
	m.index = retrieve.ByParts.NewIndex(len(m.Texts), func(i int) retrieve.Entry { return retrieve.Entry{Text: m.Texts[i]} })
}

func (m *Model) check(text Text) error {
	if size := len(m.Vectors) / m.centres(); len(text.Vector) != size {
		return fmt.Errorf("the classifier takes embeddings of %d numbers, and this has %d; use the model that it was fitted with", size, len(text.Vector))
	}
	return nil
}

// Label returns the label with the highest score, and its lead over the next, from 0 to 1.
func (m *Model) Label(text Text) (label string, margin float64, err error) {
	if err := m.check(text); err != nil {
		return "", 0, err
	}
	scores := make([]float64, len(m.Labels))
	for centre, likeness := range m.likeness(text) {
		for i, weight := range m.Weights[centre*len(scores):][:len(scores)] {
			scores[i] += likeness * float64(weight)
		}
	}
	best := floats.MaxIdx(scores)
	highest := scores[best]
	scores[best] = 0 // a label with a low score is unsure, even if it has no rival
	return m.Labels[best], max(0, min(1, highest-floats.Max(scores))), nil
}

func (m *Model) likenesses(texts []Text) *mat.Dense {
	k := mat.NewDense(len(texts), m.centres(), nil)
	for i, text := range texts {
		k.SetRow(i, m.likeness(text))
	}
	return k
}

// likeness returns the kernel between text and each centre. It is 1 for the same text, and 0 for an unrelated one.
func (m *Model) likeness(text Text) []float64 {
	values := m.cosines(text)
	scale := math.Expm1(m.Sharpness)
	for i, cosine := range values {
		values[i] = math.Expm1(m.Sharpness*cosine) / scale
	}
	return values
}

func (m *Model) cosines(text Text) []float64 {
	if !m.NeedsVectors() {
		return m.index.Cosines(text.Text)
	}
	n, size := m.centres(), len(text.Vector)
	products, cosines := make([]float32, n), make([]float64, n)
	blas32.Gemv(blas.NoTrans, 1, blas32.General{Rows: n, Cols: size, Stride: size, Data: m.Vectors},
		blas32.Vector{N: size, Inc: 1, Data: text.Vector}, 0, blas32.Vector{N: n, Inc: 1, Data: products})
	for i, product := range products {
		cosines[i] = float64(product)
	}
	return cosines
}
