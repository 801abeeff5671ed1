package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
)

var jsonStart = lazy.Regexp(`^(\s|//.*\n|#.*\n|/\*(?s:.*?)\*/)*(\{\s*["'}/]|\[\s*[\[{\]"/])`)

func looksLikeJSON(text string) bool { return jsonStart().MatchString(text[:min(len(text), 4096)]) }

// A jsonReader takes rows from objects that follow each other, from lists of them,
// and from the one list of them in an object that is not a row itself.
type jsonReader struct {
	Table
	text      string
	known     func([]string) int
	columns   map[string]int // by Key
	pairNames [2]string

	offset, line int // of the last position that was asked for
}

func readJSON(text string, known func([]string) int) (*Table, error) {
	r := &jsonReader{text: withoutComments(text), known: known, columns: map[string]int{}, line: 1}
	r.pairNames = [2]string{"text", "label"}
	dec := json.NewDecoder(strings.NewReader(r.text))
	for {
		var raw json.RawMessage
		start := int(dec.InputOffset())
		err := dec.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return &r.Table, nil
		} else if err != nil {
			return nil, r.broken(start, err)
		}
		if err := r.value(raw, int(dec.InputOffset())-len(raw), 0); err != nil {
			return nil, err
		}
	}
}

func (r *jsonReader) broken(start int, err error) error {
	at := len(r.text) - len(strings.TrimLeft(r.text[start:], " \t\n"))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(r.text[at:]), new(json.RawMessage))); ok {
		at += max(0, int(syntax.Offset)-1)
	}
	return fmt.Errorf("line %d is not valid JSON: %w; correct it", r.lineAt(at), err)
}

func (r *jsonReader) lineAt(offset int) int {
	offset = max(r.offset, min(offset, len(r.text)))
	r.line, r.offset = r.line+strings.Count(r.text[r.offset:offset], "\n"), offset
	return r.line
}

func (r *jsonReader) value(raw json.RawMessage, offset, depth int) error {
	var object jsonObject
	switch {
	case raw[0] == '[' && depth < 3:
		dec := json.NewDecoder(bytes.NewReader(raw))
		_, err := dec.Token()
		for err == nil && dec.More() {
			var item json.RawMessage
			if err = dec.Decode(&item); err == nil {
				err = r.value(item, offset+int(dec.InputOffset())-len(item), 3)
			}
		}
		return err
	case raw[0] == '[':
		return r.addPair(raw, offset)
	case json.Unmarshal(raw, &object) != nil:
		return fmt.Errorf(`line %d has a value that is not an object; write each row like {"question": "…", "answer": "…"}`, r.lineAt(offset))
	case len(object) == 0:
		return nil
	}
	if rows := rowsOfFrame(object, r.known); depth < 3 && rows != nil {
		for _, row := range rows {
			if err := r.add(row, offset); err != nil {
				return err
			}
		}
		return nil
	}
	if names := slices.Sorted(maps.Keys(object)); depth < 3 && r.known(names) < 2 {
		mayBeRow := r.known(names) > 0
		lists := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !listOfObjects().Match(object[name]) || mayBeRow && r.known(namesInFirst(object[name])) < 2
		})
		if len(lists) == 0 && !mayBeRow && !slices.ContainsFunc(names, func(name string) bool { return !listOfLists().Match(object[name]) }) {
			return r.addLists(raw, offset)
		}
		if len(lists) == 1 {
			return r.value(object[lists[0]], offset+bytes.Index(raw, object[lists[0]]), depth+1)
		} else if len(lists) > 1 {
			return fmt.Errorf("it holds several lists (%s); save the one to use by itself", strings.Join(lists, ", "))
		}
	}
	return r.add(object, offset)
}

func (r *jsonReader) add(object jsonObject, offset int) error {
	if len(r.Rows) == MaxRows {
		return errTooManyRows
	}
	names := slices.Sorted(maps.Keys(object))
	row := Row{Line: r.lineAt(offset), Cells: make([]Cell, len(names))}
	for i, name := range names {
		column, ok := r.columns[ColumnKey(name)]
		if !ok {
			column, r.columns[ColumnKey(name)], r.Names = len(r.Names), len(r.Names), append(r.Names, name)
		}
		row.Cells[i] = cellOf(object[name])
		row.Cells[i].Column = column
	}
	r.Rows = append(r.Rows, row)
	return nil
}

