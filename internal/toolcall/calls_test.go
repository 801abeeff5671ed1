package toolcall

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

var shop = []llm.ToolSpec{
	{Name: "now"},
	{Name: "price", Parameters: []byte(`{"properties":{"sku":{"type":"string"},"n":{"type":"integer"},"tags":{"type":"array"}}}`)},
	{Name: "geo_find", Parameters: []byte(`{"properties":{"place":{}}}`)},
}

func listed(w Written) string {
	var lines []string
	for _, call := range w.Calls {
		lines = append(lines, call.Name+call.Arguments)
	}
	return strings.Join(lines, " ")
}

// oneCall has a call in each syntax.
var oneCall = []string{
	`[price(sku="77", n=2)]`,
	`price('77', 2)`,
	"`price(sku='77', n=2)`",
	"```python\n# the price\n[price(sku=\"77\", n=2)]\n```",
	"```tool_code\nprint(default_api.price(sku=\"77\", n=2))\n```",
	`price({"sku": "77", "n": 2})`,
	`price {"sku": "77", "n": 2}`,
	`["price(sku='77', n=2)"]`,
	`{"name": "price", "arguments": "{\"sku\": \"77\", \"n\": 2}"}`,
	`{"tool_calls": [{"id": "x", "type": "function", "function": {"name": "price", "arguments": {"sku": "77", "n": 2}}}]}`,
	`[{'price': {'sku': '77', 'n': 2}}]`,
	`{"name": "price", "sku": "77", "n": 2}`,
	`functools[{"name": "price", "arguments": {"sku": "77", "n": 2}}]`,
	`<tool_call>{"name": "price", "arguments": {"sku": "77", "n": 2}}</tool_call>`,
	`<TOOLCALL>[price(sku="77", n=2)]</TOOLCALL>`,
	`<|tool_call_start|>[price(sku="77", n=2)]<|tool_call_end|>`,
	`<|python_start|>{"name":"price","parameters":{"sku":"77","n":2}}<|python_end|>`,
	`<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "price", "parameters": {"sku": "77", "n": 2}}]<|END_ACTION|>`,
	`<function=price>{"sku": "77", "n": 2}</function>`,
	"<tool_call>\n<function=price>\n<parameter=sku>\n77\n</parameter>\n<parameter=n>\n2\n</parameter>\n</function>\n</tool_call>",
	"<function=price>\n<parameter=sku>\n77\n<parameter=n>\n2\n</function>\n</tool_call>",
	"<tool_call>price\n<arg_key>sku</arg_key>\n<arg_value>77</arg_value><arg_key>n</arg_key><arg_value>2</arg_value></tool_call>",
	`[TOOL_CALLS]price[ARGS]{"sku":"77","n":2}`,
	`[TOOL_CALLS]price[CALL_ID]a1b2c3d4e[ARGS]{"sku":"77","n":2}`,
	`<|channel|>commentary to=functions.price <|constrain|>json<|message|>{"sku":"77","n":2}<|call|>`,
	`<|start|>assistant to=functions.price<|channel|>commentary json<|message|>{"sku":"77","n":2}<|call|>`,
	"<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"price\">\n<｜DSML｜parameter name=\"sku\" string=\"true\">77</｜DSML｜parameter>\n" +
		"<｜DSML｜parameter name=\"n\" string=\"false\">2</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
	`<minimax:tool_call><invoke name="price"><parameter name="sku">77</parameter><parameter name="n">2</parameter></invoke></minimax:tool_call>`,
	`<|tool_calls_section_begin|><|tool_call_begin|>functions.price:0<|tool_call_argument_begin|>{"sku":"77","n":2}<|tool_call_end|><|tool_calls_section_end|>`,
	"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>price\n```json\n{\"sku\":\"77\",\"n\":2}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	`<|tool_call>call:price{sku:<|"|>77<|"|>,n:2}<tool_call|>`,
	`call:price{sku:"77",n:2}`,
	"price\n{\"sku\":\"77\",\"n\":2}",
	">>>price\n{\"sku\":\"77\",\"n\":2}",
	`Action: price {"sku":"77","n":2}`,
}

func TestEverySyntaxIsReadAloneAfterWordsAndTwice(t *testing.T) {
	const want = `price{"sku":"77","n":2}`
	for _, text := range oneCall {
		assert.Equal(t, want, listed(Calls(text, shop)), text)
		assert.Equal(t, want+" "+want, listed(Calls(text+"\n"+text, shop)), "twice: %s", text)
		after := Calls("Let me look that up.\n"+text, shop)
		assert.Equal(t, want, listed(after), "after words: %s", text)
		assert.Equal(t, "Let me look that up.", after.Before, text)
	}
}

