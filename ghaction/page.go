package ghaction

import (
	"fmt"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// The most that GitHub takes, in bytes.
const (
	maxSummary = 1 << 20
	maxNotes   = 125_000
)

// page is the Markdown of a comment, a summary or a release's notes, as blocks.
type page []string

// linked matches where GitHub would make a mention or a link, which no backslash prevents.
var linked = lazy.Regexp(`(?i)(@|\\#|\bgh-|\bwww)([\w.\\])|(:)(//)`)

// add appends blocks of Markdown, in which users' text has been through ui.Markdown.
func (p *page) add(markdown string) {
	// A space of no width breaks the pattern and does not show.
	markdown = linked().ReplaceAllString(markdown, "$1$3\u200b$2$4")
	for block := range strings.SplitSeq(markdown, "\n\n") {
		block = strings.Trim(block, "\n")
		if block != "" {
			*p = append(*p, block)
		}
	}
}

// say appends a block. The format is Markdown, and the arguments are text.
func (p *page) say(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = ui.Markdown(text)
	}
	p.add(fmt.Sprintf(format, args...))
}

func (p *page) faults(faults diag.List) {
	table := "| Place | Fault | Next step |\n|---|---|---|"
	for _, fault := range faults {
		table += fmt.Sprintf("\n| %s | `%s` %s | %s |", ui.Markdown(fault.Place()), fault.Type, ui.Markdown(fault.Message), ui.Markdown(fault.Hint))
	}
	p.add(table)
}

// within is the page in at most limit bytes. It is cut between blocks or a
// table's rows, and then says how much is missing and, with rest, where that is.
func (p page) within(limit int, rest string) string {
	whole := strings.Join(p, "\n\n") + "\n"
	if len(whole) <= limit {
		return whole
	}
	const notice = "\n*Cut here to fit GitHub's limit: %s left out. %s*\n"
	room := limit - len(notice) - len(rest) - len("999,999,999 lines")
	var kept strings.Builder
	for _, block := range p {
		block += "\n\n"
		if kept.Len()+len(block) <= room {
			kept.WriteString(block)
			continue
		}
		if strings.HasPrefix(block, "|") || strings.HasPrefix(block, "- ") {
			kept.WriteString(block[:strings.LastIndexByte(block[:room-kept.Len()], '\n')+1])
		}
		break
	}
	return kept.String() + fmt.Sprintf(notice, diag.Count(strings.Count(whole[kept.Len():], "\n"), "line"), rest)
}
