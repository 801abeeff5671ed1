package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A bar shows how far an experiment has got: redrawn on a terminal, and elsewhere as a
// line for each tenth.
type bar struct {
	*screen
	title                 string
	total, done, recalled int
	start, drawn          time.Time
}

func newBar(s *screen, total int) *bar {
	b := &bar{screen: s, total: total, start: time.Now()}
	if s.redraws() {
		b.draw()
	}
	return b
}

func (b *bar) add(recalled bool) {
	if b.done++; recalled {
		b.recalled++
	}
	switch {
	case b.redraws() && (time.Since(b.drawn) > 100*time.Millisecond || b.done == b.total):
		b.draw()
	case !b.redraws() && !recalled && 10*b.done/b.total > 10*(b.done-1)/b.total:
		b.notef("%s", b.text())
	}
}

func (b *bar) draw() {
	const width = 30
	full := width * b.done / b.total
	b.drawn = time.Now()
	fmt.Fprintf(b.err, "\r%s%s %-40s", strings.Repeat("█", full), strings.Repeat("░", width-full), b.text())
}

func (b *bar) text() string {
	text := fmt.Sprintf("%s%d of %d runs", textutil.Escape(b.title), b.done, b.total)
	if asked := b.done - b.recalled; asked > 0 && b.done < b.total {
		text += fmt.Sprint(", about ", (time.Since(b.start) / time.Duration(asked) * time.Duration(b.total-b.done)).Round(time.Second), " left")
	}
	return text
}

func (b *bar) end() {
	if b.redraws() {
		fmt.Fprintln(b.err)
	}
}
