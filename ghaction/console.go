package ghaction

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// mostAnnotations is how many of a level GitHub shows for one step.
const mostAnnotations = 10

// fenced runs work while the runner obeys no command in what is printed to log.
func fenced(log io.Writer, work func()) {
	token := rand.Text()
	fmt.Fprintf(log, "::stop-commands::%s\n", token)
	// A script may have left its last line open.
	defer fmt.Fprintf(log, "\n::%s::\n", token)
	work()
}

var (
	dataEscaper     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	// commandStart matches what the runner obeys at the start of a line, where it skips any white space.
	commandStart = lazy.Regexp(`((?:^|[\r\n])[\s\v\x{85}\pZ]*:):`)
)

// disarm makes a text safe to print outside a fence.
func disarm(text string) string {
	return strings.ReplaceAll(commandStart().ReplaceAllString(text, "$1 :"), "##[", "## [")
}

// annotate prints an annotation for each fault. They must be disarmed.
func annotate(log io.Writer, faults diag.List) {
	for i, fault := range faults {
		if i == mostAnnotations-1 && len(faults) > mostAnnotations {
			fmt.Fprintf(log, "::error::%s more; the log and the summary list them\n", diag.Count(len(faults)-i, "fault"))
			return
		}
		var place string
		if fault.File != "" {
			place = "file=" + propertyEscaper.Replace(fault.File) + ","
			if fault.Line > 0 {
				place += fmt.Sprintf("line=%d,", fault.Line)
			}
		}
		lines := append([]string{fault.Message + " [" + string(fault.Type) + "]"}, fault.Details...)
		if fault.Hint != "" {
			lines = append(lines, "hint: "+fault.Hint)
		}
		fmt.Fprintf(log, "::error %stitle=%s::%s\n", place, fault.Type, dataEscaper.Replace(strings.Join(lines, "\n")))
	}
}

func warn(log io.Writer, message string) {
	fmt.Fprintf(log, "::warning::%s\n", dataEscaper.Replace(disarm(message)))
}
