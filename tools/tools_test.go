package tools

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type reply = testkit.Reply

// use returns a tool's result, or "Error: " and its error.
func use(t *testing.T, tool reasoning.Tool, value string) string {
	t.Helper()
	require.True(t, tool.ReadOnly)
	args, _ := json.Marshal(map[string]string{"expression": value, "query": value, "url": value})
	out, err := tool.Func(t.Context(), args)
	if err != nil {
		assert.Empty(t, out)
		return "Error: " + err.Error()
	}
	return out
}

func TestCalculator(t *testing.T) {
	for expr, want := range map[string]string{
		"0.1 + 0.2": "0.3", "(3 + 4) * 2^5": "224", "2 ** 100": "1267650600228229401496703205376", "1/3 + 1/4": "7/12, about 0.583333333333333",
		"-2^2": "-4", "2^3^2": "512", "10 - 3 - 2": "5", "12 / 3 / 2": "2", "15% of 240": "36", "$1,200 × 3 =": "3600", "20!": "2432902008176640000",
		"sqrt(16)": "4", "sqrt(2)": "about 1.4142135623731", "2 * pi": "about 6.28318530717959", "5-3": "2",
	} {
		assert.Equal(t, want, use(t, Calculator(), expr), expr)
	}
	for _, expr := range []string{"", "1/0", "9^9^9", "99999!", "x + 1", "sqrt(-1)", "10 % 3", "100 % (3+4)", "10% -3", "1e999999", `__import__("os")`, strings.Repeat("(", 500) + "1", "1 2"} {
		assert.Contains(t, use(t, Calculator(), expr), "Error: ", expr)
	}
}

func FuzzCalculator(f *testing.F) {
	f.Add("((9^999)^999)^999")
	f.Add("sqrt(900!)^-9999/0.0")
	f.Fuzz(func(t *testing.T, expr string) { require.Less(t, len(use(t, Calculator(), expr)), 20_000) })
}

func TestWikipedia(t *testing.T) {
	hits := reply{Body: `{"query":{"search":[{"title":"Lima","pageid":7},{"title":"Lima bean","pageid":8}]}}`}
	page := reply{Body: `{"query":{"pages":{"7":{"extract":"<p><b>Lima</b> is big &amp; dry.</p>"}}}}`}
	srv := testkit.StartServer(t, reply{Status: 429, Header: map[string]string{"Retry-After": "0"}}, hits, page)
	assert.Equal(t, "Lima: Lima is big & dry.\nOther articles: Lima bean", use(t, Wikipedia(WikipediaConfig{BaseURL: srv.URL}), "a&action=edit"))
	asked := srv.Requests()[1]
	assert.Equal(t, "/w/api.php", asked.URL.Path)
	assert.Equal(t, "a&action=edit", asked.URL.Query().Get("srsearch"))
	assert.Equal(t, []string{"query"}, asked.URL.Query()["action"])
	assert.Regexp(t, `^\S+/\d+ \(http.*\)$`, asked.Header.Get("User-Agent"))

	for want, replies := range map[string][]reply{
		`suggests "lima"`: {{Body: `{"query":{"search":[],"searchinfo":{"suggestion":"lima"}}}`}}, "no article": {{Body: `{"query":{}}`}},
		"too long": {{Body: `{"error":{"code":"x","info":"too long"}}`}}, "403": {{Status: 403, Body: "<html>"}}, "not JSON": {{Body: "<html>"}},
		"429": {{Status: 429, Header: map[string]string{"Retry-After": "0"}}}, "no text": {hits, {Body: `{"query":{"pages":{}}}`}},
	} {
		assert.Regexp(t, "^Error: .*"+want, use(t, Wikipedia(WikipediaConfig{BaseURL: testkit.StartServer(t, replies...).URL}), "lima"))
	}
}

