package prompt

// V2 is version 2 of the default prompts. Like [V1], it never changes once it is released.
var V2 = V1.with(map[string]string{
	// A limit on the steps saves tokens, but costs a current model right answers. Even
	// asked to be concise, it stops writing down the state of a puzzle.
	"cot.steps.default": "your usual way",
	"cot.steps.sums":    "concise sentences",
	"tot.rejected":      "The answer {answer} was tried, and failed a check: {failure}",
	// The question has these options already.
	"instruction.listed": `End with "The answer is" and the option.`,
})
