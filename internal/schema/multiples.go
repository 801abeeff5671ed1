package schema

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// The validator checks multipleOf by dividing floats, and so finds that 19.99 is no multiple of
// 0.01. It has no hook for a check of ours, and dropping the keyword would change what anyOf or not
// around it mean. So this file gives it a schema that excuses the numbers which it would misjudge.

// forNumbersIn returns the schema to validate value against.
func (v *validator) forNumbersIn(value any) (*jsonschema.Resolved, error) {
	if len(v.divisors) == 0 {
		return v.resolved, nil
	}
	numbers := appendNumbers(nil, value)
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	excused := map[float64][]float64{}
	for _, divisor := range v.divisors {
		for _, n := range numbers {
			if _, fraction := math.Modf(n / divisor); fraction != 0 && isMultiple(n, divisor) {
				excused[divisor] = append(excused[divisor], n)
			}
		}
	}
	if len(excused) == 0 {
		return v.resolved, nil
	}
	root := v.resolved.Schema().CloneSchemas()
	for _, s := range appendSchemas(nil, root) {
		if s.MultipleOf != nil && excused[*s.MultipleOf] != nil {
			check := &jsonschema.Schema{If: among(excused[*s.MultipleOf]), Else: &jsonschema.Schema{MultipleOf: s.MultipleOf}}
			s.AllOf, s.MultipleOf = append(s.AllOf, check), nil
		}
	}
	return root.Resolve(nil)
}

// isMultiple takes each number for the shortest decimal that stands for it, which is how it was written.
func isMultiple(n, divisor float64) bool {
	decimal := func(f float64) *big.Rat {
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64)) // JSON has only finite numbers
		return r
	}
	return new(big.Rat).Quo(decimal(n), decimal(divisor)).IsInt()
}

// among returns a schema that takes only the sorted numbers. It is a binary search, since one
// long enum would make a list of prices take quadratic time.
func among(numbers []float64) *jsonschema.Schema {
	if len(numbers) == 1 {
		return &jsonschema.Schema{Const: new(any(numbers[0]))}
	}
	half := len(numbers) / 2
	return &jsonschema.Schema{
		If:   &jsonschema.Schema{Minimum: &numbers[half]},
		Then: among(numbers[half:]),
		Else: among(numbers[:half]),
	}
}

// divisorsOf returns the distinct values of multipleOf in a schema that are above zero.
func divisorsOf(root *jsonschema.Schema) (divisors []float64) {
	for _, s := range appendSchemas(nil, root) {
		if s.MultipleOf != nil && *s.MultipleOf > 0 {
			divisors = append(divisors, *s.MultipleOf)
		}
	}
	slices.Sort(divisors)
	return slices.Compact(divisors)
}

func appendNumbers(numbers []float64, value any) []float64 {
	switch value := value.(type) {
	case float64:
		numbers = append(numbers, value)
	case []any:
		for _, item := range value {
			numbers = appendNumbers(numbers, item)
		}
	case map[string]any:
		for _, member := range value {
			numbers = appendNumbers(numbers, member)
		}
	}
	return numbers
}

// appendSchemas adds s and all the schemas in it.
func appendSchemas(all []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil {
		return all
	}
	inner := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, s.ItemsArray, []*jsonschema.Schema{
		s.Not, s.If, s.Then, s.Else, s.Items, s.AdditionalItems, s.UnevaluatedItems, s.Contains,
		s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames,
	})
	for _, named := range []map[string]*jsonschema.Schema{
		s.Properties, s.PatternProperties, s.Defs, s.Definitions, s.DependentSchemas, s.DependencySchemas,
	} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	all = append(all, s)
	for _, each := range inner {
		all = appendSchemas(all, each)
	}
	return all
}
