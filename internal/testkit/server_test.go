package testkit

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheServerRepeatsItsLastReplyAndKeepsRequests(t *testing.T) {
	srv := StartServer(t, Reply{Status: http.StatusTeapot}, Reply{Body: "again"})
	client := &http.Client{Transport: srv}
	for _, want := range []string{"418 ", "200 again", "200 again"} {
		resp, err := client.Post("https://vendor.invalid/v1", "", strings.NewReader(`{"model": "m"}`))
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()))
		assert.Equal(t, want, fmt.Sprint(resp.StatusCode, " ", string(body)))
	}
	last := srv.Requests()[2]
	assert.Equal(t, `"m"`, last.Field("model"))
	assert.Equal(t, "https://vendor.invalid/v1", last.Header.Get("X-Address"))
}
