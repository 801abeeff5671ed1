package prompt

// V2 is version 2 of the default prompts. Like [V1], it never changes once it is released.
var V2 = V1.with(map[string]string{
	// A limit on the steps costs a current model right answers. Asked to explain, it
	// describes its method at length before it starts.
	"cot":               "{question}\n\nThink step by step{manner}. {format}",
	"cot.steps.default": "concise sentences",
	"tot.rejected":      "The answer {answer} was tried, and failed a check: {failure}",

	// A small model does as the example does, so that has calls side by side, calls that
	// need the results of others, and a turn that needs none.
	"react.protocol": "To use one of the listed tools, write a Thought line and an Action line, and wait for the Observation. " +
		"When you know the answer, or need no tool, write a Final Answer line.",
	"react.example.question": exampleTools + "Question: How tall are the buildings M2 and K3?",
	"react.example.action": "Thought: I have both building_ids.\n" +
		`Action: height {"building_id": "M2"}` + "\n" + `Action: height {"building_id": "K3"}`,
	"react.example.observation": "Observation: 15 m\n\nObservation: 40 m",
	"react.example.answer":      "Final Answer: M2 is 15 m tall, and K3 is 40 m.",
	"react.example.more": exampleTools + `Question: Which one did I name first?
---
Thought: No tool is needed for this.
Final Answer: It was M2.
---
` + exampleTools + `Question: How tall is the Blue Tower?
---
Thought: height needs a building_id, which I do not have. I have a name, which find_building takes. I must wait for its result.
Action: find_building {"name": "Blue Tower"}
---
Observation: {"building_id":"T7"}
---
Thought: Now I have the building_id, which height takes.
Action: height {"building_id": "T7"}
---
Observation: 120 m
---
Final Answer: It is 120 m tall.`,
	"react.action.next":  "Action: {action}",
	"react.skipped_step": "(Another tool may have to find the {parameter} first.)",
	"react.unused_count": "The question also has the number {count}. If the answer depends on it, write out the calculation. " +
		"Then give your final answer.",
	"react.enum":        "({values})",
	"react.slip":        "{slip}. Give your final answer again.",
	"react.cut_code":    `(Call it again with "{code}" as the {parameter}.)`,
	"react.first_use":   "({code} is the {parameter}, which {tool} takes.)",
	"react.not_a_value": `{code} is only a code, and not the answer. Use {tool} with "{code}" as the {parameter}.`,

	// The question or the system prompt has these options already.
	"instruction.only_listed": "Reply with only the option.",
	"instruction.listed":      `End with "The answer is" and the option.`,
})

const exampleTools = "Tools:\n" +
	`- height {"building_id": string}: Gives its height.` + "\n" +
	`- find_building {"name": string}: Looks up a building.` + "\n\n"
