// Package retrieve finds the examples that are nearest to a question, and the lines of a long document.
package retrieve
