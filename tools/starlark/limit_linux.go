package starlark

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory has the kernel refuse this process more than so many further bytes. The
// limit is on data and not on addresses, of which Go reserves far more than it uses.
func limitMemory(bytes uint64) error {
	var skip, pages uint64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &pages) // without it the limit is a little tighter
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, bytes+pages*uint64(os.Getpagesize()))
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}
