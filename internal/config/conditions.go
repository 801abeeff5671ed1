package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
)

// This file ties a calibration or a threshold to its model. An Engine knows a model by the
// file's name for it, which may be given to another tomorrow, so stored files have the server's.

// tieToModel gives e's calibration and threshold the conditions that they were measured with,
// in the file's names. Where none are stored, they are for the file's model.
func (f *File) tieToModel(e *reasoning.Engine, models *Models) {
	if e.Calibration == nil && e.MinConfidence == 0 {
		return
	}
	e.Calibration = cmp.Or(e.Calibration, &reasoning.Calibration{})
	c := &e.Calibration.Conditions
	if c.Model+c.Prompts == "" {
		*c = reasoning.Conditions(f.MeasuredWith)
	}
	if c.Prompts == "" { // nothing says which other models were called
		own, _ := e.SplitModel(f.Model)
		c.Model = cmp.Or(c.Model, own)
		c.OtherModels = slices.Concat(c.OtherModels, f.Models[c.Model].Fallback)
		for _, agent := range f.Agents {
			if agent.Model != "" {
				c.OtherModels = append(c.OtherModels, agent.Model)
			}
		}
	}

	current, _ := e.SplitModel(models.Default)
	*c = models.fromStored(*c, current)
}

// fromStored returns c with the file's names for its models. Of several for one, current comes first.
func (m *Models) fromStored(c reasoning.Conditions, current string) reasoning.Conditions {
	named := c
	if c.Prompts != "" && m.OnServer(c.Model) != c.Model { // earlier releases stored the file's names
		named.Model += " on its server" // since the file has given that name to another
	}
	for _, name := range slices.Sorted(maps.Keys(m.servers)) {
		onServer := m.OnServer(name)
		if onServer == c.Model && named.Model != current {
			named.Model = name
		}
		if onServer == c.Model || slices.Contains(c.OtherModels, onServer) {
			named.OtherModels = append(slices.Clip(named.OtherModels), name)
		}
	}
	return named
}

// OnServer returns the name that a model has on its server.
func (m *Models) OnServer(name string) string { return cmp.Or(m.servers[name].Model, name) }

// Stored returns c with the names that its models have on their servers.
func (m *Models) Stored(c reasoning.Conditions) reasoning.Conditions {
	stored := reasoning.Conditions{Model: m.OnServer(c.Model), Prompts: c.Prompts}
	for _, name := range c.OtherModels {
		stored.OtherModels = append(stored.OtherModels, m.OnServer(name))
	}
	return stored
}
