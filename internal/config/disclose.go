package config

import "github.com/reasoning/reasoning/internal/runstate"

// Parts implements [runstate.Composite]. The agent's other settings are names and numbers, or
// are in the strategy that it runs.
func (a agent) Parts() runstate.Parts { return runstate.Parts{a.Instructions, a.Tools, a.of} }
