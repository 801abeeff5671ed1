package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/html/charset"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// callTool returns the text of a tool's result, and attaches its images.
func callTool(ctx context.Context, session *sdk.ClientSession, name string, args json.RawMessage) (string, error) {
	raw, isExact, err := rawResult(ctx, func(ctx context.Context) (any, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: args})
	})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && isGiven(refusal.Data) {
		return "", fmt.Errorf("%w: %s", err, unescaped(refusal.Data))
	}
	if err != nil {
		return "", err
	}
	var result members
	_ = json.Unmarshal(raw, &result)
	if result == nil { // it is no object, but the tool has run, so it is too late to refuse
		return string(unescaped(raw)), nil
	}
	if kind, _ := take[string](result, "resultType"); kind == "input_required" {
		return "", errors.New("the tool asks for input from the user, which cannot be given here")
	}

	var out output
	blocks, _ := take[[]json.RawMessage](result, "content")
	for _, block := range blocks {
		out.addBlock(block)
	}
	if structured, ok := take[json.RawMessage](result, "structuredContent"); ok {
		out.addStructured(structured, isExact)
	}
	isError, _ := take[bool](result, "isError")
	out.addRest(result)

	reasoning.AttachImages(ctx, out.images...)
	text := strings.Join(out.parts, "\n")
	if isError {
		return "", errors.New(text)
	}
	return text, nil
}

func isGiven(member json.RawMessage) bool { return len(member) > 0 && string(member) != "null" }

// members are those of a JSON object that have not been read yet.
type members map[string]json.RawMessage

// take removes a member and returns it, if it is a T.
func take[T any](m members, name string) (value T, ok bool) {
	if ok = isGiven(m[name]) && json.Unmarshal(m[name], &value) == nil; ok {
		delete(m, name)
	}
	return value, ok
}

// An output is a result as the model gets it.
type output struct {
	parts  []string
	images []llm.Image
}

func (o *output) add(part string) { o.parts = append(o.parts, part) }

// addRest adds the members that were not read, but for those that the protocol addresses to the client.
func (o *output) addRest(m members) {
	maps.DeleteFunc(m, func(name string, value json.RawMessage) bool {
		return name == "_meta" || name == "annotations" || !isGiven(value)
	})
	if len(m) > 0 {
		raw, _ := json.Marshal(m) // it was decoded from JSON
		o.add(string(unescaped(raw)))
	}
}

// addBlock adds a block of content. A link, or one of a form that we do not know, is added as its JSON.
func (o *output) addBlock(raw json.RawMessage) {
	var block members
	_ = json.Unmarshal(raw, &block) // one that is no object has no type
	kind, _ := take[string](block, "type")
	resource, isResource := take[members](block, "resource")
	switch {
	case isResource:
		if uri, ok := take[string](resource, "uri"); ok {
			o.add("[resource " + uri + "]")
		}
		o.addPayload(resource, "blob")
		o.addRest(resource)
	case !slices.Contains([]string{"text", "image", "audio"}, kind) || !o.addPayload(block, "data"):
		o.add(string(unescaped(raw)))
		return
	}
	o.addRest(block)
}

// addPayload adds the text of a block or a resource, and the bytes in the named member. It reports
// whether there were any.
func (o *output) addPayload(m members, bytesName string) bool {
	contentType, _ := take[string](m, "mimeType")
	text, hasText := take[string](m, "text")
	if hasText {
		o.add(text)
	}
	encoded, hasBytes := take[string](m, bytesName)
	if hasBytes {
		o.addEncoded(encoded, contentType)
	}
	return hasText || hasBytes
}

// imageTypes are those that every server of a model that sees takes.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// addEncoded adds bytes as an image or as text, or else says what they were.
func (o *output) addEncoded(encoded, contentType string) {
	if _, payload, isDataURL := strings.Cut(encoded, ";base64,"); isDataURL {
		encoded = payload
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		o.add("[" + cmp.Or(contentType, "data") + " that is not in base64]\n" + encoded)
		return
	}
	sniffed := http.DetectContentType(data)
	contentType = cmp.Or(contentType, sniffed)
	size := textutil.Count(len(data), "byte")
	switch {
	case slices.Contains(imageTypes, sniffed): // by its bytes, since a model's server refuses one that is not what it is called
		o.images = append(o.images, llm.Image{Data: data, MediaType: sniffed})
		o.add(fmt.Sprintf("[image %d: %s, %s]", len(o.images), sniffed, size))
	case strings.HasPrefix(contentType, "text/") || strings.HasPrefix(sniffed, "text/") && utf8.Valid(data):
		o.addText(data, contentType)
	default:
		o.add("[" + contentType + ", " + size + ", which cannot be shown]")
	}
}

// addText decodes text by its byte order mark or its charset, and says so if it has to guess.
func (o *output) addText(data []byte, contentType string) {
	encoding, name, isCertain := charset.DetermineEncoding(data, contentType)
	if isCertain || !utf8.Valid(data) {
		if name != "utf-8" {
			data, _ = encoding.NewDecoder().Bytes(data) // it replaces what it cannot read
		}
		if !isCertain {
			o.add("[text in an unknown encoding, read as " + name + "]")
		}
	}
	o.add(strings.TrimPrefix(string(data), "\uFEFF"))
}

// longNumber matches a number in JSON that a float64 may have rounded.
var longNumber = lazy.Regexp(`(^|[\[,:])-?(\d{16,}|\d(\.\d+)?e\+)`)

// addStructured adds structured content, unless the text has the same JSON, as the protocol advises.
func (o *output) addStructured(raw json.RawMessage, isExact bool) {
	structured := string(unescaped(raw))
	canonical := schema.Canonical(structured)
	var rounded any
	_ = json.Unmarshal(raw, &rounded) // it is needed only where the SDK has decoded it so
	isSame := func(text string) bool {
		if !json.Valid([]byte(text)) {
			return false
		}
		if isExact {
			return schema.Canonical(text) == canonical
		}
		var value any
		return json.Unmarshal([]byte(text), &value) == nil && reflect.DeepEqual(value, rounded)
	}
	if slices.ContainsFunc(o.parts, isSame) {
		return
	}
	o.add(structured)
	if !isExact && longNumber().MatchString(structured) {
		o.add("[numbers of over 15 digits in this JSON may have been rounded, so do not use one as an ID]")
	}
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// unescaped returns JSON on one line, with "&" and "é" where its encoder wrote \u0026 and \u00e9.
// A model reads and copies those badly. Numbers and the order of members stay as they are.
func unescaped(raw json.RawMessage) json.RawMessage {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil {
		return raw
	}
	if !bytes.Contains(raw, []byte(`\u`)) {
		return compact.Bytes()
	}
	return jsonString().ReplaceAllFunc(compact.Bytes(), func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || strings.ContainsRune(text, utf8.RuneError) {
			return quoted // half of a surrogate pair has no other form
		}
		rewritten, _ := textutil.MarshalJSON(text) // a string always encodes
		return rewritten
	})
}
