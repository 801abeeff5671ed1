package reasoning

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/llm"
)

// inputs returns a digest of each thing that the user has asked about, by the name of its
// field. Instructions, prompts and tools are not among them, since those change with a deploy.
// The digests are stored, so the way that they are made never changes.
func (t *Task) inputs() map[string]string {
	var turns, passages []string
	_, messages := chat.CutInstructions(t.History)
	for _, m := range messages {
		images := digest(imageParts(m.Images)...)
		turns = append(turns, string(m.Role), m.Content, chat.DescribeCalls(m.ToolCalls), images)
	}
	for _, p := range t.Passages {
		passages = append(passages, p.ID, p.Text)
	}
	inputs := map[string]string{"Question": digest(t.Question)}
	lists := map[string][]string{"History": turns, "Passages": passages, "Images": imageParts(t.Images)}
	for name, parts := range lists {
		if len(parts) > 0 {
			inputs[name] = digest(parts...)
		}
	}
	if t.Document != "" {
		inputs["Document"] = digest(t.Document)
	}
	return inputs
}

func imageParts(images []llm.Image) (parts []string) {
	for _, image := range images {
		parts = append(parts, fmt.Sprintf("%x", sha256.Sum256(image.Data)), image.URL)
	}
	return parts
}

// digest identifies some texts, also after JSON has replaced what is not UTF-8 in them.
func digest(texts ...string) string {
	data := make([]byte, 0, 256)
	for _, text := range texts {
		text = strings.Map(func(r rune) rune { return r }, text) // replaces each bad byte, as JSON does
		data = append(append(strconv.AppendInt(data, int64(len(text)), 10), ':'), text...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// changedInputs names the inputs in which two tasks differ.
func changedInputs(was, is map[string]string) (names []string) {
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was[name] != is[name] {
			names = append(names, "Task."+name)
		}
	}
	return names
}