func TestSearch(t *testing.T) {
	srv := testkit.StartServer(t, reply{Body: `{"results":[{"url":null,"title":"A","content":"a\nb"},{"url":"http://example.com","title":"B","content":"c"},{"title":"C"}]}`})
	assert.Equal(t, "1. A\na b\n2. B http://example.com\nc", use(t, Search(SearchConfig{BaseURL: srv.URL, MaxResults: 2}), "q"))
	assert.Equal(t, "/search?format=json&q=q", srv.Requests()[0].URL.String())
	assert.NotContains(t, srv.Requests()[0].Header.Get("User-Agent"), "Go-http-client")

	long := "http://example.com/" + strings.Repeat("a", 500)
	assert.Contains(t, use(t, Search(SearchConfig{BaseURL: testkit.StartServer(t, reply{Body: `{"results":[{"url":"` + long + `"}]}`}).URL}), "q"), long)

	for want, r := range map[string]reply{
		"settings.yml": {Status: 403}, "nothing was found": {Body: `{"results":[]}`}, "302": {Status: 302, Header: map[string]string{"Location": srv.URL}},
		"timeout": {Body: `{"results":[],"unresponsive_engines":[["bing","timeout"]]}`},
	} {
		assert.Regexp(t, "^Error: .*"+want, use(t, Search(SearchConfig{BaseURL: testkit.StartServer(t, r).URL}), "!!g q"))
	}
	assert.Len(t, srv.Requests(), 1, "no redirect is followed")
	assert.Contains(t, use(t, Search(SearchConfig{}), "q"), "BaseURL")
}

var local = FetchConfig{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, MaxBytes: 10_000}

func TestFetch(t *testing.T) {
	as := func(kind, body string) reply {
		return reply{Header: map[string]string{"Content-Type": kind}, Body: body}
	}
	var bomb strings.Builder
	z := gzip.NewWriter(&bomb)
	fmt.Fprint(z, strings.Repeat("a", 1<<20))
	require.NoError(t, z.Close())
	for want, r := range map[string]reply{
		"^T\n\nOne two & 10\\^3 < x_y\n\n \\| a \\| b$": as("text/html",
			"<title>T</title><style>p{}</style><script>x<y</script><p>One\n<b>t</b>wo &amp; 10<sup>3</sup> &lt; <a href=/x>x_y</a><!-- c --><table><tr><td>a<td>b"),
		"^```\nif x:\n  y &lt;\n```\n\n\\$8$": as("text/html", "<div hidden><div>a</div>b</div><pre>if x:\n  y &amp;lt;</pre><del>$10</del>$8"),
		"Error: .*512":                        as("text/html", strings.Repeat("<div>", 600)),
		"^café$":                              as("text/plain; charset=iso-8859-1", "caf\xe9"),
		"a café$":                             as("text/html", strings.Repeat("a", 2000)+" café"),
		`^{"a":1}$`:                           as("application/json", `{"a":1}`),
		"Error: .*not text":                   as("image/png", "x"),
		"Error: .*JavaScript":                 as("text/html", "<script>app()</script>"),
		"Error: .*404":                        {Status: 404, Body: "Not here"},
		"Error: .*over 10000":                 {Header: map[string]string{"Content-Encoding": "gzip"}, Body: bomb.String()},
		"Error: .*redirects":                  {Status: 302, Header: map[string]string{"Location": "/"}},
	} {
		assert.Regexp(t, want, use(t, Fetch(local), testkit.StartServer(t, r).URL))
	}
	assert.Contains(t, use(t, Fetch(local), "file:///notes.txt"), "must start with http")
	slow := local
	slow.Timeout = time.Millisecond
	assert.Regexp(t, "(?i)deadline|timeout", use(t, Fetch(slow), testkit.StartServer(t, reply{Stall: true}).URL))
}

func TestFetchRefusesLoopbackAlsoAfterARedirect(t *testing.T) {
	srv := testkit.StartServer(t, reply{Body: "private"})
	assert.Contains(t, use(t, Fetch(FetchConfig{}), srv.URL), "private address")
	assert.Empty(t, srv.Requests())

	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has one loopback address")
	}
	other := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	other.Listener.Close()
	other.Listener = listener
	other.Start()
	defer other.Close()
	assert.Contains(t, use(t, Fetch(local), testkit.StartServer(t, reply{Status: 302, Header: map[string]string{"Location": other.URL}}).URL), "private address")
}

// Nothing is dialled here: the guard is only asked.
func TestTheGuard(t *testing.T) {
	for ip := range strings.FieldsSeq("127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 255.255.255.255 224.0.0.1 " +
		":: ::1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1") {
		assert.Error(t, FetchConfig{}.guard(net.JoinHostPort(ip, "80")), ip)
	}
	for _, ip := range []string{"93.184.216.34", "2606:2800:220:1::1"} {
		assert.NoError(t, FetchConfig{}.guard(net.JoinHostPort(ip, "443")), ip)
	}
}
