package cli

import (
	"cmp"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/internal/runstate"
)

// keyVariable holds the key that the gateway's clients must send. It is no flag, since
// every user of a machine can read those.
const keyVariable = "REASONING_API_KEY"

func (c *common) serve() *cobra.Command {
	h := &gateway.Handler{}
	var addr string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the strategies to Ollama, OpenAI and Anthropic clients",
		Long: "Serve the strategies to Ollama, OpenAI and Anthropic clients, which ask for a model such as\n" +
			"qwen3:8b+consistency. If " + keyVariable + " is set, they must send it as their key.",
		Example: "  reason serve\n  OLLAMA_HOST=127.0.0.1:11435 ollama run qwen3:8b+cot",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		s, err := c.open(ctx, cmd)
		if err != nil {
			return err
		}
		defer s.Close()
		if s.strategy != "" {
			return usagef("for serve, --model takes no strategy: each client names its own")
		}
		g := s.file.Gateway
		if h.APIKey = strings.TrimSpace(os.Getenv(cmp.Or(g.APIKeyEnv, keyVariable))); h.APIKey == "" && g.APIKeyEnv != "" {
			return usagef("the variable that gateway.api_key_env names is not set; put the gateway's key in it")
		}
		h.Engine, h.NoAuth = s.Engine, h.NoAuth || g.NoAuth
		if h.Hosts, h.Origins = append(g.Hosts, h.Hosts...), append(g.Origins, h.Origins...); h.Models == nil {
			h.Models = g.Models
		}
		h.ShowWorking, h.AllowTrace = h.ShowWorking || g.ShowWorking, h.AllowTrace || g.AllowTrace
		h.Options, h.MaxParts = append(g.Options, h.Options...), cmp.Or(h.MaxParts, g.MaxParts)
		h.MaxRequests, h.MaxBodyBytes = cmp.Or(h.MaxRequests, g.MaxRequests), cmp.Or(h.MaxBodyBytes, g.MaxBodyBytes)
		if h.MaxRequests < 0 || h.MaxBodyBytes < 0 || h.MaxParts < 0 {
			return usagef("the limits on requests and their size cannot be negative")
		}
		h.Logger = slog.New(slog.NewJSONHandler(s.err, nil))
		if c.debug {
			h.Logger = slog.New(slog.NewJSONHandler(s.err, &slog.HandlerOptions{Level: slog.LevelDebug}))
			h.Engine.Logger = h.Logger
		}
		h.Embedder = s.Models.Embedder
		stopTelemetry, err := exportTelemetry(ctx, h.Engine, h.Logger)
		if err != nil {
			return err
		}
		defer stopTelemetry()
		listener, err := h.Listen(cmp.Or(addr, g.Addr, "127.0.0.1:11435"))
		if err != nil {
			return usageError(err)
		}
		upstream := "the program's own"
		if s.Models.Server != nil {
			upstream = s.Models.Server.Host()
		}
		// OLLAMA_HOST is set to the gateway for its clients, and may still be set here.
		if own := listener.Addr().(*net.TCPAddr); leadsTo(upstream, own) {
			listener.Close()
			return usagef("the model's server would be the gateway itself, at %s; give --base-url, or another --addr", own)
		}
		h.Logger.Info("gateway listening", "url", "http://"+listener.Addr().String(), "upstream", upstream, "needs_key", h.APIKey != "")
		err = h.Serve(runstate.WithPublicExamples(ctx, config.DefaultExamples), listener)
		h.Logger.Info("gateway stopped")
		return err
	}
	f := cmd.Flags()
	f.StringVar(&addr, "addr", "", "the `HOST:PORT` to listen on (default 127.0.0.1:11435)")
	f.BoolVar(&h.NoAuth, "no-auth", false, "serve other machines without a key")
	f.StringSliceVar(&h.Models, "allow-model", nil, "the only models that clients may use (default: any of the server's)")
	f.StringSliceVar(&h.Hosts, "allow-host", nil, "names beside localhost by which it may be reached without a key")
	f.StringSliceVar(&h.Origins, "allow-origin", nil, "web pages that may call it, such as https://chat.example.com")
	f.BoolVar(&h.ShowWorking, "show-working", false, "show clients all of a run's working and errors, with the results of tools")
	f.BoolVar(&h.AllowTrace, "allow-trace", false, "let clients ask for the whole trace, with its passages and examples")
	f.StringSliceVar(&h.Options, "allow-option", nil, "members of a request that go on to the model's server, beside those that only shape one reply")
	f.IntVar(&h.MaxRequests, "max-requests", 0, "how many requests are served at once (default 1024)")
	f.Int64Var(&h.MaxBodyBytes, "max-body-bytes", 0, "the largest request (default 16 MiB)")
	f.IntVar(&h.MaxParts, "max-parts", 0, "the most JSON values in a request (default 250000)")
	f.Bool("after-tools", true, "")
	_ = f.MarkHidden("after-tools") // it is always on
	c.addRunFlags(cmd)
	return cmd
}

func leadsTo(address string, own *net.TCPAddr) bool {
	host, port, _ := net.SplitHostPort(strings.Replace(address, "localhost", "127.0.0.1", 1))
	ip := net.ParseIP(host)
	return port == strconv.Itoa(own.Port) && (ip.Equal(own.IP) || own.IP.IsUnspecified() && (ip.IsLoopback() || ip.IsUnspecified()))
}
