package ridge

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"
)

// packed is stored as little-endian numbers in base64, which is a third of their size in digits.
type packed []float32

func (p packed) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(p))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (p *packed) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*p = make(packed, len(raw)/4)
	_, err = binary.Decode(raw, binary.LittleEndian, []float32(*p))
	return err
}

// MarshalJSON writes all that m needs.
func (m *Model) MarshalJSON() ([]byte, error) { return json.Marshal(m.stored) }

// UnmarshalJSON refuses a model whose parts do not fit each other.
func (m *Model) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &m.stored); err != nil {
		return err
	}
	if !m.isWhole() {
		return errors.New("the classifier is damaged; fit it again")
	}
	m.indexTexts()
	return nil
}

func (m *Model) isWhole() bool {
	if len(m.Labels) < 2 || m.centres() == 0 || len(m.Weights)%len(m.Labels) != 0 || !(m.Sharpness > 0) {
		return false
	}
	isBroken := func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }
	if m.NeedsVectors() {
		return len(m.Vectors) > 0 && len(m.Vectors)%m.centres() == 0 && !slices.ContainsFunc(slices.Concat(m.Weights, m.Vectors), isBroken)
	}
	return len(m.Texts) == m.centres() && !slices.ContainsFunc(m.Weights, isBroken)
}
