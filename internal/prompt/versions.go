package prompt

type Table map[string]Entry

func (Table) Texts() map[string]string { return Defaults() }

var Versions = []Table{table, table}
