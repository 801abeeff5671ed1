package reply

// FirstFlaw says what in the working of a chain suggests that it is wrong, or returns "" if nothing does.
func FirstFlaw(working string) string {
	switch {
	case len(Slips(working)) > 0:
		return "has a slip in its arithmetic"
	case hedges(working) > 0:
		return "hedges"
	}
	return ""
}