// addPair adds a row that is a list of a text and its label, unless it is a header.
func (r *jsonReader) addPair(raw json.RawMessage, offset int) error {
	var pair []json.RawMessage
	if json.Unmarshal(raw, &pair) != nil || len(pair) != 2 {
		return fmt.Errorf(`line %d has a list that is not a text and its label; write each row like {"question": "…", "answer": "…"}`,
			r.lineAt(offset))
	}
	if header := [2]string{cellOf(pair[0]).Text, cellOf(pair[1]).Text}; len(r.Rows) == 0 && r.known(header[:]) == 2 {
		r.pairNames = header
		return nil
	}
	return r.add(jsonObject{r.pairNames[0]: pair[0], r.pairNames[1]: pair[1]}, offset)
}

// addLists adds the rows in each member of an object, such as the splits of a data set, in the order of the file.
func (r *jsonReader) addLists(object json.RawMessage, offset int) error {
	dec := json.NewDecoder(bytes.NewReader(object))
	_, err := dec.Token()
	for err == nil && dec.More() {
		var list json.RawMessage
		_, _ = dec.Token() // its name; the object is valid
		if err = dec.Decode(&list); err == nil {
			err = r.value(list, offset+int(dec.InputOffset())-len(list), 1)
		}
	}
	return err
}

var (
	listOfObjects = lazy.Regexp(`^\[\s*\{`)
	listOfLists   = lazy.Regexp(`^\[\s*[\[\]]`)
)

// namesInFirst returns those of the first object of a list.
func namesInFirst(list json.RawMessage) []string {
	var first jsonObject
	_ = json.NewDecoder(bytes.NewReader(list[1:])).Decode(&first) // the list is valid
	return slices.Collect(maps.Keys(first))
}

func cellOf(raw json.RawMessage) Cell {
	var cell Cell
	var items []json.RawMessage
	switch {
	case json.Unmarshal(raw, &cell.Text) == nil: // a string, or null
		cell.Text = strings.TrimSpace(cell.Text)
	case json.Unmarshal(raw, &items) == nil:
		cell.List = make([]string, 0, len(items))
		for _, item := range items {
			text := string(item)
			_ = json.Unmarshal(item, &text) // any other value stays as it is written
			cell.List = append(cell.List, strings.TrimSpace(text))
		}
		if len(items) > 0 {
			cell.Text = string(raw)
		}
	default:
		cell.Text = string(raw)
		cell.Number = raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9'
		cell.Object = raw[0] == '{'
	}
	return cell
}

// withoutComments blanks what editors allow and JSON does not: comments, and a comma
// after the last item or after a whole line.
func withoutComments(text string) string {
	out, comma, depth := []byte(text), -1, 0
	for i := 0; i < len(out); i++ {
		switch c := out[i]; {
		case c == ' ' || c == '\t' || c == '\n':
		case c == '#' || strings.HasPrefix(text[i:], "//") || strings.HasPrefix(text[i:], "/*"):
			end := "\n"
			if strings.HasPrefix(text[i:], "/*") {
				end = "*/"
			}
			comment, _, _ := strings.Cut(text[i:], end)
			for stop := min(len(out), i+len(comment)+len(end)); i < stop; i++ {
				if out[i] != '\n' {
					out[i] = ' '
				}
			}
			i--
		case c == ',':
			if comma = i; depth == 0 {
				out[i] = ' '
			}
		case c == ']' || c == '}':
			if depth--; comma >= 0 {
				out[comma], comma = ' ', -1
			}
		case c == '[' || c == '{':
			depth, comma = depth+1, -1
		case c == '"':
			for i, comma = i+1, -1; i < len(out) && out[i] != '"' && out[i] != '\n'; i++ {
				if out[i] == '\\' {
					i++
				}
			}
		default:
			comma = -1
		}
	}
	return string(out)
}
