package js_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning/tools/js"
)

// TestMain lets the test binary be a worker, or a host that has one.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "worker":
		if js.ServeWorker(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
	case "stuck-host":
		_, err := js.Sandbox{Timeout: 50 * time.Millisecond}.Evaluate(context.Background(), uninterruptible)
		after, _ := js.Sandbox{MaxPrograms: 1}.Evaluate(context.Background(), "6 * 7")
		fmt.Print(err, "; ", after.Answer)
	default:
		goleak.VerifyTestMain(m)
	}
}

const uninterruptible = "Array.prototype.indexOf.call({length: 2 ** 53 - 1}, 1)"

var inWorker = js.Sandbox{Command: []string{os.Args[0], "worker"}}

func TestAWorkerRunsProgramsAndTheirCalls(t *testing.T) {
	got, err := inWorker.EvaluateWithTools(t.Context(), "tools.orders().length + tools.echo({n: 1}).n", someTools)
	require.NoError(t, err)
	assert.Equal(t, "3", got.Answer)
	assertErrors(t, inWorker, map[string]string{"0 / 0": "NaN"})
}

func TestTheHostsTimeZoneDoesNotShow(t *testing.T) {
	env, err := exec.LookPath("env")
	if err != nil {
		t.Skip(err)
	}
	assertAnswers(t, js.Sandbox{Command: append([]string{env, "TZ=EST5EDT"}, inWorker.Command...)}, inUTC)
}

func TestAProgramThatCannotBeInterruptedStillReturns(t *testing.T) {
	killed := inWorker
	killed.Timeout = 200 * time.Millisecond
	assertErrors(t, killed, map[string]string{uninterruptible: "too long"})

	said, err := exec.CommandContext(t.Context(), os.Args[0], "stuck-host").Output()
	require.NoError(t, err)
	assert.Equal(t, "it took too long: over 50ms; 42", string(said))
}

// The system closes the pipes of a parent that is killed.
func TestAWorkerEndsWithItsInput(t *testing.T) {
	worker := exec.CommandContext(t.Context(), os.Args[0], "worker")
	in, err := worker.StdinPipe()
	require.NoError(t, err)
	out, err := worker.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, worker.Start())

	_, err = fmt.Fprintf(in, `{"Code": "tools.begin(); %s", "Tools": [{"Name": "begin"}], "MaxMemory": 9999999, "MaxOutput": 99}`, uninterruptible)
	require.NoError(t, err)
	call, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, call, "begin")
	_, err = io.WriteString(in, "{}")
	require.NoError(t, err)

	require.NoError(t, in.Close())
	assert.NoError(t, worker.Wait())
}

func TestACommandThatIsNoWorker(t *testing.T) {
	assertErrors(t, js.Sandbox{Command: []string{"no-such-command"}}, map[string]string{"1": "correct Sandbox.Command"})
	assertErrors(t, js.Sandbox{Command: []string{os.Args[0], "-test.run=^$"}}, map[string]string{"1": "prints something of its own"})
}

func BenchmarkSandbox(b *testing.B) {
	const code = "const answer = ['pear', 'fig', 'apple'].sort().join(' ')"
	for _, where := range []struct {
		name    string
		sandbox js.Sandbox
	}{{"in process", js.Sandbox{}}, {"in a worker", inWorker}} {
		for _, atOnce := range []int{1, 200} {
			b.Run(fmt.Sprint(where.name, "/", atOnce), func(b *testing.B) {
				for b.Loop() {
					var all sync.WaitGroup
					for range atOnce {
						all.Go(func() {
							_, err := where.sandbox.Evaluate(b.Context(), code)
							assert.NoError(b, err)
						})
					}
					all.Wait()
				}
			})
		}
	}
	for _, calls := range []int{100, 1000} {
		b.Run(fmt.Sprint("tool calls/", calls), func(b *testing.B) {
			for b.Loop() {
				loop := fmt.Sprintf("for (let n = 0; n < %d; n++) answer = tools.echo({n}).n", calls)
				_, err := js.Sandbox{}.EvaluateWithTools(b.Context(), loop, someTools)
				require.NoError(b, err)
			}
		})
	}
}
