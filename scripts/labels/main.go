// Command labels measures reason tune on Banking77, beside DSPy. docs/figures.md has the method
// and the results.
//
//	labels draw TASKS FOLDER   writes train.csv and test.csv
//	labels keep FOLDER         adds what reason tune and fewshot.py have written there to the kept results
//	labels table               compares the kept results
package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/reasoning/reasoning/eval"
)

const trainRows, testRows = 1000, 300

const keptFile = "labels/results.jsonl"

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 3 && args[0] == "draw":
		tasks, folder := args[1], args[2]
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		return errors.Join(
			draw(filepath.Join(tasks, "banking77_train.csv"), filepath.Join(folder, "train.csv"), trainRows),
			draw(filepath.Join(tasks, "banking77_test.csv"), filepath.Join(folder, "test.csv"), testRows),
		)
	case len(args) == 2 && args[0] == "keep":
		return keep(args[1])
	case len(args) == 1 && args[0] == "table":
		return printTable()
	}
	return errors.New("usage: labels draw TASKS FOLDER, labels keep FOLDER, or labels table")
}

// printTable sets every side's results beside each other, in pairs.
func printTable() error {
	results, err := eval.LoadResults(keptFile)
	if err != nil {
		return err
	}
	report := eval.Summarize(results)
	fmt.Println(report)
	for _, difference := range report.Differences {
		fmt.Println(difference)
	}
	return nil
}

// draw copies the heading of a CSV file, and n of its rows by a fixed seed.
func draw(from, to string, n int) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return err
	}
	if len(rows) <= n {
		return errors.New(from + " has too few rows; see docs/corpus.md")
	}
	body := rows[1:]
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(body), func(i, j int) { body[i], body[j] = body[j], body[i] })
	var drawn bytes.Buffer
	if err := csv.NewWriter(&drawn).WriteAll(rows[:1+n]); err != nil {
		return err
	}
	return os.WriteFile(to, drawn.Bytes(), 0o600)
}
