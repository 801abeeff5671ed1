package runstate

import "context"

type formatInstructionKey struct{}

// WithFormatInstruction notes the words with which a request ends, to ask for what its schema says.
func WithFormatInstruction(ctx context.Context, words string) context.Context {
	return context.WithValue(ctx, formatInstructionKey{}, words)
}

// FormatInstruction returns those words, or "". A model that writes no text is better off without them.
func FormatInstruction(ctx context.Context) string {
	words, _ := ctx.Value(formatInstructionKey{}).(string)
	return words
}
