package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/tools"
)

// This file makes questions in which each tool call needs the result of the one before.

// A world is some made-up records, and the ways to ask about them.
type world struct {
	name  string
	links []link
	// patterns say how each field's values are written. The others are numbers.
	patterns  map[string]string
	templates []template
}

// A link is a tool that finds one field of a record by another.
type link struct{ tool, description, from, to string }

// A template is a question about the value at %[1]s. If it has %[2]d, the answer is that
// many times the value at the end of its path.
type template struct {
	text string
	path []string // of tools
}

// campus is the world to report on. The others are to tune on.
var campus = world{
	name: "campus",
	links: []link{
		{"student_by_login", "Finds a student by their login name.", "login", "student_id"},
		{"open_enrolment", "Gives a student's open enrolment.", "student_id", "enrolment_id"},
		{"enrolment_course", "Gives the course that an enrolment is for.", "enrolment_id", "course"},
		{"course_fee", "Gives the fee for a course.", "course", "fee_in_pounds"},
		{"course_hall", "Gives the hall in which a course is taught.", "course", "hall_id"},
		{"hall_size", "Gives the number of places in a hall.", "hall_id", "places"},
	},
	patterns: map[string]string{
		"login": "jo.%d", "student_id": "ST%d", "enrolment_id": "EN-%d", "course": "BIO%d", "hall_id": "H-%d",
	},
	templates: []template{
		{"What is the fee for the course in enrolment %[1]s?", []string{"enrolment_course", "course_fee"}},
		{"How many places has the hall in which %[1]s is taught?", []string{"course_hall", "hall_size"}},
		{"What is the fee for the course that student %[1]s is enrolled in?", []string{"open_enrolment", "enrolment_course", "course_fee"}},
		{"We want to send %[2]d employees to the course in enrolment %[1]s. What will the fees come to?", []string{"enrolment_course", "course_fee"}},
		{"My login name is %[1]s. What is the fee for the course that I am enrolled in?",
			[]string{"student_by_login", "open_enrolment", "enrolment_course", "course_fee"}},
		{"Student %[1]s asks about their open enrolment. How many places has the hall of its course?",
			[]string{"open_enrolment", "enrolment_course", "course_hall", "hall_size"}},
	},
}

var airline = world{
	name: "airline",
	links: []link{
		{"find_passenger", "Finds a passenger by their passport number.", "passport", "passenger_id"},
		{"next_booking", "Finds a passenger's next booking.", "passenger_id", "booking_id"},
		{"booking_flight", "Tells which flight a booking is for.", "booking_id", "flight"},
		{"flight_fare", "Gives the fare of a flight.", "flight", "fare_in_euros"},
		{"flight_aircraft", "Tells which aircraft operates a flight.", "flight", "aircraft_id"},
		{"aircraft_capacity", "Tells how many people an aircraft carries.", "aircraft_id", "capacity"},
	},
	patterns: map[string]string{
		"passport": "X4%d77", "passenger_id": "P%d", "booking_id": "BK-%d", "flight": "ZA%d", "aircraft_id": "AC-%d",
	},
	templates: []template{
		{"What is the fare of the flight in booking %[1]s?", []string{"booking_flight", "flight_fare"}},
		{"How many people does the aircraft of flight %[1]s carry?", []string{"flight_aircraft", "aircraft_capacity"}},
		{"What is the fare of the next flight that passenger %[1]s has booked?", []string{"next_booking", "booking_flight", "flight_fare"}},
		{"A group of %[2]d wants to join the flight in booking %[1]s. What will their fares come to?", []string{"booking_flight", "flight_fare"}},
		{"My passport number is %[1]s. What is the fare of my next flight?",
			[]string{"find_passenger", "next_booking", "booking_flight", "flight_fare"}},
		{"Passenger %[1]s asks about their next booking. How many people does its aircraft carry?",
			[]string{"next_booking", "booking_flight", "flight_aircraft", "aircraft_capacity"}},
	},
}

