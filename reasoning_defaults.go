package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/internal/prompt"
)

// A versionedDefaults is all that decides which requests a run sends, beside the user's
// own settings. Recordings and paused runs find their calls by a hash of the request, so
// a version that has been released never changes.
type versionedDefaults struct {
	prompts prompt.Table
	rules   func(Task) Class
	routes  []Route
	calls   callDefaults
}

// defaultsByVersion has version 1 first, and the newest last.
var defaultsByVersion = []versionedDefaults{
	{
		prompts: prompt.V1,
		rules:   classifyV1,
		routes:  routesV1,
		calls:   callDefaults{sampleTemperature: 0.7},
	},
	{
		prompts: prompt.V2,
		rules:   classifyV2,
		routes:  routesV2,
		calls: callDefaults{
			sampleTemperature: 0.7,
			adaptsToModel:     true,
			keepsTextWhole:    true,
			readsAnyCall:      true,
			remembers:         true,
			mendsValues:       true,
		},
	},
}

func newestDefaults() versionedDefaults { return defaultsByVersion[len(defaultsByVersion)-1] }

// DefaultPrompts returns the newest version of every prompt and nudge that the library
// says to a model, by name, in a new map. Engine.Prompts replaces them.
//
// A placeholder is a name in braces, such as {question}. A replacement may use those
// that its default has. If it asks for JSON, it must ask for the same members.
func DefaultPrompts() map[string]string { return newestDefaults().prompts.Texts() }

// DefaultRoutes returns the routes that an Engine uses if it has none, in a new
// slice to add to or change.
func DefaultRoutes() []Route { return slices.Clone(newestDefaults().routes) }

// RoutesV1 returns the routes of version 1 of the defaults, in a new slice. They spend
// more: open requests go to a search, a reflection or a plan. They go best with that
// version's classes, for which set Engine.Defaults to 1 instead.
func RoutesV1() []Route { return slices.Clone(routesV1) }

// chooseDefaults returns the version for a run. Unless something has named one, a
// recording behind middleware may still object to it.
func (e *Engine) chooseDefaults(ctx context.Context, resumed *Trace) *defaults.Choice {
	switch recorded := defaults.Of(e.LLM); {
	case e.Defaults != 0:
		return settledOn(e.Defaults)
	case resumed != nil:
		return settledOn(cmp.Or(resumed.Defaults, 1))
	case recorded != 0:
		return settledOn(recorded)
	}
	if outer := RunFrom(ctx); outer != nil && !outer.session.over() {
		return &defaults.Choice{Version: outer.session.choice.Version}
	}
	return &defaults.Choice{Version: len(defaultsByVersion)}
}

func settledOn(version int) *defaults.Choice {
	choice := &defaults.Choice{Version: version}
	choice.Settle()
	return choice
}

// defaultsOf returns a version of the defaults, with e's own prompts in it.
func (e *Engine) defaultsOf(version int) (runDefaults, *versionedDefaults, error) {
	if newest := len(defaultsByVersion); version < 1 || version > newest {
		err := fmt.Errorf("reasoning: there is no version %d of the defaults, and the newest is %d; "+
			"correct Engine.Defaults, or upgrade the library if a trace or a recording names it", version, newest)
		return runDefaults{}, nil, err
	}
	values := &defaultsByVersion[version-1]
	prompts, err := prompt.NewSet(values.prompts, e.Prompts)
	if err != nil {
		return runDefaults{}, nil, fmt.Errorf("%w (in Engine.Prompts)", err)
	}
	return runDefaults{prompts: prompts, callDefaults: values.calls}, values, nil
}
