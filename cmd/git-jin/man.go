package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"

	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func init() {
	register(&verb{
		name: "man-pages", group: groupUpkeep, args: "DIR", hidden: true,
		summary:  "Write git-jin.1, and a man page for each verb",
		examples: []string{"git jin man-pages ~/.local/share/man/man1"},
		run:      func(c *call) error { return writeManPages(c.arg(0)) },
	})
}

func writeManPages(dir string) error {
	root := describe("git jin", rootVerb())
	for _, t := range root.Verbs {
		if err := writeManPage(filepath.Join(dir, "git-jin-"+t.Name+".1"), t, "verb.md"); err != nil {
			return err
		}
	}
	return writeManPage(filepath.Join(dir, "git-jin.1"), root, "overview.md")
}

func writeManPage(path string, t *topic, layout string) error {
	markdown, err := t.render(layout)
	if err != nil {
		return err
	}
	return files.Write(path, []byte(roff(markdown)))
}

var (
	// Left alone, a dash and a quote turn into typographic ones, which no shell takes.
	// The first two pairs keep what is escaped already.
	roffEscapes = strings.NewReplacer(`\\`, `\\`, `\-`, `\-`, "-", `\-`, "'", `\(aq`, "~", `\(ti`, "^", `\(ha`)
	// Only ASCII is safe in every formatter.
	notASCII     = lazy.Regexp(`[^\x00-\x7f]`)
	codeOrMarkup = lazy.Regexp("`[^`]*`|[<*]")
)

func roff(markdown string) string {
	page := roffEscapes.Replace(string(md2man.Render([]byte(markdown))))
	page = strings.Replace(page, ".SH ", ".nh\n.ad l\n.SH ", 1) // no hyphenation, and a ragged right edge
	return notASCII().ReplaceAllStringFunc(page, func(s string) string { return fmt.Sprintf(`\[u%04X]`, []rune(s)[0]) })
}

// markdownProse escapes what Markdown would take for markup, outside back quotes.
func markdownProse(text string) string {
	return codeOrMarkup().ReplaceAllStringFunc(text, func(s string) string {
		if len(s) == 1 {
			return `\` + s
		}
		return s
	})
}
