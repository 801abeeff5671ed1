package reasoning

import (
	"runtime"
	"sync"
	"weak"
)

// thinkersByEngine has what each Engine has learned of its models, for as long as that
// Engine lives. It is no field, since programs copy an Engine while it is in use.
var thinkersByEngine sync.Map // weak.Pointer[Engine] to *thinkers

func (e *Engine) thinkers() *thinkers {
	key := weak.Make(e)
	known, ok := thinkersByEngine.Load(key)
	if !ok {
		known, ok = thinkersByEngine.LoadOrStore(key, &thinkers{})
	}
	if !ok {
		runtime.AddCleanup(e, func(key weak.Pointer[Engine]) { thinkersByEngine.Delete(key) }, key)
	}
	return known.(*thinkers) //nolint:forcetypeassert // nothing else is stored
}
