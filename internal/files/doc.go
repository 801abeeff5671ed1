// Package files reads the tables and texts that people save, and locks and frames what the command writes.
package files
