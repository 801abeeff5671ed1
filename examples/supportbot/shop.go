package main

import (
	"context"
	"errors"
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
	return &shop{invoices: map[string]int{"INV-204": 49, "INV-377": 120}, refunds: map[string]string{}}
}

var handbook = [][2]string{
	{"return", "Goods can be returned within 30 days."},
	{"ship", "Shipping takes 3 to 5 working days."},
}

type (
	topic struct {
		Topic string `json:"topic"`
	}
	invoice struct {
		Invoice string `json:"invoice"`
	}
)

func (s *shop) tools() []reasoning.Tool {
	search := reasoning.NewTool("handbook", "Looks up the rules on returns and shipping.", s.search)
	billing := reasoning.NewTool("billing", "Shows the amount of an invoice.", s.billing)
	refund := reasoning.NewTool("refund", "Refunds an invoice.", s.refund)
	search.ReadOnly, billing.ReadOnly, refund.NeedsApproval = true, true, true
	return []reasoning.Tool{search, billing, refund}
}

func (s *shop) search(_ context.Context, in topic) (string, error) {
	for _, page := range handbook {
		if strings.Contains(strings.ToLower(in.Topic), page[0]) {
			return page[1], nil
		}
	}
	return "", errors.New("the handbook covers only returns and shipping")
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
