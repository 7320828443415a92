package dbt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func (l *loader) seedFile(name string) (file, bool) {
	if l.seedFiles == nil {
		l.seedFiles = []file{}
		for _, r := range l.roots {
			l.seedFiles = append(l.seedFiles, l.files(r, r.seedPaths, ".csv")...)
		}
	}
	i := slices.IndexFunc(l.seedFiles, func(f file) bool { return strings.EqualFold(f.stem(), name) })
	if i < 0 {
		return file{}, false
	}
	return l.seedFiles[i], true
}

// seedSettings are what the project says of the seed with a source table's name.
// Its file need not be in the AFS any longer, since it is pinned. A table that
// neither a file nor any YAML calls a seed has none.
func (l *loader) seedSettings(name string) settings {
	home, place := l.own, placeOf(l.own.get("seeds", l.own.name), name)
	if f, ok := l.seedFile(name); ok {
		home, place = f.root, append(slices.Clone(f.folders), f.stem())
	}
	if place == nil && !slices.ContainsFunc(l.properties.seeds, func(e entry) bool { return strings.EqualFold(e.name, name) }) {
		return settings{}
	}
	all := home.settings("seeds", place...)
	for _, entry := range l.properties.seeds {
		if strings.EqualFold(entry.name, name) {
			all.addAll(entry.get("config"))
		}
	}
	return all.under(home.overrides("seeds", place...))
}

var sqlType = lazy.Regexp(`^[a-z][a-z0-9_ ]*(\( *\d+ *(, *\d+ *)?\))?(\[\])?$`)

// wantsBareSeed reports whether release 0.1.0 gave a model's ref() a seed's own columns alone.
func (r *rendering) wantsBareSeed(source Source) bool {
	_, isSeed := r.seedFile(source.Table)
	mentions := func(word string) bool { return strings.Contains(r.text, word) }
	name := strings.ToLower(source.Table)
	return isSeed && r.current != nil && !mentions(name+".") && !mentions(name+`".`) && !namesLineage().MatchString(r.text)
}

var namesLineage = lazy.Regexp(`\b(` + strings.Join(rule.Lineage, "|") + `)\b`)

// seed is the relation of a source table, cast to the column_types that the
// project gives a seed of its name. A bare one lacks the lineage columns.
func (l *loader) seed(source Source, bare bool) (jinja.Value, error) {
	all := l.seedSettings(source.Table)
	l.refuseHooks(all)
	var columns []string
	types := map[string]node{}
	for _, setting := range all["column_types"] {
		for column, n := range setting.entries() {
			column = strings.ToLower(column)
			if types[column].yaml == nil {
				columns = append(columns, column)
			}
			types[column] = n
		}
	}
	var casts []string
	for _, column := range columns {
		cast, err := l.cast(source, column, types[column])
		if err != nil {
			return nil, err
		} else if cast != "" {
			casts = append(casts, cast)
		}
	}
	changes := ""
	if bare {
		changes = " exclude (" + strings.Join(rule.Lineage, ", ") + ")"
	}
	if len(casts) > 0 {
		changes += " replace (" + strings.Join(casts, ", ") + ")"
	}
	if changes == "" {
		return relation(source.Name, source.SQL()), nil
	}
	return relation(source.Name, fmt.Sprintf("(select *%s from %s)", changes, source.SQL())), nil
}

// cast is the item of a REPLACE list that gives a column its declared type, or "" where it has it.
func (l *loader) cast(source Source, column string, declared node) (string, error) {
	wanted := strings.ToLower(l.textOf(setting{node: declared}))
	if !sqlType().MatchString(wanted) {
		return "", declared.invalid("%q is not a column type", wanted).WithHint("use one of DuckDB's, such as varchar or decimal(18,2)")
	}
	column, spec := l.pinnedColumn(source, column)
	pinned := spec.Type
	base, _, _ := strings.Cut(wanted, "(")
	if slices.Contains([]string{"text", "varchar", "string", "char", "character varying"}, strings.TrimSpace(base)) {
		// Of the converted types, only a whole number turns back into the text that the file has.
		wanted = "text"
		if pinned != "text" && (!rule.HoldsWholes(pinned) || spec.Padded) {
			return "", declared.invalid("the column %s of %s is text here, but is pinned as %s", column, source, pinned).
				WithHint("in pipeline.yml, set its type to text")
		}
	}
	if strings.ReplaceAll(wanted, " ", "") == pinned {
		return "", nil
	}
	return fmt.Sprintf("cast(%s as %s) as %[1]s", duck.Ident(column), wanted), nil
}

// pinnedColumn gives a column's name as the contract spells it, and its type there.
func (l *loader) pinnedColumn(source Source, column string) (string, afs.Column) {
	for _, channel := range l.contract.Channels {
		i := slices.IndexFunc(channel.Files, func(f *afs.File) bool { return f.ID == source.File })
		if channel.ID != source.Schema || i < 0 {
			continue
		}
		for name, c := range channel.Files[i].Expected.Columns {
			if strings.EqualFold(name, column) {
				return name, c
			}
		}
	}
	return column, afs.Column{Type: "text"}
}

// seedsAliased finds the pinned seeds whose table has another name in dbt, under which a source knows them.
func (l *loader) seedsAliased(alias string) (found []Source) {
	for _, source := range l.sources {
		if strings.EqualFold(l.textOf(l.seedSettings(source.Table).last("alias")), alias) {
			found = append(found, source)
		}
	}
	return found
}
