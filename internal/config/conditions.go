package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file ties a calibration or a threshold to its model. An Engine knows a model by the
// file's name for it, which may be given to another tomorrow, so stored files have the server's.

// measuredWith returns what e's calibration and threshold hold for, in the servers' names. Where that
// is not stored, it is the file's model; but a threshold that was written by hand holds for any.
func (f *File) measuredWith(e *reasoning.Engine, models *Models) reasoning.Conditions {
	c := reasoning.Conditions(f.MeasuredWith)
	if own := e.Calibration; own != nil && own.Conditions.Model+own.Conditions.Prompts != "" {
		c = own.Conditions
	}
	isMeasured := e.Calibration != nil || e.MinConfidence > 0 && (f.isGenerated || c.Model+c.Prompts != "")
	if !isMeasured {
		return reasoning.Conditions{}
	}
	if c.Prompts != "" {
		return c
	}

	// Nothing says which other models were called, and the names are the file's.
	own, _ := e.SplitModel(f.Model)
	c.Model = cmp.Or(c.Model, own)
	c.OtherModels = slices.Concat(c.OtherModels, f.Models[c.Model].Fallback)
	for _, agent := range f.Agents {
		if agent.Model != "" {
			c.OtherModels = append(c.OtherModels, agent.Model)
		}
	}
	return models.Stored(c)
}

// UseModel makes name the default model, unless the calibration or threshold is for another.
// An empty name leaves the choice to each request.
func (s *Setup) UseModel(name string) error {
	c, models := s.measured, s.Models
	if c.Model != "" {
		c.Model = cmp.Or(name, c.Model)
		if onServer := models.OnServer(c.Model); !textutil.SameModel(onServer, s.measured.Model) {
			return fmt.Errorf("the calibration or threshold is for the model %q, and not %q; use that model, or measure again with this one",
				s.measured.Model, onServer)
		}
	}
	for _, other := range slices.Sorted(maps.Keys(models.servers)) {
		if onServer := models.OnServer(other); onServer == s.measured.Model || slices.Contains(s.measured.OtherModels, onServer) {
			c.OtherModels = append(slices.Clip(c.OtherModels), other)
		}
	}
	if c.Model+c.Prompts != "" {
		s.Engine.Calibration = cmp.Or(s.Engine.Calibration, &reasoning.Calibration{})
		s.Engine.Calibration.Conditions = c
	}
	models.Default = name
	return nil
}

// DropMeasurements removes the calibration and the threshold, and returns the model that they were for.
func (s *Setup) DropMeasurements() (model string) {
	model = s.measured.Model
	s.Engine.Calibration, s.Engine.MinConfidence, s.measured = nil, 0, reasoning.Conditions{}
	return model
}

// OnServer returns the name that a model has on its server.
func (m *Models) OnServer(name string) string { return cmp.Or(m.servers[name].Model, name) }

// Stored returns c with the names that its models have on their servers.
func (m *Models) Stored(c reasoning.Conditions) reasoning.Conditions {
	stored := reasoning.Conditions{Model: m.OnServer(c.Model), Prompts: c.Prompts, Basis: c.Basis}
	for _, name := range c.OtherModels {
		stored.OtherModels = append(stored.OtherModels, m.OnServer(name))
	}
	return stored
}
