package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// markup matches what Markdown could act on. An underscore between two letters or digits is inert.
var markup = lazy.Regexp("[\\pL\\pN](?:_+[\\pL\\pN]+)+|[\\\\`*_\\[\\]<>|~&$#]")

// Markdown spells text so that it shows as itself within a line or a table cell.
func Markdown(text string) string {
	return markup().ReplaceAllStringFunc(escape(text, ""), func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

// Duration spells how long work took: "38 ms", "1.2 s".
func Duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// Age spells a span in its largest unit: "6 days", "3 minutes".
func Age(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return diag.Count(int(d.Hours()/24), "day")
	case d >= time.Hour:
		return diag.Count(int(d.Hours()), "hour")
	case d >= time.Minute:
		return diag.Count(int(d.Minutes()), "minute")
	}
	return diag.Count(max(0, int(d.Seconds())), "second")
}

// Some lists the first few names: "a, b, c and 4 more".
func Some(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:few], ", "), diag.Number(len(names)-few))
}
