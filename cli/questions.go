package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/internal/textutil"
)

// questionFlags say how labelled questions are read and graded, for eval and tune.
type questionFlags struct {
	read            eval.ReadOptions
	format          string
	limit, parallel int

	judged   bool
	judge    eval.Judge
	maxError percentage
	risk     percentage
}

func (q *questionFlags) addQuestionFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.IntVar(&q.parallel, "parallel", 4, "how many runs go on at once")
	f.StringVar(&q.read.QuestionColumn, "question-column", "", "the name or number of the questions' column")
	f.StringVar(&q.read.AnswerColumn, "answer-column", "", "the name or number of the answers' column")
	f.StringVar(&q.read.Decimal, "decimal", "", "the answers' decimal mark, . or ,")
	f.StringVar(&q.read.Encoding, "encoding", "", "that of a file which is not in UTF-8, such as windows-1252")
	f.StringVarP(&q.format, "format", "f", "", formatHelp+" (default: like the right one)")
	f.BoolVar(&q.judged, "judge", false, "have a model grade open replies, by their answers and rubrics")
	f.StringVar(&q.judge.Model, "judge-model", "", "the model that does so (default: the one that answers)")
	f.StringVar(&q.judge.Rubric, "rubric", "", "what a good reply is like, for the judge")
	f.Var(&q.maxError, "max-error", "find the confidence at which at most this share of the answers is wrong, such as 5%")
	q.risk = 0.1
	f.Var(&q.risk, "risk", "the chance that the guarantee of --max-error is broken")
}

// chosenJudge returns nil if no flag asks for one.
func (q *questionFlags) chosenJudge() *eval.Judge {
	if !q.judged && q.judge == (eval.Judge{}) {
		return nil
	}
	return &q.judge
}

func (q *questionFlags) check() error {
	switch {
	case q.limit < 0 || q.limit > 1_000_000 || q.parallel < 1:
		return usagef("--limit takes 1 to 1000000, and --parallel 1 or more")
	case q.maxError >= 1 || q.risk <= 0 || q.risk >= 1:
		return usagef("--max-error and --risk take a share between 0 and 100%%, such as 5%%")
	}
	return nil
}

// load reads a file, or standard input for "-", and says which columns it took.
func (q *questionFlags) load(cmd *cobra.Command, path string) (questions []eval.Question, err error) {
	opts := q.read
	opts.Judged, opts.Explain = q.chosenJudge() != nil, newScreen(cmd)
	format, err := parseFormat(q.format)
	if err != nil {
		return nil, err
	}
	if q.format != "" {
		opts.Format = &format
	}
	if path == "-" {
		questions, err = eval.Read(cmd.InOrStdin(), opts)
	} else {
		questions, err = eval.Load(path, opts)
	}
	return questions, usageError(err)
}

func (q *questionFlags) limited(questions []eval.Question) []eval.Question {
	return questions[:min(len(questions), cmp.Or(q.limit, len(questions)))]
}

// baseName returns that of a file of questions, for the folder of its results.
func baseName(path string) string {
	if path == "-" {
		return "questions"
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// preview shows a question as it will be asked and graded, before anything is spent.
func (s *session) preview(q eval.Question) {
	s.notef("the first question is asked as:")
	task := q.Task()
	task.Instructions = s.Engine.Instructions
	for _, m := range task.Prompt(q.Text) {
		s.notef("  %s: %s", m.Role, strings.ReplaceAll(textutil.Clip(m.Content, 1500), "\n", "\n    "))
	}
	s.notef("  format: %s", textutil.Line(q.Format.String(), 300))
	switch {
	case q.Pattern != nil:
		s.notef("  a right reply matches: %s", textutil.Line(q.Pattern.String(), 300))
	case q.Answer != "":
		s.notef("  right answer: %s", textutil.Line(strings.Join(append([]string{q.Answer}, q.Also...), " | "), 300))
	}
	for _, call := range q.Calls {
		s.notef("  expected call: %s", textutil.Line(call.Name+" "+call.Arguments, 300))
	}
}

// recommendation returns the settings that flags have given, for a configuration to keep.
func (c *common) recommendation(s *session, comment string) config.Recommendation {
	r := config.Recommendation{
		Comment:        comment,
		Model:          s.Models.Default,
		Tools:          trimmed(c.tools),
		Instructions:   c.instructions,
		Effort:         c.effort,
		MaxReplyTokens: c.maxReplyTokens,
		Budget:         config.Budget(s.Engine.Budget),
	}
	_, isListed := s.file.Models[r.Model]
	borrowsServer := !isListed && len(s.file.Models) > 0 // that of the file's own model, which r.Model replaces
	if s.Models.Server != nil && (c.server.BaseURL+c.server.Protocol != "" || borrowsServer && s.Models.Server.BaseURL != "") {
		r.Server = *s.Models.Server
	}
	if c.mcp != nil {
		r.Comment += "\nGive --mcp again where you use it."
	}
	return r
}

// A percentage is a flag that takes "5%" or "0.05".
type percentage float64

func (p *percentage) Type() string { return "share" }

func (p *percentage) String() string {
	if *p == 0 {
		return "0"
	}
	return fmt.Sprintf("%.4g%%", 100*float64(*p))
}

func (p *percentage) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		value /= 100
	}
	if err != nil || !(value > 0 && value <= 1) {
		return errors.New("write a share above 0 as 5% or 0.05")
	}
	*p = percentage(value)
	return nil
}
