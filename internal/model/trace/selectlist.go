package trace

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// readSelectList returns the origins and the expression of each column. An item may give several.
func (b *block) readSelectList() []column {
	var columns []column
	written := b.asWritten(b.original).items
	for i, item := range b.original.Nodes("select_list") {
		var expression node
		if i < len(written) && !passesOn(written[i]) {
			expression = written[i]
		}
		given := b.readItem(item, expression)
		for k, c := range given {
			copies := b.namesField(item) || item.Text("class") == "STAR" && c.expression == nil
			given[k].untyped = isNull(item) || copies && b.isUntyped(c.origins)
		}
		if alias := item.Text("alias"); alias != "" && len(given) == 1 {
			b.aliases[strings.ToLower(alias)] = given[0].origins
		}
		columns = append(columns, given...)
	}
	return columns
}

func isNull(item node) bool {
	return item.Text("class") == "CONSTANT" && item.Object("value").Object("type").Text("id") == "NULL"
}

func (b *block) namesField(item node) bool {
	_, found := b.resolveField(item.Names("column_names"))
	return found
}

// isUntyped reports whether the origins are one column, and each field that has just those is a bare NULL.
func (b *block) isUntyped(origins []origin) bool {
	untyped := false
	for _, f := range b.fields {
		if slices.Equal(f.origins, origins) {
			if !f.untyped {
				return false
			}
			untyped = true
		}
	}
	return untyped
}

// passesOn reports whether an item gives columns as they are, under their own names.
func passesOn(item node) bool {
	names := item.Names("column_names")
	alias := strings.ToLower(item.Text("alias"))
	return item.Text("class") == "STAR" || len(names) > 0 && (alias == "" || alias == names[len(names)-1])
}

func (b *block) readItem(item, expression node) []column {
	if b.isPlainStar(item) {
		return b.starColumns(item, b.shownBy(item))
	}
	stars := syntax.Own(item, syntax.OfClass("STAR"))
	unnests := syntax.Own(item, func(n node) bool { return n.Function() == "unnest" || n.Function() == "unlist" })
	if len(stars)+len(unnests) == 0 {
		return []column{{origins: b.originsOf(item), expression: expression}}
	}
	names := b.namesGivenBy(item)
	if len(stars) > 0 && b.hasFields(stars[0]) {
		fields := b.chosenBy(stars[0])
		if len(fields) != len(names) { // as under * LIKE
			fields = fieldsNamed(fields, names)
		}
		if len(fields) == len(names) && len(names) > 0 {
			return b.columnsOver(item, stars[0], fields, expression)
		}
	}
	return slices.Repeat([]column{{origins: b.originsOf(item), expression: expression}}, len(names))
}

// columnsOver returns the columns of an item that is repeated for each field of a star, as in sum(COLUMNS('^q')).
func (b *block) columnsOver(item, star node, fields []field, expression node) []column {
	rest := syntax.AsNode(syntax.Clone(item))
	for _, each := range syntax.Own(rest, syntax.OfClass("STAR")) {
		each.Become(syntax.Ordinal(0))
	}
	if len(syntax.Own(item, syntax.OfClass("WINDOW"))) > 0 {
		rest = item // its window must know the columns, and takes all of them
	}
	shared := b.originsOf(rest)
	columns := b.starColumns(star, fields)
	for i := range columns {
		columns[i].origins = slices.Concat(columns[i].origins, shared)
		columns[i].expression = expression
	}
	return columns
}

// namesGivenBy binds the SELECT with the item once more, since only DuckDB knows how many columns it gives.
func (b *block) namesGivenBy(item node) []string {
	twice := maps.Clone(b.original)
	twice.Add("select_list", item)
	return b.describe(twice, nil)[len(b.describe(b.original, nil)):]
}

// hasFields is false for the star of a struct.
func (b *block) hasFields(star node) bool {
	table := star.Text("relation_name")
	return table == "" || slices.ContainsFunc(b.fields, func(f field) bool { return strings.EqualFold(f.table, table) })
}

func (b *block) isPlainStar(item node) bool {
	return item.Text("class") == "STAR" && item.Object("expr") == nil && b.hasFields(item)
}

// shownBy returns the fields of a star that it does not exclude, each with the origins that it has there.
func (b *block) shownBy(star node) []field {
	var shown []field
	table := star.Text("relation_name")
	for _, f := range b.fields {
		excluded := slices.Contains(star.Names("exclude_list"), strings.ToLower(f.name)) ||
			slices.ContainsFunc(star.Nodes("qualified_exclude_list"), func(n node) bool {
				return strings.EqualFold(n.Text("column"), f.name) && strings.EqualFold(n.Text("table"), f.table)
			})
		switch {
		case excluded:
		case table == "" && !f.merged:
			f.origins = f.bare
			shown = append(shown, f)
		case table != "" && strings.EqualFold(table, f.table):
			shown = append(shown, f)
		}
	}
	return shown
}

// chosenBy also applies the pattern, the list or the lambda of COLUMNS.
func (b *block) chosenBy(star node) []field {
	if star.Object("expr") == nil {
		return b.shownBy(star)
	}
	alone := maps.Clone(star)
	alone["alias"] = ""
	return fieldsNamed(b.shownBy(star), b.describe(syntax.SelectFrom(b.original.Object("from_table"), alone), nil))
}

