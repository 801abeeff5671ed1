// Package interop tests the gateway with other people's clients and the pages in a real
// browser, and measures the library beside a peer. It is a module of its own, so that
// nobody who imports the library gets these dependencies.
package interop
