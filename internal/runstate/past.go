package runstate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
)

// A Past is what earlier runs of a job did. The lock that guards the places guards it too.
//
// A run is resumed by running it again from the start. Labels are the same on every run, so
// each call finds its own record, and takes the result from there.
//
// Until a run has come to a side effect, a record is only a saving: it is used if the request
// is the same. From then on the run is bound to its course, since a model that is asked again
// may decide otherwise. Records are then followed by label alone, whatever has been reworded.
type Past struct {
	// LeftCourse is set when the run takes another course than the records did. A journal clears it
	// once it has been written anew.
	LeftCourse bool

	bound   bool
	records []*Record // in the order in which they were made
	byLabel map[string][]*Record
	under   map[string][]*Record // by the label of each step that they lie in
	engines map[placedTask]*alikeEngines
	effects []*Record // those that bind; claimed ones are dropped as they are met
	tail    []*Record // those that no side effect has followed

	// overruled has the tool calls that were given the record of one with other arguments.
	overruled map[schema.CallKey]bool
}

// A RecordKind says what a [Record] is of.
type RecordKind uint8

// The kinds of record.
const (
	CallRecord   RecordKind = iota // a call to the model
	ToolRecord                     // a call to a tool
	RouteRecord                    // the choice of a route
	EngineRecord                   // a nested Engine
	FinishRecord                   // the end of a branch in a race
)

// A Record is a stored step that a resumed run can use.
type Record struct {
	// Index finds the whole step in the caller's own list.
	Index                    int
	Kind                     RecordKind
	Label, Name, Input, Hash string
	// Answered marks a call that has a reply, Complete one whose reply was not cut off or
	// filtered, and Retry one that asked again.
	Answered, Complete, Retry bool
	// Binds marks a side effect that is done or in doubt, or that a person has been asked about.
	Binds bool
	// Stale marks a record from a course that the run has left. Only the same request finds it.
	Stale bool

	call  schema.CallKey // of a tool
	used  bool           // it is in this run's trace
	taken bool           // a call has found it, and no other may
	// pinned marks a record that led up to a side effect, and is not stale. It is followed even if it is a failure.
	pinned bool
	// reworded marks a nested Engine that a task with other instructions or tools has taken.
	reworded bool
}

// NewPast returns the past that has these records, in the order in which they were made.
func NewPast(records []*Record) *Past {
	p := &Past{
		records:   records,
		byLabel:   map[string][]*Record{},
		under:     map[string][]*Record{},
		engines:   map[placedTask]*alikeEngines{},
		overruled: map[schema.CallKey]bool{},
	}
	for _, rec := range records {
		p.index(rec)
	}
	p.pin()
	return p
}

func (p *Past) index(rec *Record) {
	if rec.Kind == ToolRecord {
		rec.call = schema.KeyOfCall(rec.Name, rec.Input)
	}
	if rec.Kind == EngineRecord {
		p.addEngine(rec)
	}
	for _, other := range p.byLabel[rec.Label] {
		if isRedone := other.Kind == rec.Kind && other.Kind != ToolRecord && !rec.Stale; isRedone {
			other.Stale = true
		}
	}

	p.byLabel[rec.Label] = append(p.byLabel[rec.Label], rec)
	p.under[""] = append(p.under[""], rec)
	for above := range LabelPrefixes(rec.Label) {
		p.under[above] = append(p.under[above], rec)
	}
	if rec.Binds {
		p.bound = true
		p.effects = append(p.effects, rec)
	}
}

// pin sorts the records into those that led up to a side effect, and the tail.
func (p *Past) pin() {
	var later LabelSet
	for _, rec := range slices.Backward(p.records) {
		rec.Stale = rec.Stale || !p.bound
		rec.pinned = !rec.Stale && (rec.Binds || later.InSequenceWith(rec.Label))
		switch {
		case rec.pinned:
			later.Add(rec.Label)
		case !rec.Stale && rec.Kind != EngineRecord && rec.Kind != FinishRecord:
			p.tail = append(p.tail, rec)
		}
	}
}

// IsBound reports whether the earlier runs came to a side effect. A nil Past has none. It needs no lock.
func (p *Past) IsBound() bool { return p != nil && p.bound }