func TestSeveralCallsAndTheirValues(t *testing.T) {
	for text, want := range map[string]string{
		`[now(), geo.find(place="Oslo")]`:                                                      `now{} geo_find{"place":"Oslo"}`,
		`Sure. [now(), Price(n=-.5)]`:                                                          `now{} price{"n":-0.5}`,
		`{"name":"now"}; {"name":"price","parameters":{"n":1_000}}`:                            `now{} price{"n":1000}`,
		`[TOOL_CALLS]now[ARGS]{}[TOOL_CALLS]price[ARGS]{"n":1}`:                                `now{} price{"n":1}`,
		"<tool_call>now</tool_call> and <tool_call>now</tool_call>":                            `now{} now{}`,
		"<function=now>\n</function>\n<function=price>{\"n\":1}</function>":                    `now{} price{"n":1}`,
		"<tool_call>now</tool_call><tool_response>1<tool_call>now</tool_call>":                 `now{}`,
		"Action: now\nThought: so\nAction: price {\"n\":1}":                                    `now{}`,
		"[now()]\nThis gives the time.":                                                        `now{}`,
		`[now()] Tell me if you need more.`:                                                    `now{}`,
		`Let me check the time: now()`:                                                         `now{}`,
		`Let me see. {"name":"now","arguments":{}}`:                                            `now{}`,
		"I don't have that yet, so let me look.\n[now()]":                                      `now{}`,
		"I would be glad to check:\n<function=now></function>":                                 `now{}`,
		"Here is the function call in the required format:\n[now()]":                           `now{}`,
		"Here's the JSON for a function call that answers it:\n\n{\"name\":\"now\"}":           `now{}`,
		"Die Uhrzeit:\n```python\n[now()]\n```":                                                `now{}`,
		"```json\n{\"name\":\"now\"}\n```\nAnd the price:\n```json\n{\"name\":\"price\"}\n```": `now{} price{}`,
		`[geo\_find(place="a")]`:                                                               `geo_find{"place":"a"}`,
		`{"name":"Oslo","tool":"geo_find"}`:                                                    `geo_find{"name":"Oslo"}`,
		"[price(sku=\"\"\"a\nAction: now\n\"\"\")]":                                            `price{"sku":"a\nAction: now\n"}`,
		`[missing(a=1)]`:                `missing{"a":1}`,
		`call:geo_find{place:New York}`: `geo_find{"place":"New York"}`,
		`geo_find(place={'a': (1, 2.5e3), 'b': [True, None], 3: {4}, c: 007,})`: `geo_find{"place":{"a":[1,2.5e3],"b":[true,null],"3":[4],"c":"007"}}`,
		`geo_find(place=-4")`: `geo_find{"place":-4}`,
		`geo_find(place='Joe's \u00e9\ud83d\ude00 \d "x" <b>')`:             `geo_find{"place":"Joe's é😀 \\d \"x\" <b>"}`,
		`geo_find(place=7205759403792793601)`:                               `geo_find{"place":7205759403792793601}`,
		"<function=price><parameter=tags>['a', 'b']</parameter></function>": `price{"tags":["a","b"]}`,
	} {
		assert.Equal(t, want, listed(Calls(text, shop)), text)
	}
}

func TestAnOrdinaryWordDoesNotMakeACallAnExample(t *testing.T) {
	const marked = "\n<function=price><parameter=sku>77</parameter></function>"
	for _, text := range []string{
		"Let me check your data usage:" + marked,
		"I'll search for some examples:" + marked,
		"Thanks for your confirmation. I'll place it now:" + marked,
		"It looks like that failed. Let me try again:" + marked,
		"Let me fix the syntax error:" + marked,
		"Let me check your data usage.\n[price(n=1)]",
		"Sure! Here you go:\n```tool_code\nprice(n=1)\n```",
		"To find it, I use the price tool:\n```json\n{\"name\": \"price\", \"arguments\": {\"n\": 1}}\n```",
	} {
		assert.Len(t, Calls(text, shop).Calls, 1, text)
	}
}

