package reasoning

import (
	"runtime"
	"sync"
	"weak"
)

// traitsByEngine has what each Engine has learned of its models, for as long as that
// Engine lives. It is no field, since programs copy an Engine while it is in use.
var traitsByEngine sync.Map // weak.Pointer[Engine] to *modelTraits

func (e *Engine) traits() *modelTraits {
	key := weak.Make(e)
	known, ok := traitsByEngine.Load(key)
	if !ok {
		known, ok = traitsByEngine.LoadOrStore(key, &modelTraits{})
	}
	if !ok {
		runtime.AddCleanup(e, func(key weak.Pointer[Engine]) { traitsByEngine.Delete(key) }, key)
	}
	return known.(*modelTraits) //nolint:forcetypeassert // nothing else is stored
}
