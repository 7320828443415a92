package dbt

import (
	"path"
	"slices"
	"sync"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func (l *loader) readMacros(r *root) {
	folders := slices.Clone(r.macroPaths)
	for _, folder := range r.testPaths {
		folders = append(folders, path.Join(folder, genericTests))
	}
	for _, f := range l.files(r, folders, ".sql") {
		text, err := l.read(f.path)
		l.report(err)
		if r.tenant == nil {
			l.parseMacros(f, text)
			continue
		}
		parse := sync.OnceFunc(func() { l.parseMacros(f, text) })
		for _, name := range macrosIn(text) {
			r.unparsed[name] = append(r.unparsed[name], parse)
		}
	}
	if m := r.macros["generate_database_name"]; m != nil {
		l.report(failure("generate_database_name is not supported").At(m.File, m.Line).WithHint("remove it: all models are in one file"))
	}
}

func (l *loader) parseMacros(f file, text string) {
	template, err := l.parse(f.path, 1, text)
	if err != nil {
		l.report(err)
		f.root.keepUnreadable(text)
		return
	}
	for _, m := range template.Macros {
		if other := f.root.macros[m.Name]; other != nil {
			l.report(failure("the macro %s is also defined at %s:%d", m.Name, other.File, other.Line).At(m.File, m.Line).WithHint("rename one"))
		}
		f.root.macros[m.Name] = m
	}
}

// macro finds one of the root's own macros. A project uses few of its packages' files, so each is parsed only now.
func (p *root) macro(name string) (jinja.Value, bool) {
	for _, parse := range p.unparsed[name] {
		parse()
	}
	m, ok := p.macros[name]
	if ok && m == nil {
		return jinja.NewFunc(name, "* **", func(*jinja.Call) (jinja.Value, error) {
			return nil, failure("%w", errSkipped)
		}), true
	}
	return m, ok
}

// keepUnreadable notes the macros of a file with a syntax fault, so that their callers are not blamed too.
func (p *root) keepUnreadable(text string) {
	for _, name := range macrosIn(text) {
		if p.macros[name] == nil {
			p.macros[name] = nil
		}
	}
}

// macrosIn names the macros of a text without parsing it, and so also those that are commented out.
func macrosIn(text string) (names []string) {
	for _, m := range macroStart().FindAllStringSubmatch(text, -1) {
		if m[1] == "test" {
			names = append(names, "test_"+m[2])
		} else {
			names = append(names, m[2])
		}
	}
	return names
}

var macroStart = lazy.Regexp(`\{%[-+]?\s*(macro|test)\s+(\w+)`)
