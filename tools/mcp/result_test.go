package mcp_test

import (
	"encoding/base64"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

func encoded(data string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(data)) + `"` }

func returning(result string) script {
	return script{Pages: listOf(`{"name":"get"}`), Replies: map[string]string{"get": `"result":` + result}}
}

func blob(contentType, data string) string {
	return `{"content":[{"type":"resource","resource":{"uri":"file:///a","mimeType":"` + contentType + `","blob":` + encoded(data) + `}}]}`
}

func TestAllOfAResultReachesTheModel(t *testing.T) {
	for name, c := range map[string]struct{ result, want string }{
		"text and structured content": {
			`{"content":[{"type":"text","text":"Found it."}],"structuredContent":{"z":1290384756102938475, "a":0.10}}`,
			"Found it.\n" + `{"z":1290384756102938475,"a":0.10}`},
		"the same in both": {
			`{"content":[{"type":"text","text":"{\"a\": 1, \"b\": 2}"}],"structuredContent":{"b":2,"a":1}}`, `{"a": 1, "b": 2}`},
		"text that the server rounded": {
			`{"content":[{"type":"text","text":"[1290384756102938400]"}],"structuredContent":[1290384756102938475]}`,
			"[1290384756102938400]\n[1290384756102938475]"},
		"escapes": {
			`{"structuredContent":{"q":"a=1\u0026b=\u003c2\u003e","caf\u00e9":"\\u0026 \"\u0000","half":"\ud800"}}`,
			`{"q":"a=1&b=<2>","café":"\\u0026 \"\u0000","half":"\ud800"}`},
		"an error with details": {
			`{"isError":true,"content":[{"type":"text","text":"No."}],"structuredContent":{"code":7}}`, "Error: No.\n" + `{"code":7}`},
		"a CSV":                  {blob("text/csv", "a,é\n1,2"), "[resource file:///a]\na,é\n1,2"},
		"text of no stated type": {blob("application/octet-stream", "a: 1"), "[resource file:///a]\na: 1"},
		"UTF-16":                 {blob("text/csv", "\xff\xfea\x00\xe9\x00"), "[resource file:///a]\naé"},
		"a stated charset":       {blob("text/csv; charset=iso-8859-1", "caf\xe9"), "[resource file:///a]\ncafé"},
		"an unknown charset":     {blob("text/csv", "caf\xe9!"), "[resource file:///a]\n[text in an unknown encoding, read as windows-1252]\ncafé!"},
		"a PDF":                  {blob("application/pdf", "%PDF-1.7"), "[resource file:///a]\n[application/pdf, 8 bytes, which cannot be shown]"},
		"audio": {
			`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAE="}]}`, "[audio/wav, 2 bytes, which cannot be shown]"},
		"an SVG": {`{"content":[{"type":"image","mimeType":"image/svg+xml","data":` + encoded("<svg/>") + `}]}`, "<svg/>"},
		"a link": {
			`{"content":[{"type":"resource_link","uri":"file:///a","name":"Q3"}]}`, `{"type":"resource_link","uri":"file:///a","name":"Q3"}`},
		"odd blocks": {
			`{"content":[{"type":"table","rows":[1]},{"type":"text","text":7},{"type":"image","data":"?"},{"type":"text","text":"ok"}]}`,
			`{"type":"table","rows":[1]}` + "\n" + `{"type":"text","text":7}` + "\n[data that is not in base64]\n?\nok"},
		"other members": {
			`{"content":[{"type":"text","text":"ok","page":2,"annotations":{}}],"structured_content":{"id":1290384756102938475},"_meta":{}}`,
			"ok\n" + `{"page":2}` + "\n" + `{"structured_content":{"id":1290384756102938475}}`},
		"others beside no content":     {`{"content":[],"toolResult":"a&b","structuredContent":null}`, `{"toolResult":"a&b"}`},
		"text that is called an image": {`{"content":[{"type":"image","mimeType":"image/png","data":` + encoded("no screen") + `}]}`, "no screen"},
		"bytes that are called an image": {
			`{"content":[{"type":"image","mimeType":"image/png","data":"AAE="}]}`, "[image/png, 2 bytes, which cannot be shown]"},
		"content that is no list": {`{"content":"sent"}`, `{"content":"sent"}`},
		"no content":              {`{"toolResult":"sent"}`, `{"toolResult":"sent"}`},
	} {
		assert.Equal(t, c.want, shownAfter(t, returning(c.result).start(t), "get", "{}")[0].Content, name)
	}
}

func TestTheModelSeesImages(t *testing.T) {
	const png, jpeg = "\x89PNG\r\n\x1a\n1", "\xff\xd8\xff2"
	server := returning(`{"content":[{"type":"image","mimeType":"image/png","data":` + encoded(png) + `},` +
		`{"type":"resource","resource":{"uri":"file:///b","mimeType":"image/png","blob":` + encoded(jpeg) + `}}]}`)
	want := []llm.Image{{Data: []byte(png), MediaType: "image/png"}, {Data: []byte(jpeg), MediaType: "image/jpeg"}}

	shown := shownAfter(t, server.start(t), "get", "{}")
	require.Len(t, shown, 2)
	assert.Equal(t, "[image 1: image/png, 9 bytes]\n[resource file:///b]\n[image 2: image/jpeg, 4 bytes]", shown[0].Content)
	assert.Equal(t, want, shown[1].Images)
	assert.Equal(t, shown, shownAfter(t, server.connect(t), "get", "{}"))
}

func TestARefusalKeepsItsDetails(t *testing.T) {
	server := script{Pages: listOf(`{"name":"get"}`), Replies: map[string]string{
		"get": `"error":{"code":-32602,"message":"Invalid params","data":{"path":"user"}}`,
	}}
	assert.Contains(t, shownAfter(t, server.start(t), "get", "{}")[0].Content, `Invalid params: {"path":"user"}`)
}

func TestTheUsersOwnSessionRoundsNoNumberInSilence(t *testing.T) {
	alone := returning(`{"content":[],"structuredContent":{"id":1290384756102938475}}`)
	assert.Contains(t, shownAfter(t, alone.connect(t), "get", "{}")[0].Content, "may have been rounded")

	const id = `{"id":1290384756102938475}`
	withText := returning(fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, id, id))
	assert.Equal(t, id, shownAfter(t, withText.connect(t), "get", "{}")[0].Content)
}

func TestCallsAtOnceGetTheirOwnResults(t *testing.T) {
	echo := script{Pages: listOf(`{"name":"echo"}`)}.start(t)[0]
	var calls sync.WaitGroup
	for i := range 50 {
		calls.Go(func() {
			arguments := fmt.Sprintf(`{"id":12903847561029384%02d}`, i)
			got, err := echo.Func(t.Context(), []byte(arguments))
			assert.NoError(t, err)
			assert.Contains(t, got, arguments)
		})
	}
	calls.Wait()
}
