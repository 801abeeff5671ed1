package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/reasoning/reasoning/internal/lazy"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxMessageBytes = 64 << 20
	// edgeBytes is how much is kept of each end of a longer message, to find its ID.
	edgeBytes = 256
	// stopGrace is how long a server has to end, before each harder way of stopping it.
	stopGrace = 5 * time.Second
)

// A process is a connection to a server's standard input and output. The SDK's own ends at the
// first line that it cannot read, and takes all the server's tools with it.
type process struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader

	writing sync.Mutex
	results rawResults
	stop    func() error
}

// Connect starts the command.
func (p *process) Connect(context.Context) (sdk.Connection, error) {
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.cmd.WaitDelay == 0 { // or a child of the server's that holds its standard error would keep Close waiting
		p.cmd.WaitDelay = stopGrace
	}
	p.out, p.stop = bufio.NewReaderSize(out, 64<<10), sync.OnceValue(p.shutDown)
	return p, p.cmd.Start()
}

func (p *process) SessionID() string { return "" }

func (p *process) Close() error { return p.stop() }

// shutDown takes the protocol's steps: it closes the input, terminates, and kills.
func (p *process) shutDown() error {
	terminate := time.AfterFunc(stopGrace, func() { _ = p.cmd.Process.Signal(syscall.SIGTERM) })
	defer terminate.Stop()
	kill := time.AfterFunc(2*stopGrace, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	return errors.Join(p.in.Close(), p.cmd.Wait())
}

func (p *process) Write(ctx context.Context, msg jsonrpc.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	p.results.await(ctx, msg)
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err = p.in.Write(append(data, '\n'))
	return err
}

// Read skips what is no message, such as a log line. A reply that cannot be read fails its own call.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		text, isCut, err := p.readLine()
		if msg := decode(text, isCut); msg != nil {
			p.results.deliver(msg)
			return msg, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// decode returns the message in a line, or nil.
func decode(text []byte, isCut bool) jsonrpc.Message {
	start := messageStart().FindIndex(text)
	if start == nil {
		return nil
	}
	text = text[start[0]:]
	why := "is over 64 MiB; ask for less"
	if !isCut {
		if msg, err := jsonrpc.DecodeMessage(text); err == nil {
			return msg
		}
		why = "is not valid JSON-RPC"
	}
	if id, ok := idOf(text); ok {
		return &jsonrpc.Response{ID: id, Error: errors.New("the server has handled the call, but its reply " + why)}
	}
	return nil
}

// readLine returns a line, or all the lines of an indented object. Past the limit, it drops the middle.
func (p *process) readLine() (text []byte, isCut bool, err error) {
	for {
		part, err := p.out.ReadSlice('\n')
		if text = append(text, part...); len(text) > maxMessageBytes {
			text, isCut = append(text[:edgeBytes], text[len(text)-edgeBytes:]...), true
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		isOpen := bytes.HasPrefix(text, []byte("{\n")) || bytes.HasPrefix(text, []byte("{\r\n"))
		if err != nil || !isOpen || part[0] == '}' {
			return text, isCut, err
		}
		if next, err := p.out.Peek(1); err != nil || next[0] == '{' {
			return text, isCut, err
		}
	}
}

var (
	// messageStart finds a message also after a print that had no line end.
	messageStart = lazy.Regexp(`\{\s*"(jsonrpc|id|result|error|method|params)"`)
	// Only at these places is an "id" surely a reply's own, and no part of its result.
	leadingID  = lazy.Regexp(`^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+),\s*"(?:jsonrpc|result|error)"`)
	trailingID = lazy.Regexp(`"id":\s*(\d+)\s*(?:,\s*"jsonrpc":\s*"2.0"\s*)?\}\s*$`)
)

// idOf returns the ID of a reply that cannot be decoded.
func idOf(text []byte) (jsonrpc.ID, bool) {
	head, tail := text[:min(len(text), edgeBytes)], text[max(0, len(text)-edgeBytes):]
	match := leadingID().FindSubmatch(head)
	if match == nil {
		match = trailingID().FindSubmatch(tail)
	}
	version := []byte(`"jsonrpc"`)
	if match == nil || !bytes.Contains(head, version) && !bytes.Contains(tail, version) {
		return jsonrpc.ID{}, false
	}
	number, _ := strconv.ParseFloat(string(match[1]), 64) // it is digits
	id, err := jsonrpc.MakeID(number)
	return id, err == nil
}
