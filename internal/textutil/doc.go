// Package textutil clips and escapes text, and finds thinking, stop strings and loops in a model's.
package textutil
