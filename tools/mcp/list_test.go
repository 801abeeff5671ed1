package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/tools/mcp"
)

func namesOf(tools []reasoning.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestAToolWithASloppySchemaCanBeCalled(t *testing.T) {
	property := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	cases := []struct{ schema, arguments string }{
		{property(`{"type":"string","pattern":"^(?!admin)\\w+$"}`), `{"a":"ann"}`},
		{property(`{"type":"string","pattern":"^[a-z\\u0020]+$"}`), `{"a":"a b"}`},
		{property(`{"type":"number","minimum":0,"exclusiveMinimum":true}`), `{"a":1}`},
		{property(`{"type":"string","required":true}`), `{"a":"x"}`},
		{property(`{"type":"number","multipleOf":0.01}`), `{"a":19.99}`},
		{property(`{"type":"int","maximum":"9"}`), `{"a":1}`},
		{property(`{"type":"integer","maximum":9223372036854775807}`), `{"a":1290384756102938475}`},
		{property(`{"type":"string","maxLength":9007199254740991}`), `{"a":"x"}`},
		{property(`{"type":"string","enum":["x"],"nullable":true}`), `{"a":null}`},
		{property(`{"type":"string","pattern":"^\\w+$"}`), `{"a":"José"}`},
		{property(`{"nullable":true,"allOf":[{"type":"string"}]}`), `{"a":null}`},
		{property(`{"oneOf":[{"type":"integer"},{"type":"number"}]}`), `{"a":1}`},
		{property(`{"type":"string","format":"date-time"}`), `{"a":"2026-01-02"}`},
		{property(`{"$anchor":5,"type":"string"}`), `{"a":"x"}`},
		{`{"allOf":[{"properties":{"a":{}}}],"required":["gone"],"additionalProperties":false}`, `{"a":1,"b":2}`},
		{property(`{"enum":[]}`), `{"a":1}`},
		{property(`"string"`), `{"a":"x"}`},
		{property(`{"$ref":"#/$defs/gone"}`), `{"a":1}`},
		{property(`{"$ref":"other.json"}`), `{"a":1}`},
		{property(`{"$ref":"#/properties/a"}`), `{"a":1}`},
		{property(`{"not":{"pattern":"(?=x)"}}`), `{"a":"y"}`},
		{property(`{"oneOf":[{"pattern":"(?=x)"},{"pattern":"(?=y)"}]}`), `{"a":"y"}`},
		{property(strings.Repeat(`{"items":`, 80) + "{}" + strings.Repeat("}", 80)), `{"a":[]}`},
		{property(`{"description":"` + strings.Repeat("long ", 60_000) + `"}`), `{"a":1}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","required":null,"properties":[]}`, `{"a":1}`},
		{`{"patternProperties":{"(?=a)":{}},"additionalProperties":false}`, `{"a":1}`},
		{`{"oneOf":[{"properties":{"a":{"const":1}}},{"properties":{"a":{"const":2}}}]}`, `{"a":2}`},
		{`null`, `{"a":1}`},
	}
	var listed []string
	for i, c := range cases {
		listed = append(listed, fmt.Sprintf(`{"name":"t%d","inputSchema":%s}`, i, c.schema))
	}
	server := script{Pages: listOf(listed...)}
	started, connected := server.start(t), server.connect(t)
	for i, c := range cases {
		name := fmt.Sprint("t", i)
		assert.Contains(t, shownAfter(t, started, name, c.arguments)[0].Content, `"arguments":`+c.arguments, name)
		assert.Contains(t, shownAfter(t, connected, name, c.arguments)[0].Content, `"name":"`+name+`"`)
	}
}

func TestTheRestOfASloppySchemaIsStillChecked(t *testing.T) {
	tools := script{Pages: listOf(`{"name":"add","inputSchema":{"type":"object","properties":{` +
		`"user":{"type":"string","pattern":"(?\u003c!x)a"},"age":{"type":"integer"}},"required":["age"]}}`)}.start(t)
	assert.Regexp(t, `"user".*\(\?<!x\)a.*"age"`, string(tools[0].Parameters))
	assert.Contains(t, shownAfter(t, tools, "add", `{"user":"a"}`)[0].Content, `"age" is missing`)
}

func TestAnOddEntryCostsNoOtherTool(t *testing.T) {
	tools := script{Pages: listOf(`null`, `{"description":"no name"}`, `{"description":7,"annotations":[],"name":"odd"}`,
		`{"name":"fine"}`, `{"name":"fine"}`)}.start(t)
	assert.Equal(t, []string{"odd", "fine"}, namesOf(tools))
}

func TestEachNameCanBeCalled(t *testing.T) {
	long := strings.Repeat("a", 70)
	own := []string{"mail.send", "mail_send", "mail/send", "查询", "发送", long + "1", long + "2", "stock.count"}
	var listed []string
	for _, name := range own {
		listed = append(listed, `{"name":"`+name+`"}`)
	}
	tools := script{Pages: listOf(listed...)}.start(t)
	require.Len(t, tools, len(own))
	for i, tool := range tools {
		assert.Contains(t, shownAfter(t, tools, tool.Name, "{}")[0].Content, `"name":"`+own[i]+`"`)
	}
	assert.Equal(t, "mail_send", tools[1].Name)
	assert.Equal(t, "stock_count", tools[7].Name)
	assert.Contains(t, tools[3].Description, "查询")

	slices.Reverse(listed)
	reversed := namesOf(script{Pages: listOf(listed...)}.start(t))
	slices.Reverse(reversed)
	assert.Equal(t, namesOf(tools), reversed, "a name does not depend on the order")
}

func TestCutNamesDifferAcrossServers(t *testing.T) {
	offered := func(name string) string { return script{Pages: listOf(`{"name":"` + name + `"}`)}.start(t)[0].Name }
	long := strings.Repeat("a", 64)
	assert.NotEqual(t, offered(long+"one"), offered(long+"two"))
}

func TestRenamedToolsOfTwoServersCanBeCalled(t *testing.T) {
	tools := slices.Concat(script{Pages: listOf(`{"name":"mail.send"}`)}.start(t), script{Pages: listOf(`{"name":"mail_send"}`)}.start(t))
	assert.Contains(t, shownAfter(t, tools, tools[0].AltName, "{}")[0].Content, `"name":"mail.send"`)
	assert.Contains(t, shownAfter(t, tools, "mail_send", "{}")[0].Content, `"name":"mail_send"`)
}

func TestAListEnds(t *testing.T) {
	page := func(tool, cursor string) string {
		return `{"tools":[{"name":"` + tool + `"}],"nextCursor":"` + cursor + `"}`
	}
	for name, pages := range map[string][]string{
		"the same cursor":             {page("a", "1"), page("b", "1")},
		"a tool that is listed twice": {page("a", "1"), page("a", "2"), page("b", "")},
		"a cycle":                     {page("a", "1"), page("b", "2"), page("a", "1")},
		"a new cursor for ever":       {page("a", "1"), page("b", "c#N")},
		"an empty page on the way":    {page("a", "1"), `{"tools":[],"nextCursor":"2"}`, page("b", "")},
	} {
		assert.Equal(t, []string{"a", "b"}, namesOf(script{Pages: pages}.start(t)), name)
	}

	var many []string
	for i := range 1000 {
		many = append(many, fmt.Sprintf(`{"name":"t#N_%d"}`, i))
	}
	endless := script{Pages: []string{`{"tools":[` + strings.Join(many, ",") + `],"nextCursor":"c#N"}`}}
	_, err := mcp.Start(t.Context(), endless.command(t), mcp.Options{})
	assert.ErrorContains(t, err, "has not ended")
}
