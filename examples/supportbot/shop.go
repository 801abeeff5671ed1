package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning"
)

// A shop stands in for your own systems.
type shop struct {
	invoices map[string]int    // dollars, by invoice
	refunds  map[string]string // the call that refunded each invoice
}

func newShop() *shop {
	return &shop{invoices: map[string]int{"INV-204": 49, "INV-377": 120, "INV-512": 15}, refunds: map[string]string{}}
}

var catalogue = []string{
	"Steel kettle, 1.5 litres: $35",
	"Desk lamp, dimmable: $28",
	"Wool blanket, grey: $60",
	"Stoneware mug, blue: $9",
}

type (
	query struct {
		Product string `json:"product" minLength:"2"`
	}
	invoice struct {
		Invoice string `json:"invoice" pattern:"^INV-[0-9]+$"`
	}
)

func (s *shop) tools() []reasoning.Tool {
	search := reasoning.NewTool("search_catalogue", "Finds the products that the shop sells, with their prices.", searchCatalogue)
	billing := reasoning.NewTool("billing", "Shows the amount of an invoice.", s.billing)
	refund := reasoning.NewTool("refund", "Refunds an invoice.", s.refund)
	search.ReadOnly, billing.ReadOnly = true, true
	refund.NeedsApproval = true
	return []reasoning.Tool{search, billing, refund}
}

// searchCatalogue is retrieval as a tool: the model chooses when to search, and for what.
func searchCatalogue(_ context.Context, in query) (string, error) {
	var found []string
	for _, entry := range catalogue {
		if strings.Contains(strings.ToLower(entry), strings.ToLower(in.Product)) {
			found = append(found, entry)
		}
	}
	if len(found) == 0 {
		return "The shop sells no such product.", nil
	}
	return strings.Join(found, "\n"), nil
}

func (s *shop) billing(_ context.Context, in invoice) (string, error) {
	amount, ok := s.invoices[in.Invoice]
	if !ok {
		return "", fmt.Errorf("there is no invoice %s", in.Invoice)
	}
	return fmt.Sprintf("%s is for $%d.", in.Invoice, amount), nil
}

func (s *shop) refund(ctx context.Context, in invoice) (string, error) {
	if _, err := s.billing(ctx, in); err != nil {
		return "", err
	}
	key := reasoning.CallID(ctx) // what a payment provider calls an idempotency key
	if earlier, ok := s.refunds[in.Invoice]; ok && earlier != key {
		return "", fmt.Errorf("%s has been refunded before", in.Invoice)
	}
	s.refunds[in.Invoice] = key
	return fmt.Sprintf("Done: $%d was refunded for %s.", s.invoices[in.Invoice], in.Invoice), nil
}
