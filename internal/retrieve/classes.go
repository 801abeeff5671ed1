package retrieve

// A class is the entries that share a Class.
type class struct {
	members []int
	length  float64 // of the sum of their vectors, each of length 1
}

type classes []class

// classesOf groups entries, given a function for the length of the sum of their vectors.
func classesOf(entries []Entry, lengthOfSum func(members []int) float64) classes {
	membersOf := map[string][]int{}
	for i, entry := range entries {
		if entry.Class != "" {
			membersOf[entry.Class] = append(membersOf[entry.Class], i)
		}
	}
	var all classes
	for _, members := range membersOf {
		all = append(all, class{members: members, length: lengthOfSum(members)})
	}
	return all
}

// addTo adds to the score of each text that of its class.
func (all classes) addTo(scores []float64) {
	for _, c := range all {
		total := 0.0
		for _, i := range c.members {
			total += scores[i]
		}
		if c.length == 0 {
			continue
		}
		for _, i := range c.members {
			scores[i] += total / c.length
		}
	}
}
