// Package version says which release and which build is running.
package version

import (
	"io"
	"os"
	"sync"

	"github.com/git-jin/git-jin/internal/sys/files"
)

// Release is set by the linker for a tagged release.
var Release = "0.2.0"

// Build identifies this binary's code. Cached results are keyed by it, so that
// none outlives a fix to the code that made it.
var Build = sync.OnceValue(func() string { return files.Key(Release, startOfBinary())[:16] })

// startOfBinary holds the linker's hash of all its inputs, in ELF and in Mach-O. It is "" if it cannot be read.
func startOfBinary() string {
	path, _ := os.Executable()
	binary, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer binary.Close()
	start, _ := io.ReadAll(io.LimitReader(binary, 32<<10))
	return string(start)
}