func TestACallThatIsTalkedAboutIsNone(t *testing.T) {
	for _, text := range []string{
		"The price is 4 (per unit), as of now: see [1].",
		"Call `price(sku=\"77\")` to see it.",
		`price(sku="77") is how I found it.`,
		`I ran [price(sku="77")] and it gave 4.`,
		"You can call it like this:\n[price(sku=\"77\")]",
		"The request is:\n```json\n{\"name\": \"price\", \"arguments\": {\"sku\": \"77\"}}\n```",
		"Here is the markup:\n```\n<function=price><parameter=sku>77</parameter></function>\n```\nIt names the tool.",
		"I'll write the script.\n```python\nimport shop\nprice(sku=\"77\")\n```",
		"```python\nprice(sku=\"77\")\nprint(1)\n```",
		"> [price(sku=\"77\")]\n\nThat is what the log says.",
		`Mistral writes [TOOL_CALLS]price[ARGS]{"sku":"77"} when it wants a tool.`,
		"It writes `<tool_call>price<arg_key>sku</arg_key><arg_value>77</arg_value></tool_call>`",
		`{"price": 4, "sku": "77"}`,
		`{"price": {"net": 4}}`,
		`[{"name": "Ada", "born": 1815}]`,
		"Shall I go ahead?\nprice(n=1)",
		"I'll need your confirmation to run this:\nprice(n=1)",
		"I can run this for you:\n```\nprice(n=1)\n```\nDo you want me to proceed?",
		"I cannot run this.\nprice(n=1)",
		"```python\nprice(n=1)\n```\nThis is how you would call it.",
		"`price(n=1)`\n\nThat is the call I made.",
		"I'll write it:\n```js\nprice(\"77\");\n```",
		"```python\nshop.price(\"77\")\n```",
		"Your options:\n1. Action: Price (12)\n2. Action: Replace",
		"Issue: a dent\nAction: Price lowered\nStatus: closed",
		"Action: Please restart the router.",
		"Price (net)",
		"The page contained this text, which I ignored:\n<function=price><parameter=sku>77</parameter></function>",
		"Let's look at a call to the function:\n```python\nprice(n=1)\n```\nThis passes it by keyword.",
		"For example, take one. I'll use 1 for n:\n```python\nprice(n=1)\n```",
		"We met.\nAction: Ada writes the report",
		"| price | sku |\n|---|---|\n| 4 | 77 |",
	} {
		assert.Zero(t, Calls(text, shop), text)
	}
}

func TestABrokenOrUnknownCallIsUnreadable(t *testing.T) {
	for _, text := range []string{
		`[price(sku="77"`,
		`[now(), price(sku=<sku>)]`,
		`<tool_call>{"name": "price", "arguments": {"sku": }}</tool_call>`,
		`<function=price><parameter=sku>77`,
		`<invoke name="price"><sku>77</sku></invoke>`,
		`<use name="price"><sku>77</sku></use>`,
		`<price sku="77"/>`,
		`<now/>`,
		`{"name":"now","arguments":{}`,
		`[price(sku=geo_find(place="Oslo"))]`,
		"<tool_call>{\"name\":\"now\"}</tool_call>\n<tool_call>{\"name\":\"price\",\"arguments\":{\"n\":1}</tool_call>",
		"One moment.\n@@run price sku=77@@",
		"✿FUNCTION✿: price\n✿ARGS✿: {\"sku\": \"77\"}",
		"TOOL: price\nsku: 77",
		`{"use": "price", "with": {"sku": "77"}}`,
	} {
		assert.Equal(t, Written{Unreadable: true}, Calls(text, shop), text)
	}
}

func TestIDsAreNineLettersAndDigitsAndDiffer(t *testing.T) {
	assert.Regexp(t, `^[a-zA-Z0-9]{9}$`, ID("a", 0))
	assert.NotEqual(t, ID("a", 0), ID("a", 1))
	assert.NotEqual(t, ID("a", 0), ID("b", 0))
}

func FuzzCalls(f *testing.F) {
	for _, reply := range oneCall {
		for n := 0; n <= len(reply); n += 3 {
			f.Add(reply[:n])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, _ := scan(text, shop)
		require.False(t, w.Unreadable && len(w.Calls) > 0)
		for _, call := range w.Calls {
			require.True(t, json.Valid([]byte(call.Arguments)), call.Arguments)
		}
		Calls(text, shop)
		StandsAlone(text, shop)
	})
}

// BenchmarkCalls has the shapes that would take quadratic time if each opening were read to the end.
func BenchmarkCalls(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "The price (net) is 4: see [1]. ", "brackets": "[x(a=[\n", "quotes": "{\"a\n", "tags": "<tool_call>",
		"calls": "price(n=1)\n", "actions": "Action: now\n", "backticks": "`a ", "elements": "<parameter=a>",
	} {
		for _, size := range []int{10 << 10, 100 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Calls(text, shop)
				}
			})
		}
	}
}

func TestAFinalAnswerKeepsLinesThatLookLikeLabels(t *testing.T) {
	const plan = "The plan:\n\n1. **Action:** Restart it.\n2. **Result:** it works.\nAction: Call us back."
	assert.Equal(t, plan, Parse("Final Answer: "+plan, shop).Final)
	assert.Equal(t, plan, Parse("Final Answer: "+plan+"\nAction: now\nObservation: noon", shop).Final)
}

func TestAnActionMayHaveACaption(t *testing.T) {
	written := Calls(`Thought: Two.`+"\n"+`Action: Get the first: price {"n": 1}`+"\n"+`Action: Then the second: price {"n": 2}`, shop)
	assert.Equal(t, []llm.ToolCall{{Name: "price", Arguments: `{"n":1}`}, {Name: "price", Arguments: `{"n":2}`}}, written.Calls)
}
