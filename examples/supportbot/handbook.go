package main

import (
	"fmt"
	"strings"

	"github.com/reasoning/reasoning"
)

// handbook has each page beside the word that finds it.
var handbook = []struct{ keyword, text string }{
	{"shipping", "Shipping takes 3 to 5 working days. It is free for orders over $50, and $4 otherwise."},
	{"return", "Goods can be returned within 30 days. The shop pays the postage."},
	{"warranty", "The warranty lasts two years. It does not cover damage from a fall or from water."},
	{"money", "The money from a refund arrives within 7 working days."},
	{"payment", "We take cards and bank transfers, but no cash."},
	{"gift", "Gift wrapping costs $3, and includes a card."},
	{"hours", "Our opening hours are 9 to 17, Monday to Friday."},
	{"cancel", "An order can be cancelled until it has been sent."},
}

// pagesAbout stands in for your own search.
func pagesAbout(question string) []reasoning.Passage {
	var found []reasoning.Passage
	for i, page := range handbook {
		if strings.Contains(strings.ToLower(question), page.keyword) {
			found = append(found, reasoning.Passage{ID: fmt.Sprint("page-", i+1), Text: page.text})
		}
	}
	return found
}
