package request

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheWeightsOfVersion2NeverChange(t *testing.T) {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(weightsText, "\r", "")))
	assert.Equal(t, "a87e7b61bfa740de", fmt.Sprintf("%x", sum[:8]), "new weights belong to a new version of the defaults")
}
