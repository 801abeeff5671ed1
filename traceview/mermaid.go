package traceview

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// maxNodes keeps a diagram within the 500 edges and 50,000 characters that Mermaid draws.
const maxNodes = 150

// Mermaid returns t as a flowchart. Calls are left out where what came of them is shown.
func Mermaid(t *reasoning.Trace) string {
	var d diagram
	d.WriteString("flowchart LR\n")
	root := d.node("", t.Question, "")
	d.steps(root, t.Steps)
	if d.left > 0 {
		d.node(root, fmt.Sprint(d.left, " more steps are left out"), "pruned")
	}
	d.node(root, "Answer: "+cmp.Or(t.Answer, "(none)"), map[bool]string{false: "chosen", true: "failed"}[t.Partial])
	d.WriteString("  classDef chosen stroke:#17753a,stroke-width:3px\n  classDef pruned stroke-dasharray:4,opacity:0.7\n  classDef failed stroke:#b3261e\n")
	return d.String()
}

type diagram struct {
	strings.Builder
	nodes, left int
}

func (d *diagram) steps(parent string, steps []reasoning.Step) {
	for _, s := range steps {
		switch {
		case s.Kind == reasoning.StepCall && len(steps) > 1 && s.Error == "":
		case s.Kind == reasoning.StepBranch && len(s.Steps) == 1 && s.Steps[0].Kind == reasoning.StepCall && s.Error == "":
		case d.nodes >= maxNodes || d.Len() > 45_000:
			d.left++
			d.steps(parent, s.Steps)
		default:
			class := map[reasoning.Fate]string{reasoning.FateChosen: "chosen", reasoning.FatePruned: "pruned", reasoning.FateMerged: "pruned"}[s.Fate]
			if s.Error != "" && class == "" {
				class = "failed"
			}
			d.steps(d.node(parent, headline(s), class), s.Steps)
		}
	}
}

func (d *diagram) node(parent, text, class string) (id string) {
	id = fmt.Sprint("n", d.nodes)
	d.nodes++
	if d.WriteString("  "); parent != "" {
		d.WriteString(parent + " --> ")
	}
	d.WriteString(id + `["`)
	for _, r := range cmp.Or(textutil.Line(text, 120), "…") { // whatever could be markup becomes an entity
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,?'=+/", r) {
			d.WriteRune(r)
		} else {
			fmt.Fprintf(d, "#%d;", r)
		}
	}
	if d.WriteString(`"]`); class != "" {
		d.WriteString(":::" + class)
	}
	d.WriteString("\n")
	return id
}
