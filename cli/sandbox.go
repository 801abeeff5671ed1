package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/tools/js"
)

const workerName = "sandbox-worker"

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    workerName,
		Short:  "Run one program for the process that has started this one",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStatus(js.ServeWorker(cmd.InOrStdin(), cmd.OutOrStdout()))
		},
	}
}

func (a App) sandbox() (js.Sandbox, error) {
	if !a.WorkerProcesses {
		return js.Sandbox{}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return js.Sandbox{}, fmt.Errorf("the command cannot find its own binary, which runs the model's programs: %w", err)
	}
	return js.Sandbox{Command: []string{self, workerName}}, nil
}
