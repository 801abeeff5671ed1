package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"

	"github.com/reasoning/reasoning/cli"
)

// childVariable holds the model's address, and makes this program the gateway.
const childVariable = "LOAD_UPSTREAM"

// beGateway serves until its input ends, and answers each line of that with its state.
func beGateway(upstream string) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			runtime.GC()
			runtime.GC() // the second empties the pools
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			fmt.Printf("%d goroutines, %.1f MB of live heap, %d MB resident at the peak\n", runtime.NumGoroutine(), float64(m.HeapAlloc)/1e6, peakMB())
		}
	}()
	os.Exit(cli.App{}.Run(ctx, []string{"serve", "--addr", "127.0.0.1:0", "--base-url", upstream + "/v1", "--model", "m"}, nil, io.Discard, os.Stderr))
}

func peakMB() (mb int) {
	status, _ := os.ReadFile("/proc/self/status") // without it, the figure is 0
	if m := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); m != nil {
		mb, _ = strconv.Atoi(string(m[1]))
	}
	return mb * 1024 / 1e6
}

type gateway struct {
	url, upstream, path string
	cmd                 *exec.Cmd
	in                  io.WriteCloser
	out                 *bufio.Scanner
}

func startGateway(upstream string) (*gateway, error) {
	program, err := os.Executable()
	cmd := exec.Command(program)
	cmd.Env = []string{childVariable + "=" + upstream}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	logs, logErr := cmd.StderrPipe()
	if err := cmp.Or(err, inErr, outErr, logErr, cmd.Start()); err != nil {
		return nil, err
	}
	var listening struct{ URL string }
	err = json.NewDecoder(logs).Decode(&listening)
	go io.Copy(io.Discard, logs) //nolint:errcheck // it ends with the process
	return &gateway{url: listening.URL, upstream: upstream, cmd: cmd, in: in, out: bufio.NewScanner(out)}, err
}

func (g *gateway) state() string {
	fmt.Fprintln(g.in)
	g.out.Scan()
	return g.out.Text()
}

func (g *gateway) stop() error { return cmp.Or(g.in.Close(), g.cmd.Wait()) }
