package prompt

// V2 is version 2 of the default prompts. Like [V1], it never changes once it is released.
var V2 = V1.with(map[string]string{
	// A limit on the steps saves tokens, but costs a current model right answers.
	"cot.steps.default": "concise sentences",
})
