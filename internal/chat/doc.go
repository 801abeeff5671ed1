// Package chat splits, shortens and compacts the messages of a chat.
package chat
