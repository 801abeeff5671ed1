package files

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// This file reads a data frame that was saved as one JSON object, as pandas and R do.

type jsonObject = map[string]json.RawMessage

// rowsOfFrame returns the rows of a whole table in one object, or nil if it is not one.
func rowsOfFrame(frame jsonObject, known func(names []string) int) []jsonObject {
	if rows := rowsUnderHeader(frame); rows != nil {
		return rows
	}
	names := slices.Collect(maps.Keys(frame))
	if known(names) == 0 {
		return rowsByIndex(frame, known)
	}
	if rows := rowsOfLists(frame); rows != nil {
		return rows
	}
	return rowsOfIndexedColumns(frame)
}

// rowsUnderHeader reads {"columns": ["a", "b"], "data": [[1, 2]]}.
func rowsUnderHeader(frame jsonObject) []jsonObject {
	var names []string
	var data [][]json.RawMessage
	if frame["columns"] == nil || json.Unmarshal(frame["columns"], &names) != nil || json.Unmarshal(frame["data"], &data) != nil {
		return nil
	}
	var rows []jsonObject
	for _, values := range data {
		row := jsonObject{}
		for i := range min(len(names), len(values)) {
			row[names[i]] = values[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// rowsByIndex reads {"0": {"a": 1, "b": 2}}.
func rowsByIndex(frame jsonObject, known func(names []string) int) []jsonObject {
	var rows []jsonObject
	for _, index := range sortedIndex(frame) {
		var row jsonObject
		if json.Unmarshal(frame[index], &row) != nil || known(slices.Collect(maps.Keys(row))) == 0 {
			return nil
		}
		rows = append(rows, row)
	}
	return rows
}

// rowsOfLists reads {"a": [1], "b": [2]}. A list of objects is a cell, such as a chat's messages.
func rowsOfLists(frame jsonObject) []jsonObject {
	var rows []jsonObject
	for name, raw := range frame {
		var column []json.RawMessage
		if raw[0] != '[' || listOfObjects().Match(raw) || json.Unmarshal(raw, &column) != nil {
			return nil
		}
		if rows == nil {
			rows = emptyRows(len(column))
		}
		if len(column) == 0 || len(column) != len(rows) {
			return nil
		}
		for i, value := range column {
			rows[i][name] = value
		}
	}
	return rows
}

// rowsOfIndexedColumns reads {"a": {"0": 1}, "b": {"0": 2}}.
func rowsOfIndexedColumns(frame jsonObject) []jsonObject {
	var rows []jsonObject
	var index []string
	for name, raw := range frame {
		var column jsonObject
		if raw[0] != '{' || json.Unmarshal(raw, &column) != nil {
			return nil
		}
		if rows == nil {
			rows, index = emptyRows(len(column)), sortedIndex(column)
		}
		if len(column) == 0 || !slices.Equal(index, sortedIndex(column)) {
			return nil
		}
		for i, key := range index {
			rows[i][name] = column[key]
		}
	}
	return rows
}

func emptyRows(n int) []jsonObject {
	rows := make([]jsonObject, n)
	for i := range rows {
		rows[i] = jsonObject{}
	}
	return rows
}

// sortedIndex returns the keys of an object, with 9 before 10.
func sortedIndex(object jsonObject) []string {
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
