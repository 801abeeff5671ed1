package config

import "github.com/reasoning/reasoning/internal/disclose"

// Parts implements [disclose.Composite]. The agent's other settings are names and numbers, or
// are in the strategy that it runs.
func (a agent) Parts() disclose.Parts { return disclose.Parts{a.Instructions, a.Tools, a.of} }
