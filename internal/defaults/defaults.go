package defaults

func Of(any) int { return 0 }
