package main

import (
	"strings"

	"github.com/reasoning/reasoning"
)

// handbook has each page under the word that finds it.
var handbook = []reasoning.Passage{
	{ID: "shipping", Text: "Shipping takes 3 to 5 working days. It is free for orders over $50, and $4 otherwise."},
	{ID: "return", Text: "Goods can be returned within 30 days. The shop pays the postage."},
	{ID: "warranty", Text: "The warranty lasts two years. It does not cover damage from a fall or from water."},
	{ID: "money", Text: "The money from a refund arrives within 7 working days."},
	{ID: "payment", Text: "We take cards and bank transfers, but no cash."},
	{ID: "gift", Text: "Gift wrapping costs $3, and includes a card."},
	{ID: "hours", Text: "Support is open from 9 to 17, Monday to Friday."},
	{ID: "cancel", Text: "An order can be cancelled until it has been sent."},
}

// pagesAbout stands in for your own search.
func pagesAbout(question string) []reasoning.Passage {
	var found []reasoning.Passage
	for _, page := range handbook {
		if strings.Contains(strings.ToLower(question), page.ID) {
			found = append(found, page)
		}
	}
	return found
}
