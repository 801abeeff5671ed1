package wire

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// ImageType returns the media type of an image that is given by its bytes.
func ImageType(im llm.Image) string {
	mediaType, _, _ := strings.Cut(cmp.Or(im.MediaType, http.DetectContentType(im.Data)), ";")
	return mediaType
}

// ImageURL returns an image's address, which for one that is given by its bytes holds those.
func ImageURL(im llm.Image) string {
	if len(im.Data) == 0 {
		return im.URL
	}
	return "data:" + ImageType(im) + ";base64," + base64.StdEncoding.EncodeToString(im.Data)
}

// Unpacked returns im by its bytes if its address holds them, and otherwise as it is.
func Unpacked(im llm.Image) llm.Image {
	head, encoded, isPacked := strings.Cut(im.URL, ";base64,")
	mediaType, isData := strings.CutPrefix(head, "data:")
	if data, err := base64.StdEncoding.DecodeString(encoded); isPacked && isData && err == nil && len(im.Data) == 0 {
		return llm.Image{Data: data, MediaType: mediaType}
	}
	return im
}
