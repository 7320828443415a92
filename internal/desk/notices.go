package desk

import (
	"cmp"

	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/team/pulse"
)

var noticeLabels = map[string]string{
	pulse.Inhale:  "new elsewhere",
	pulse.Exhale:  "not shared",
	pulse.Echo:    "your note",
	pulse.Stale:   "not built yet",
	pulse.Failed:  "build failed",
	pulse.Offline: "no connection",
}

// noticeLabel is a notice's class, for someone who has not read the manual.
func noticeLabel(class string) string { return cmp.Or(noticeLabels[class], class) }

var command = lazy.Regexp("[:;] (run|try) `.*")

// Told is a notice as this desk words it. One that follows leaves out the command, since nobody works in its clone.
func (f *frame) Told(message string) string {
	if !f.Follows {
		return message
	}
	return command().ReplaceAllString(message, "")
}

// Unbuilt says why there are no tables to show.
func (f *frame) Unbuilt() string {
	if f.Follows {
		return "this desk waits for a first release"
	}
	return f.KLS.Behind()
}
