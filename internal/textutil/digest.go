package textutil

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest returns 32 hexadecimal digits that identify data: the first half of its SHA-256.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	var digits [32]byte
	hex.Encode(digits[:], sum[:16])
	return string(digits[:])
}