// fieldsNamed takes the first field of each name that is left, or returns nil if one is missing.
func fieldsNamed(fields []field, names []string) []field {
	var named []field
	left := slices.Clone(fields)
	for _, name := range names {
		at := slices.IndexFunc(left, func(f field) bool { return strings.EqualFold(f.name, name) })
		if at < 0 {
			return nil
		}
		named = append(named, left[at])
		left = slices.Delete(left, at, at+1)
	}
	return named
}

func (b *block) starColumns(star node, fields []field) []column {
	columns := make([]column, len(fields))
	for i, f := range fields {
		columns[i].origins = f.origins
		for _, replaced := range star.Nodes("replace_list") {
			if strings.EqualFold(replaced.Text("key"), f.name) {
				columns[i] = column{origins: b.originsOf(replaced["value"]), expression: replaced.Object("value")}
			}
		}
	}
	return columns
}

// originsOf returns the input columns that an expression, or a list of them, is computed from.
func (b *block) originsOf(value any) []origin {
	var origins []origin
	if list, ok := value.([]any); ok {
		for _, item := range list {
			origins = append(origins, b.originsOf(item)...)
		}
		return origins
	}
	n := syntax.AsNode(value)
	switch n.Text("class") {
	case "COLUMN_REF":
		origins, _ = b.resolve(n.Names("column_names"))
		return origins
	case "POSITIONAL_REFERENCE":
		digits, _ := n["index"].(json.Number)
		return b.fields[min(int(must(digits.Int64())), len(b.fields))-1].origins
	case "STAR":
		return b.originsOfStar(n)
	case "WINDOW":
		return append(b.originsOf([]any{n["offset_expr"], n["default_expr"]}), b.window(n))
	case "SUBQUERY":
		if n.Text("subquery_type") == "SCALAR" {
			return b.scalar(n.Inner())
		}
		return b.originsOf(n["child"]) // the subquery of IN or EXISTS only filters
	case "FUNCTION": // DuckDB takes the x of x.lower() for a schema
		receiver := strings.Fields(strings.ToLower(n.Text("catalog")))
		if schema := strings.ToLower(n.Text("schema")); schema != "" && schema != "main" {
			origins, _ = b.resolve(append(receiver, schema))
		}
		// Anywhere else, x -> y reads the JSON in a column x.
		arguments := n.Nodes("children")
		if takesLambda().MatchString(n.Function()) && len(arguments) > 1 && arguments[1].Text("class") == "LAMBDA" {
			others := asList(slices.Concat(arguments[:1], arguments[2:]))
			return slices.Concat(origins, b.originsOf(others), b.originsOfLambda(arguments[1]))
		}
	}
	if n[syntax.BreaksTies] == true {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(n)) {
		origins = slices.Concat(origins, b.originsOf(n[key]))
	}
	return distinctOrigins(origins)
}

var takesLambda = lazy.Regexp(`^(list_|array_)?(transform|apply|filter|reduce)$`)

func (b *block) originsOfLambda(lambda node) []origin {
	around := b.parameters
	defer func() { b.parameters = around }()
	for _, parameter := range syntax.Own(lambda["lhs"], syntax.OfClass("COLUMN_REF")) {
		b.parameters = slices.Concat(b.parameters, parameter.Names("column_names"))
	}
	return b.originsOf(lambda["expr"])
}

func distinctOrigins(origins []origin) []origin {
	seen := map[origin]bool{}
	return slices.DeleteFunc(origins, func(o origin) bool {
		repeated := seen[o]
		seen[o] = true
		return repeated
	})
}

func (b *block) originsOfStar(star node) []origin {
	if !b.hasFields(star) {
		origins, _ := b.resolve([]string{strings.ToLower(star.Text("relation_name"))})
		return origins
	}
	fields := b.chosenBy(star)
	if fields == nil {
		fields = b.shownBy(star)
	}
	var origins []origin
	for _, c := range b.starColumns(star, fields) {
		origins = append(origins, c.origins...)
	}
	return origins
}

// resolve finds what a name in lower case means, in DuckDB's order. Parts after a column's name are fields of a struct.
// A name that means nothing here is a lambda's parameter.
func (b *block) resolve(names []string) (origins []origin, found bool) {
	if len(names) == 1 && slices.Contains(b.parameters, names[0]) {
		return nil, true
	}
	if origins, found = b.resolveField(names); found {
		return origins, true
	}
	alias := names[0]
	if alias == "alias" && len(names) > 1 {
		alias = names[1]
	}
	if origins, found = b.aliases[alias]; found || b.outer == nil {
		return origins, found
	}
	return b.outer.block.resolve(names)
}

func (b *block) resolveField(names []string) (origins []origin, found bool) {
	starts := func(parts ...string) bool {
		return len(names) >= len(parts) && slices.EqualFunc(names[:len(parts)], parts, strings.EqualFold)
	}
	for _, f := range b.fields {
		if starts(f.table, f.name) || starts(f.schema, f.table, f.name) {
			return f.origins, true
		}
	}
	for _, f := range b.fields {
		if starts(f.name) && !f.merged {
			return f.bare, true
		}
	}
	for _, f := range b.fields {
		if len(names) == 1 && starts(f.table) { // the whole row, as a struct
			origins = append(origins, f.origins...)
			found = true
		}
	}
	return origins, found
}
