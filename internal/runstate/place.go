package runstate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Place is where a step lies in a run, and when it ran. It numbers the steps under it, so
// that their labels do not depend on the scheduling.
//
// The numbering is safe for concurrent use. The caller guards all else with one lock for the run.
type Place struct {
	Label string
	// Name is that of the strategy or the tool whose step this is.
	Name string
	// Batch is set for a branch.
	Batch *Batch
	// IsResumedEngine marks a nested Engine that has found its record.
	IsResumedEngine bool
	// Turns counts the step's own calls to the model.
	Turns int

	parent, firstChild, lastChild *Place
	began                         time.Time
	took                          time.Duration
	hasEnded                      bool

	mu   sync.Mutex
	uses map[string]int // how often each name has been used under it
}

// A Batch is branches that run at once.
type Batch struct {
	Group       string // their label, without a number
	First, Size int
}

// Label returns that of the batch's branch i, from 0.
func (b *Batch) Label(i int) string { return b.Group + "[" + strconv.Itoa(b.First+i) + "]" }

func (b *Batch) has(f Fork) bool {
	return f.Group == b.Group && f.Index >= b.First && f.Index < b.First+b.Size
}

// Begin starts p's step under parent, which is nil for the run itself.
func (p *Place) Begin(parent *Place) {
	p.parent, p.began = parent, time.Now()
	if parent != nil {
		parent.firstChild, parent.lastChild = cmp.Or(parent.firstChild, p), p
	}
}

// End ends p's step, which has taken so long.
func (p *Place) End(took time.Duration) { p.took, p.hasEnded = took, true }

// Began returns when p's step began.
func (p *Place) Began() time.Time { return p.began }

// HasEnded reports whether p's step is over.
func (p *Place) HasEnded() bool { return p.hasEnded }

// addUses counts n more uses of a name, and returns how many there were before.
func (p *Place) addUses(name string, n int) (before int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uses == nil {
		p.uses = map[string]int{}
	}
	before = p.uses[name]
	p.uses[name] = before + n
	return before
}

// Uses returns how often a name has been used. That of branches ends in "[]".
func (p *Place) Uses(name string) int { return p.addUses(name, 0) }

// SetUses says how often a name has been used, and so what its next label is.
func (p *Place) SetUses(name string, n int) { p.addUses(name, n-p.Uses(name)) }

// SkipTo is [Place.SetUses] that never goes back.
func (p *Place) SkipTo(name string, n int) { p.addUses(name, max(0, n-p.Uses(name))) }

// NextLabel returns the label for the next use of a name.
func (p *Place) NextLabel(name string) string {
	name = LabelName(name)
	return p.nthLabel(name, p.addUses(name, 1)+1)
}

// NextCallLabel returns the label for the next call to the model, whose name may be empty.
func (p *Place) NextCallLabel(name string) string {
	return p.nthCallLabel(name, p.addUses(callName(name), 1)+1)
}

// NextBatch returns the next n branches of a name.
func (p *Place) NextBatch(name string, n int) *Batch {
	name = LabelName(name)
	return &Batch{Group: JoinLabel(p.Label, name), First: p.addUses(name+"[]", n), Size: n}
}

// callName returns the name under which a call is counted.
func callName(name string) string { return LabelName(cmp.Or(name, "call")) }

func (p *Place) nthCallLabel(name string, n int) string {
	if name == "" && n == 1 && p.Label != "" {
		return p.Label // a step's first unnamed call has the step's own label
	}
	return p.nthLabel(callName(name), n)
}

func (p *Place) nthLabel(name string, n int) string {
	if n == 1 {
		return JoinLabel(p.Label, name)
	}
	return JoinLabel(p.Label, name+"#"+strconv.Itoa(n))
}

// SegmentOf returns the segment that follows p's own in a label under p.
func (p *Place) SegmentOf(label string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(label[len(p.Label):], "/"), "/")
	return cmp.Or(segment, callName(""))
}

// isBeside reports whether a label lies in a branch that runs at once with one that p is in.
// Nested Engines may do so too.
func (p *Place) isBeside(label string) bool {
	forks := Forks(label, "")
	for ; p != nil; p = p.parent {
		if label == p.Label || strings.HasPrefix(label, p.Label+"/") {
			continue
		}
		if p.IsResumedEngine && p.parent.hasEngineAt(label) {
			return true
		}
		if p.Batch != nil && slices.ContainsFunc(forks, p.Batch.has) {
			return true
		}
	}
	return false
}

// hasEngineAt reports whether a label lies in an Engine that is called from p's step.
func (p *Place) hasEngineAt(label string) bool {
	below, ok := strings.CutPrefix(label, JoinLabel(p.Label, ""))
	return ok && FirstName(below) == "engine"
}

// branchesOf returns the two branches of one batch that a and b lie in, or nil if there are none.
func branchesOf(a, b *Place) (*Place, *Place) {
	for ; a != nil; a = a.parent {
		for other := b; other != nil && a.Batch != nil; other = other.parent {
			if other.Batch == a.Batch && other != a {
				return a, other
			}
		}
	}
	return nil, nil
}

// waitedFor reports whether a branch set to work only after another had ended. The other's last step
// counts as its end, since a branch releases those that wait for it just before it returns.
func (p *Place) waitedFor(other *Place) bool {
	return p.startedAfter(other) || other.lastChild != nil && p.startedAfter(other.lastChild)
}

func (p *Place) startedAfter(other *Place) bool {
	return other.hasEnded && (p.firstChild == nil || !p.firstChild.began.Before(other.began.Add(other.took)))
}

// hasSameNames reports whether two places lie in strategies and tools of the same names.
func (p *Place) hasSameNames(other *Place) bool {
	for p != nil && other != nil && p.Name == other.Name {
		p, other = p.parent, other.parent
	}
	return p == nil && other == nil
}
