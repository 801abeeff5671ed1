package gateway

import "sync"

// recentItems has the latest output items of the Responses API by their IDs, which cannot be
// guessed. Unless a request turns "store" off, its client may send an ID in place of an item.
type recentItems struct {
	mu           sync.Mutex
	newer, older map[string][]byte
	newerBytes   int
}

const (
	generationBytes = 4 << 20 // of newer; when that is full, older is forgotten
	entryBytes      = 100     // beside the item
)

func (r *recentItems) keep(id string, item []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || r.newerBytes > generationBytes {
		r.newer, r.older, r.newerBytes = map[string][]byte{}, r.newer, 0
	}
	r.newer[id] = item
	r.newerBytes += len(item) + entryBytes
}

// find returns nil for an item that is forgotten. One that is found is kept anew.
func (r *recentItems) find(id string) []byte {
	r.mu.Lock()
	newer, older := r.newer[id], r.older[id]
	r.mu.Unlock()
	if newer != nil || older == nil {
		return newer
	}
	r.keep(id, older)
	return older
}
