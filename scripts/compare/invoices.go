package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// This file generates bills whose fields are known. Most lines are plain. In the others a field has a
// rival beside it, or must be worked out.

type invoice struct {
	Number   string  `json:"number"`
	Seller   string  `json:"seller"`
	Buyer    string  `json:"buyer"`
	Issued   string  `json:"issued"`
	Due      string  `json:"due"`
	Units    int     `json:"units"`
	Total    float64 `json:"total"`
	Currency string  `json:"currency" enum:"USD,EUR,GBP"`
}

const invoiceQuestion = "Extract the invoice. Write dates as YYYY-MM-DD. The total includes tax."

// invoices returns n to report on, or others to tune on.
func invoices(n int, tuning bool) []eval.Question {
	seed := uint64(2)
	if tuning {
		seed = 1
	}
	dice := rand.New(rand.NewPCG(seed, 0))
	questions := make([]eval.Question, n)
	for i := range questions {
		want, text := newInvoice(dice)
		answer, _ := json.Marshal(want) // it has only strings and finite numbers
		questions[i] = eval.Question{
			ID: strconv.Itoa(i + 1), Text: invoiceQuestion, Document: text, Answer: string(answer), Format: reasoning.FormatFor[invoice](),
		}
	}
	return questions
}

func oneOf[T any](dice *rand.Rand, options ...T) T { return options[dice.IntN(len(options))] }

// mostly returns the plain line three times in four.
func mostly(dice *rand.Rand, plain string, tricky ...string) string {
	if dice.IntN(4) > 0 {
		return plain
	}
	return oneOf(dice, tricky...)
}

func newInvoice(dice *rand.Rand) (invoice, string) {
	firms := []string{"Alder Foods", "Brightwater Labs", "Corvid Press", "Dunmore Tools", "Elm Street Dental", "Fjord Marine", "Gable Homes", "Harbor Optics"}
	dice.Shuffle(len(firms), func(i, j int) { firms[i], firms[j] = firms[j], firms[i] })
	issued := time.Date(2025, time.January, 1+dice.IntN(500), 0, 0, 0, 0, time.UTC)
	days, units, price, taxRate := oneOf(dice, 7, 14, 30), 2+dice.IntN(30), 4+dice.IntN(90), oneOf(dice, 5, 10, 20)
	due, net := issued.AddDate(0, 0, days), float64(units*price)
	tax := net * float64(taxRate) / 100
	v := invoice{
		Number: fmt.Sprint(oneOf(dice, "INV-", "B", "R-"), 1000+dice.IntN(9000)), Seller: firms[0], Buyer: firms[1],
		Issued: issued.Format(time.DateOnly), Due: due.Format(time.DateOnly), Units: units, Total: net + tax,
		Currency: oneOf(dice, "USD", "EUR", "GBP"),
	}

	layout := oneOf(dice, "2 January 2006", "Jan 2, 2006", time.DateOnly, "02.01.2006")
	date := func(t time.Time) string { return t.Format(layout) }
	sign := mostly(dice, v.Currency+" ", map[string]string{"USD": "$", "EUR": "€", "GBP": "£"}[v.Currency])
	money := func(amount float64) string { return fmt.Sprintf("%s%.2f", sign, amount) }
	goods, order := oneOf(dice, "lamps", "filters", "binders", "valves"), fmt.Sprint("PO-", 1000+dice.IntN(9000))
	more := 1 + dice.IntN(units-1)
	lines := []string{
		mostly(dice,
			fmt.Sprintf("Seller: %s\nInvoice %s\nBuyer: %s", v.Seller, v.Number, v.Buyer),
			fmt.Sprintf("Dear %s, thank you for order %s. This is our bill, ref. %s. Regards, %s.", v.Buyer, order, v.Number, v.Seller),
			fmt.Sprintf("Forwarded by %s: %s owes %s for %s (their order %s).", firms[2], v.Buyer, v.Seller, v.Number, order)),
		mostly(dice,
			"Date: "+date(issued),
			fmt.Sprintf("Shipped %s, billed %s.", date(issued.AddDate(0, 0, -3)), date(issued))),
		mostly(dice,
			fmt.Sprintf("%d %s at %s", units, goods, money(float64(price))),
			fmt.Sprintf("Of %d %s ordered, %d were delivered and are charged, at %s each.", units+more, goods, units, money(float64(price))),
			fmt.Sprintf("%d %s, and %d more later, all at %s.", units-more, goods, more, money(float64(price)))),
		mostly(dice,
			fmt.Sprintf("Net %s, tax %s, total %s.", money(net), money(tax), money(v.Total)),
			fmt.Sprintf("Please pay %s, which includes %s tax. Your last payment, of %s, has arrived.", money(v.Total), money(tax), money(float64(50+dice.IntN(900)))),
			fmt.Sprintf("Net %s, plus tax of %s.", money(net), money(tax))),
		mostly(dice,
			"Due: "+date(due),
			fmt.Sprintf("Pay by %s; a reminder follows on %s.", date(due), date(due.AddDate(0, 0, 5))),
			fmt.Sprintf("Payable within %d days.", days)),
	}
	return v, strings.Join(lines, "\n")
}

func gradeInvoice(q eval.Question, trace *reasoning.Trace) (graded []reasoning.Graded) {
	var want, got map[string]any
	_, _ = json.Unmarshal([]byte(q.Answer), &want), json.Unmarshal([]byte(trace.Answer), &got) // with no answer, all are wrong
	for _, field := range slices.Sorted(maps.Keys(want)) {
		isRight := strings.EqualFold(fmt.Sprintf("%.9v", want[field]), fmt.Sprintf("%.9v", got[field]))
		if text, isText := want[field].(string); isText {
			isRight = strings.EqualFold(text, fmt.Sprint(got[field]))
		}
		graded = append(graded, reasoning.Graded{Field: field, Confidence: trace.Fields[field], Right: isRight})
	}
	return graded
}
