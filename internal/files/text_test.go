package files

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	for _, data := range []string{"é\nb", "\uFEFFé\r\nb", "é\rb\x1a", "\xff\xfe\xe9\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b", "é\nb\x00\x00"} {
		text, err := DecodeText([]byte(data))
		require.NoError(t, err, "%q", data)
		assert.Equal(t, "é\nb", text)
	}
}

func TestWhatIsNotTextIsRefusedWithARemedy(t *testing.T) {
	for data, want := range map[string]string{
		"a\ncaf\xe9\n": "line 2 is not in UTF-8; save", "a\x00b\x00": "not text", "%PDF-1.7": "pdftotext", "PK\x03\x04": "CSV",
		"\x1f\x8b": "gunzip", "\uFEFF \n": "empty",
	} {
		_, err := DecodeText([]byte(data))
		assert.ErrorContains(t, err, want)
	}
}
