package interop

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools"
)

var screenshots = flag.String("screenshots", "", "a folder to put pictures of the pages in")

const markup = `<img src=x onerror="document.title='run'">`

// A tab has a page open.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, path string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program(t, "chromium", "google-chrome", "chromium-browser")),
		chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopBrowser() })
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate("file://"+path)))
	page := tab{t, ctx}
	for _, width := range []int64{390, 1200} {
		require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 700)))
		assert.Equal(t, "true", page.value(`document.documentElement.scrollWidth <= innerWidth`), "it fits a width of %d", width)
		if *screenshots != "" {
			picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", t.Name(), width)), picture, 0o600))
		}
	}
	assert.Equal(t, "0,0", page.value(`[performance.getEntriesByType("resource").length, document.querySelectorAll("script, img, link").length]`))
	assert.Contains(t, page.value(`document.body.textContent`), markup)
	return page
}

func (p tab) value(expression string) string {
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(p, err, expression)
	return value
}

func (p tab) count(selector string) string {
	return p.value(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length`, selector))
}

func reason(t *testing.T, model llm.LLM, args ...string) {
	var stderr strings.Builder
	require.Zero(t, cli.App{LLM: model}.Run(t.Context(), args, nil, io.Discard, &stderr), stderr.String())
}

// threeWays searches, votes and calls a tool, so that one page has every picture.
type threeWays struct{}

func (threeWays) Name() string { return "three" }

func (threeWays) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (result reasoning.Result, err error) {
	search := reasoning.TreeOfThought{Depth: 2, Beam: 2,
		Propose: func(_ context.Context, _ reasoning.Task, path []string) ([]string, error) {
			if len(path) == 0 {
				return []string{"Multiply the eggs in a box by the boxes.", "Add 12 five times.", "Add 12 and 5. " + markup}, nil
			}
			return []string{"The answer is 60.", "The answer is 50."}, nil
		},
		Evaluate: func(_ context.Context, _ reasoning.Task, path []string) (float64, error) {
			if last := path[len(path)-1]; strings.Contains(last, "and 5") || strings.Contains(last, "50") {
				return 0.1, nil
			}
			return 0.9, nil
		}}
	for _, s := range []reasoning.Strategy{search, reasoning.SelfConsistency{MaxSamples: 5, Waves: reasoning.AllSamples}, reasoning.ReAct{}} {
		if s.Name() == "react" {
			task.Tools = []reasoning.Tool{tools.Calculator()}
		}
		if result, err = run.Solve(ctx, s, task); err != nil {
			break
		}
	}
	return result, err
}

func TestTracePage(t *testing.T) {
	model := llmtest.New(t).On("sample[1]", llmtest.Answer("17")).On("react", llmtest.Call("calculator", `{"expression": "12 *"}`),
		llmtest.Call("calculator", `{"expression": "12 * 5"}`)).Always("*", llmtest.Answer("60", "12 * 5 = 60."))
	trace, err := (&reasoning.Engine{LLM: model}).Solve(t.Context(), reasoning.Task{Question: eggs, Strategy: threeWays{}})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, trace.Save(path))
	reason(t, nil, "trace", path, "--out", path+".html")

	page := open(t, path+".html")
	assert.Equal(t, "2", page.count(".tree .chosen"))
	assert.Equal(t, "2", page.count(".loop .tool"))
	assert.Equal(t, "1", page.count(".loop .failed"))
	assert.Equal(t, "4", page.value(`(bars => Math.round(bars[0].offsetWidth / bars[1].offsetWidth))(document.querySelectorAll(".bar"))`))
	assert.Equal(t, "true", page.value(`document.querySelector(".tree ul .card").getBoundingClientRect().left > document.querySelector(".tree .card").getBoundingClientRect().right`))
	assert.Equal(t, "4", page.count(".steps summary"))
	require.NoError(t, chromedp.Do(page.ctx, chromedp.Click(chromedp.CSS(".steps > details > details:nth-of-type(2) > summary"))))
	assert.Equal(t, "10", page.count(".steps summary"), "the vote has opened on its five samples and its count")
}

func TestReportPage(t *testing.T) {
	dir := t.TempDir()
	rows := "question\tanswer\n" + markup + " Is it?\t0\n"
	for i := range 60 {
		rows += fmt.Sprintf("%d is how many?\t%[1]d\n", i)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "q.tsv"), []byte(rows), 0o600))
	model := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		n := 1
		_, _ = fmt.Sscan(req.Messages[0].Content, &n)
		if req.Label == "bare" && n%2 == 0 || req.Label == "cot" && n%4 == 0 || req.Seed != nil && *req.Seed%60 < int64(n)/2 {
			n = 1000 + len(req.Label)
		}
		return llmtest.New(nil, llmtest.Answer(fmt.Sprint(n), "Count them.")).Generate(ctx, llm.Request{Messages: req.Messages})
	})
	reason(t, model, "eval", filepath.Join(dir, "q.tsv"), "--out", dir)

	page := open(t, filepath.Join(dir, "report.html"))
	labels := `[...document.querySelectorAll("#cost text")].filter(e => /^(bare|cot|consistency)$/.test(e.textContent))`
	inOrderOf := func(edge string) string {
		return page.value(labels + `.sort((a, b) => a.getBoundingClientRect().` + edge + ` - b.getBoundingClientRect().` + edge + `).map(e => e.textContent)`)
	}
	assert.Equal(t, "bare,cot,consistency", inOrderOf("left"))
	assert.Regexp(t, "cot,.*bare", inOrderOf("top"))
	assert.NotContains(t, []string{page.count("#calibration figcaption span"), page.count("#coverage svg path")}, "0")
	assert.Equal(t, "0", page.count("details td"))
	require.NoError(t, chromedp.Do(page.ctx, chromedp.Click(chromedp.CSS("summary"))))
	assert.NotEqual(t, "0", page.count("details td"))
}
