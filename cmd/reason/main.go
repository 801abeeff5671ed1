// Command reason asks, compares and serves reasoning strategies. See docs/cli.md.
package main

import "github.com/reasoning/reasoning/cli"

func main() { cli.App{WorkerProcesses: true}.Main() }