// Claim notes that a record is now in this run's trace.
func (p *Past) Claim(rec *Record) {
	rec.used, rec.taken = true, true
	p.LeftCourse = p.LeftCourse || rec.Stale
}

// Unused returns the records that this run has not come to.
func (p *Past) Unused() []*Record {
	return slices.DeleteFunc(slices.Clone(p.records), func(rec *Record) bool { return rec.used })
}

// FindCall returns the record that a call to the model is to follow, or else one of the same request,
// or nil. A reply that is not complete is followed only if a side effect rests on it.
func (p *Past) FindCall(label, hash string, onlySameRequest bool) (found *Record) {
	for _, rec := range p.byLabel[label] {
		switch {
		case rec.Kind != CallRecord || rec.used:
		case !onlySameRequest && (rec.pinned || rec.Complete && !rec.Stale):
			return rec
		case rec.Answered && rec.Hash == hash:
			found = rec
		}
	}
	return found
}

// CallAnew notes that a call to the model has no record. What came after it in the earlier run rested
// on another reply, and is not followed any more. It reports whether stored side effects lie ahead.
func (p *Past) CallAnew(in *Place, label string) (isDetour bool) {
	p.tail = slices.DeleteFunc(p.tail, func(rec *Record) bool {
		if rec.used || in.isBeside(rec.Label) {
			return rec.used
		}
		rec.Stale = true
		p.LeftCourse = p.LeftCourse || rec.Label != label
		return true
	})
	return p.EffectAhead(in) != nil
}

// RejectedTry returns the record of the next call of a name, if the earlier run asked again after it
// and its side effects rest on that. Otherwise it returns nil.
func (p *Past) RejectedTry(in *Place, name string) *Record {
	pinnedAt := func(n int) *Record {
		for _, rec := range p.byLabel[in.nthCallLabel(name, n)] {
			if rec.Kind == CallRecord && rec.pinned && !rec.used {
				return rec
			}
		}
		return nil
	}
	n := in.Uses(callName(name)) + 1
	if next := pinnedAt(n + 1); next == nil || !next.Retry {
		return nil
	}
	return pinnedAt(n)
}

// Route returns the record of the route that a bound run chose at a label, or nil.
func (p *Past) Route(label string) (route *Record) {
	for _, rec := range p.byLabel[label] {
		if rec.Kind != RouteRecord {
			continue
		}
		rec.used = true
		if !rec.Stale {
			route = rec
		}
	}
	return route
}

// HasStrategy reports whether any record that is followed lies under an outermost strategy of this name.
func (p *Past) HasStrategy(name string) bool {
	return slices.ContainsFunc(p.records, func(rec *Record) bool { return !rec.Stale && FirstName(rec.Label) == name })
}

// FinishOrder returns the order in which a group's branches finished.
func (p *Past) FinishOrder(in *Place, group string) (order []int) {
	for _, rec := range p.under[in.Label] {
		number, isOfGroup := strings.CutPrefix(rec.Label, group+"[")
		i, err := strconv.Atoi(strings.TrimSuffix(number, "]"))
		if rec.Kind != FinishRecord || !isOfGroup || err != nil {
			continue
		}
		rec.used = true
		if i >= 0 && !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	return order
}

// EffectAhead returns a stored side effect that should come before anything new in a step, or nil.
func (p *Past) EffectAhead(in *Place) *Record {
	return p.unclaimedEffect(func(rec *Record) bool { return !rec.Stale && !in.isBeside(rec.Label) })
}

// HasEffectIn reports whether the run has yet to come to a stored side effect within a step.
func (p *Past) HasEffectIn(in *Place) bool {
	prefix := JoinLabel(in.Label, "")
	return p.unclaimedEffect(func(rec *Record) bool { return !rec.Stale && strings.HasPrefix(rec.Label, prefix) }) != nil
}

func (p *Past) unclaimedEffect(fits func(*Record) bool) *Record {
	for len(p.effects) > 0 && p.effects[0].taken {
		p.effects = p.effects[1:]
	}
	for _, rec := range p.effects {
		if !rec.taken && fits(rec) {
			return rec
		}
	}
	return nil
}
