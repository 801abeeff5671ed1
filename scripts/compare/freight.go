package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/tools"
)

// This file has a second world to report on, which is unlike those of chains.go. Its tools are typed, and return
// whole records and lists. No prompt was tuned on it.

type (
	shipper struct {
		Account string `json:"account"`
		Country string `json:"country"`
	}
	shipment struct {
		Waybill   string `json:"waybill"`
		Kilograms int    `json:"weight_kg"`
		Delivered bool   `json:"delivered"`
	}
	voyage struct {
		Vessel string `json:"vessel"`
		From   string `json:"from_port"`
		To     string `json:"to_port"`
	}
	vessel struct {
		Built    int `json:"built"`
		Capacity int `json:"capacity_teu"`
	}
	port struct {
		Berths int `json:"berths"`
		Fee    int `json:"euros_per_container"`
	}
)

// freight has the records of some shipping companies.
type freight struct {
	companies []string
	shippers  map[string]shipper
	shipments map[string][]shipment
	voyages   map[string]voyage
	vessels   map[string]vessel
	ports     map[string]port
}

func newFreight() freight {
	random := rand.New(rand.NewPCG(2, 0))
	f := freight{
		companies: []string{"Alder Foods", "Birch Tools", "Cedar Textiles", "Larch Paper", "Rowan Glass"},
		shippers:  map[string]shipper{}, shipments: map[string][]shipment{},
		voyages: map[string]voyage{}, vessels: map[string]vessel{}, ports: map[string]port{},
	}
	ports := []string{"NLRTM", "DEHAM", "ESVLC", "SGSIN", "BRSSZ", "USLAX", "JPYOK"}
	for _, code := range ports {
		f.ports[code] = port{Berths: 5 + random.IntN(40), Fee: 100 + random.IntN(300)}
	}
	for i, company := range f.companies {
		account := fmt.Sprint("A", 4100+random.IntN(90)*10+i)
		f.shippers[company] = shipper{Account: account, Country: ports[i][:2]}
		for range 4 + random.IntN(5) {
			waybill, name := fmt.Sprint("WB", 10000+random.IntN(90000)), fmt.Sprint("IMO", 9100000+random.IntN(800000))
			from := random.IntN(len(ports))
			f.shipments[account] = append(f.shipments[account], shipment{waybill, 200 + random.IntN(9000), random.IntN(2) == 0})
			f.voyages[waybill] = voyage{Vessel: name, From: ports[from], To: ports[(from+1+random.IntN(5))%len(ports)]}
			f.vessels[name] = vessel{Built: 1995 + random.IntN(30), Capacity: 1000 + random.IntN(20000)}
		}
	}
	return f
}

// lookUp returns a tool that finds a record by the key in its arguments.
func lookUp[In, Out any](name, description string, records map[string]Out, key func(In) string) reasoning.Tool {
	tool := reasoning.NewTool(name, description, func(_ context.Context, in In) (Out, error) {
		record, ok := records[key(in)]
		if !ok {
			return record, fmt.Errorf("nothing is on file for %q", key(in))
		}
		return record, nil
	})
	tool.ReadOnly = true
	return tool
}

func (f freight) tools() []reasoning.Tool {
	type (
		company struct {
			Company string `json:"company"`
		}
		account struct {
			Account string `json:"account"`
		}
		waybill struct {
			Waybill string `json:"waybill"`
		}
		ship struct {
			Vessel string `json:"vessel"`
		}
		harbour struct {
			Port string `json:"port"`
		}
	)
	return []reasoning.Tool{
		tools.Calculator(),
		lookUp("find_shipper", "Finds a shipper by the name of the company.", f.shippers, func(in company) string { return in.Company }),
		lookUp("list_shipments", "Lists the shipments of an account.", f.shipments, func(in account) string { return in.Account }),
		lookUp("get_voyage", "Says on which vessel and between which ports a shipment travels.", f.voyages, func(in waybill) string { return in.Waybill }),
		lookUp("get_vessel", "Gives the details of a vessel.", f.vessels, func(in ship) string { return in.Vessel }),
		lookUp("get_port", "Gives the details of a port, with its fee for unloading.", f.ports, func(in harbour) string { return in.Port }),
	}
}

// freightSet has six kinds of question for each company.
func freightSet() (set, error) {
	f := newFreight()
	var questions []eval.Question
	ask := func(answer int, format string, values ...any) {
		questions = append(questions, eval.Question{
			ID: fmt.Sprint("freight", len(questions)+1), Text: fmt.Sprintf(format, values...),
			Answer: strconv.Itoa(answer), Format: reasoning.Number, Tools: f.tools(),
		})
	}
	for i, company := range f.companies {
		all := f.shipments[f.shippers[company].Account]
		heaviest, weight, underWay := all[0], 0, 0
		for _, s := range all {
			weight += s.Kilograms
			if s.Kilograms > heaviest.Kilograms {
				heaviest = s
			}
			if !s.Delivered {
				underWay++
			}
		}
		voyageOf := func(s shipment) voyage { return f.voyages[s.Waybill] }
		ask(f.vessels[voyageOf(all[0]).Vessel].Built, "In which year was the vessel built that carries waybill %s?", all[0].Waybill)
		ask(f.ports[voyageOf(all[1]).From].Berths, "How many berths has the port from which waybill %s sets out?", all[1].Waybill)
		ask((7+i)*f.ports[voyageOf(all[2]).To].Fee, "Waybill %s has %d containers. What will it cost to unload them at its destination?", all[2].Waybill, 7+i)
		ask(weight, "How many kilograms do all the shipments of %s weigh together?", company)
		ask(underWay, "How many shipments of %s have not been delivered yet?", company)
		ask(f.vessels[voyageOf(heaviest).Vessel].Capacity, "What is the capacity of the vessel that carries the heaviest shipment of %s?", company)
	}
	return set{name: "freight", questions: questions, strategies: []string{"react", "program", "auto"}}, nil
}