var shop = world{
	name: "shop",
	links: []link{
		{"find_customer", "Finds a customer by their email address.", "email", "customer_id"},
		{"latest_order", "Finds a customer's latest order.", "customer_id", "order_id"},
		{"order_product", "Tells which product an order is for.", "order_id", "sku"},
		{"product_price", "Gives the price of a product.", "sku", "price_in_dollars"},
		{"product_supplier", "Tells who supplies a product.", "sku", "supplier_id"},
		{"supplier_delivery", "Tells how long a supplier takes to deliver.", "supplier_id", "days"},
	},
	patterns: map[string]string{
		"email": "buyer%d@example.com", "customer_id": "C-%d", "order_id": "ORD-%d", "sku": "SKU-%d", "supplier_id": "S-%d",
	},
	templates: []template{
		{"What is the price of the product in order %[1]s?", []string{"order_product", "product_price"}},
		{"How many days does the supplier of %[1]s take to deliver?", []string{"product_supplier", "supplier_delivery"}},
		{"What does the product in the latest order of customer %[1]s cost?", []string{"latest_order", "order_product", "product_price"}},
		{"I want %[2]d more of the product in order %[1]s. What will they cost in all?", []string{"order_product", "product_price"}},
		{"My email address is %[1]s. What is the price of the product that I ordered last?",
			[]string{"find_customer", "latest_order", "order_product", "product_price"}},
		{"Customer %[1]s asks about their latest order. How many days does the supplier of its product take to deliver?",
			[]string{"latest_order", "order_product", "product_supplier", "supplier_delivery"}},
	},
}

var library = world{
	name: "library",
	links: []link{
		{"member_by_phone", "Looks up a member by phone number.", "phone", "card"},
		{"current_loan", "Shows the loan that is open on a library card.", "card", "loan_id"},
		{"loan_book", "Shows the book of a loan.", "loan_id", "book_id"},
		{"book_length", "Counts the pages of a book.", "book_id", "pages"},
		{"book_branch", "Shows the branch that owns a book.", "book_id", "branch"},
		{"branch_seats", "Counts the seats in a branch's reading room.", "branch", "seats"},
	},
	patterns: map[string]string{"phone": "555-0%d", "card": "LC%d", "loan_id": "L%d", "book_id": "B%d", "branch": "BR%d"},
	templates: []template{
		{"How many pages does the book of loan %[1]s have?", []string{"loan_book", "book_length"}},
		{"How many seats are there in the branch that owns the book of loan %[1]s?", []string{"loan_book", "book_branch", "branch_seats"}},
		{"We are printing %[2]d copies of the book of loan %[1]s. How many pages is that?", []string{"loan_book", "book_length"}},
		{"The member with phone number %[1]s has borrowed a book. How long is it, in pages?",
			[]string{"member_by_phone", "current_loan", "loan_book", "book_length"}},
	},
}

// questions returns n questions. Each is about a record of its own.
func (w world) questions(n int) []eval.Question {
	records := w.records(n)
	offered := []reasoning.Tool{tools.Calculator()}
	byTool := map[string]link{}
	for _, l := range w.links {
		offered = append(offered, l.toolOver(records))
		byTool[l.tool] = l
	}
	questions := make([]eval.Question, n)
	for i, record := range records {
		t := w.templates[i%len(w.templates)]
		first, last := byTool[t.path[0]], byTool[t.path[len(t.path)-1]]
		answer := record[last.to].(int)
		values := []any{record[first.from]}
		if strings.Contains(t.text, "%[2]d") {
			times := 13 + i
			answer *= times
			values = append(values, times)
		}
		questions[i] = eval.Question{
			ID:     fmt.Sprint(w.name, i+1),
			Text:   fmt.Sprintf(t.text, values...),
			Answer: strconv.Itoa(answer),
			Format: reasoning.Number,
			Tools:  offered,
		}
	}
	return questions
}

// A record has a value for each field.
type record map[string]any

func (w world) records(n int) []record {
	records := make([]record, n)
	for i := range records {
		records[i] = record{}
	}
	r := rand.New(rand.NewPCG(1, 0))
	for _, l := range w.links {
		for _, field := range []string{l.from, l.to} {
			for i, number := range r.Perm(900)[:n] {
				records[i][field] = 100 + number
				if pattern, ok := w.patterns[field]; ok {
					records[i][field] = fmt.Sprintf(pattern, 100+number)
				}
			}
		}
	}
	return records
}

func (l link) toolOver(records []record) reasoning.Tool {
	parameters := fmt.Sprintf(`{"type":"object","properties":{%[1]q:{"type":"string"}},"required":[%[1]q]}`, l.from)
	find := func(_ context.Context, arguments json.RawMessage) (string, error) {
		var asked record
		if err := json.Unmarshal(arguments, &asked); err != nil {
			return "", err
		}
		for _, record := range records {
			if record[l.from] == asked[l.from] {
				found, err := json.Marshal(map[string]any{l.to: record[l.to]})
				return string(found), err
			}
		}
		return "", fmt.Errorf("there is no such %s", l.from)
	}
	return reasoning.Tool{Name: l.tool, Description: l.description, Parameters: json.RawMessage(parameters), Func: find, ReadOnly: true}
}
