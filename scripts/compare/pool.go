package main

import (
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

var branchNumber = regexp.MustCompile(`\[\d+\]`)

// poolHash identifies a request without its seed, by which sample of a vote it is. So all
// strategies draw on one pool of attempts: that saves calls, and what differs between two of
// them is their rule and not their luck.
func (r *replies) poolHash(req llm.Request) string {
	if req.Seed == nil {
		return r.hasher.Hash(req)
	}
	req.Seed = nil
	hash := r.hasher.Hash(req) + strings.Join(branchNumber.FindAllString(req.Label, -1), "")
	if strings.Contains(req.Label, "retry") {
		hash += " again"
	}
	return hash
}
