package diag

import (
	"regexp"
	"strings"
	"sync"
)

// credentials matches what an address has before its host, even with a / in the password, and a password after it.
var credentials = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)(?:[^/\s:]*:\S*|[^/\s]*)(@)|([?&](?:ssl)?password=)[^&\s"]*`)
})

// withoutCredentials hides those of any address in a text. A fault may quote a command line, or what git has said.
func withoutCredentials(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return credentials().ReplaceAllString(text, "$1$3***$2")
}
