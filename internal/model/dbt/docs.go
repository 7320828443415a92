package dbt

import (
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// docBlock is a {% docs %} block of a Markdown file.
type docBlock struct {
	file, text string
	line       int
}

var docsBlock = lazy.Regexp(`(?s)\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}`)

func (r *rendering) doc(c *jinja.Call) (jinja.Value, error) {
	if r.docs == nil {
		r.readDocs()
	}
	name := c.Text(c.Or(1, c.Args[0]))
	block, ok := r.docs[r.root.name+"."+name]
	if c.Has(1) {
		block, ok = r.docs[c.Text(c.Args[0])+"."+name]
	}
	if !ok {
		block, ok = r.docs[name]
	}
	if !ok {
		return nil, failure("there is no docs block %s", name).
			WithHint("%s", diag.Suggest(name, slices.Sorted(maps.Keys(r.docs)), "add {% docs "+name+" %} to a .md file among the models"))
	}
	template, err := r.parse(block.file, block.line, block.text)
	if err != nil {
		return nil, err
	}
	output, err := template.Render(r.ctx, func(string) (jinja.Value, bool) { return nil, false })
	return strings.TrimSpace(output.Text), r.limitWait(err)
}

func (l *loader) readDocs() {
	l.docs = map[string]docBlock{}
	var files []file
	for _, r := range slices.Backward(l.roots) { // the tenant's blocks come last, and so win
		files = append(files, l.files(r, r.docsPaths, ".md")...)
	}
	for _, f := range files {
		text, err := l.read(f.path)
		l.report(err)
		line, counted := 1, 0
		for _, m := range docsBlock().FindAllStringSubmatchIndex(text, -1) {
			line, counted = line+strings.Count(text[counted:m[4]], "\n"), m[4]
			name, block := text[m[2]:m[3]], docBlock{f.path, text[m[4]:m[5]], line}
			l.docs[name], l.docs[f.root.name+"."+name] = block, block
		}
	}
}
