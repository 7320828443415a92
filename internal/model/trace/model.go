package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// model turns the SQL of one table, or the query that is being traced, into relations.
type model struct {
	*Tracer
	// table is nil for the traced query, whose SQL is asked and whose rows are result.
	table  *kls.Table
	asked  string
	result *relation
	// rank is above that of each model that this one reads.
	rank int
	// written has the parts of each query as the user wrote them, before ties were broken.
	written map[uintptr]written
	// relations has those that were made, by the identity of their query.
	relations map[uintptr]made
}

// made keeps its query alive, so that no other one can take the same identity.
type made struct {
	query    node
	relation *relation
}

func (t *Tracer) newModel(table *kls.Table) *model {
	rank := slices.Index(t.manifest.Tables, table)
	if table == nil {
		rank = len(t.manifest.Tables)
	}
	return &model{Tracer: t, table: table, rank: rank, written: map[uintptr]written{}, relations: map[uintptr]made{}}
}

// relationOf returns the relation of a table of the KLS. Its model is not run until a trace goes through it.
func (t *Tracer) relationOf(table *kls.Table) *relation {
	if r := t.stored[table]; r != nil {
		return r
	}
	r := &relation{table: table.Ident()}
	for _, c := range table.Columns {
		r.columns = append(r.columns, column{name: c.Name, ident: duck.Ident(c.Name)})
	}
	if table.IsView() || r.columnNamed("rowid") >= 0 { // neither has rowids of its own
		r = t.newRelation(nil, "FROM "+table.Ident())
	}
	r.stored = table
	t.stored[table] = r
	if table.SQL != "" {
		r.model = t.newModel(table)
		r.takeFrom(once(func() *route { return r.model.explain(r) }))
	}
	return r
}

// explain returns the route from a stored table to the relation that its SQL gives.
func (m *model) explain(stored *relation) (explained *route) {
	doubt := m.doubtOf(func() {
		lacking := m.heldBackOf(m.table)
		if len(lacking) > 0 {
			check(errors.New(kls.NotReleased(lacking...)))
		}
		for _, name := range m.inputsOf(m.table) {
			if m.manifest.Table(name) == nil {
				check(fmt.Errorf("this KLS holds only some tables, and lacks %s", name))
			}
		}
		sql := cmp.Or(m.table.Query, m.table.SQL)
		explained = m.match(stored, m.relation(m.prepare(sql), nil))
	})
	if doubt == "" {
		return explained
	}
	return sameRows(m.inDoubt(stored, m.inputs(), doubt))
}

// inputs returns the relations of all tables that the model reads, as far as the KLS has them.
func (m *model) inputs() []*relation {
	if m.table == nil {
		return m.tablesIn(must(m.editor.Parse(m.asked)), nil)
	}
	var inputs []*relation
	for _, name := range m.inputsOf(m.table) {
		if input := m.manifest.Table(name); input != nil {
			inputs = append(inputs, m.relationOf(input))
		}
	}
	return inputs
}

func (t *Tracer) inputsOf(table *kls.Table) []string {
	var names []string
	for _, edge := range t.manifest.Lineage {
		if edge.Name == table.Name {
			names = append(names, edge.Input)
		}
	}
	return names
}

// prepare parses the SQL, and rewrites it as a build does, so that it breaks ties in the same way.
func (m *model) prepare(sql string) node {
	facts := must(syntax.Analyse(m.ctx, m.conn, sql))
	tree := must(m.editor.Parse(sql))
	syntax.EachQuery(tree, nil, func(query node, _ syntax.Scope) { m.remember(query) })
	m.replaceTables(tree, func(table *kls.Table) *relation {
		if !table.IsView() {
			return nil
		}
		return m.relationOf(table)
	})
	sensitive := must(m.editor.Steady(tree)) || facts.Sensitive
	if !sensitive || m.table == nil && !m.SortsInputs || m.empty {
		return tree
	}
	copies := map[*relation]*relation{}
	m.replaceTables(tree, func(table *kls.Table) *relation {
		r := m.relationOf(table)
		if table.OrderedDigest != table.Digest || table.Rows < 2 {
			return nil
		}
		if copies[r] == nil {
			copies[r] = m.sortedCopy(r)
		}
		return copies[r]
	})
	return tree
}

// sortedCopy has the rows of a table that has no order of its own, in the order in which a build reads them.
func (m *model) sortedCopy(stored *relation) *relation {
	id := duck.Ident(m.newName())
	r := m.newRelation(m, "FROM (SELECT "+stored.named()+", rowid AS "+id+" FROM "+stored.table+") ORDER BY "+
		kls.TotalOrder(stored.stored.Columns))
	tags := m.takeTags(r, 1)
	r.takeFrom(fixed(byPairs(stored, "SELECT rowid AS output, "+id+" AS input FROM "+tags)))
	return r
}

// replaceTables lets a query read temporary relations in the place of tables of the KLS, under the same names.
func (m *model) replaceTables(tree node, replacement func(*kls.Table) *relation) {
	syntax.EachQuery(tree, nil, func(query node, outer syntax.Scope) {
		scope := outer.Within(query)
		syntax.Descend(query["from_table"], func(leaf node) {
			if cte, _ := scope.Find(leaf); leaf.Text("type") != "BASE_TABLE" || cte != nil {
				return
			}
			table := m.tableNamed(leaf)
			if view := m.temporary[leaf.Text("table_name")]; view != nil {
				table = view.stored
			}
			if table == nil {
				return
			}
			if _, hidesIDs := duck.ColumnNamed(table.Columns, "rowid"); hidesIDs {
				return
			}
			if r := replacement(table); r != nil {
				dropSchema(query, leaf)
				pointAt(leaf, r)
			}
		}, "subquery")
	})
}

// pointAt makes a table's name in a FROM clause mean a temporary relation.
func pointAt(leaf node, r *relation) {
	leaf["alias"] = syntax.LeafName(leaf)
	leaf["catalog_name"] = "temp"
	leaf["schema_name"] = "main"
	leaf["table_name"] = r.temporary
}

// nameOf names a temporary relation in a FROM clause.
func nameOf(r *relation, alias string) node {
	leaf := node{"type": "BASE_TABLE", "alias": alias, "table_name": r.temporary}
	pointAt(leaf, r)
	return leaf
}

// dropSchema turns schema.table.column into table.column, for a table that is about to get an alias.
func dropSchema(query, leaf node) {
	qualifier := []string{cmp.Or(leaf.Text("schema_name"), "main"), leaf.Text("table_name")}
	syntax.Descend(query, func(n node) {
		names := n.Names("column_names")
		if len(names) > 2 && slices.EqualFunc(names[:2], qualifier, strings.EqualFold) {
			n["column_names"] = n.List("column_names")[1:]
		}
	})
}

var errOtherRows = errors.New("running it again gives other rows than the KLS has")

// match pairs each stored row with an equal one that was computed. Of several equal rows, the first goes with the first.
func (m *model) match(stored, computed *relation) *route {
	if len(stored.columns) != len(computed.columns) {
		check(errOtherRows)
	}
	if m.empty {
		return sameRows(computed)
	}
	types := must(duck.Describe(m.ctx, m.conn, stored.table))
	hashes := func(r *relation) string {
		values := r.idents()
		for i, own := range must(duck.Describe(m.ctx, m.conn, r.table)) {
			if own.Type != types[i].Type {
				values[i] = "CAST(" + values[i] + " AS " + types[i].Type + ")"
			}
		}
		return "SELECT rowid AS id, hash(" + strings.Join(values, ", ") + ") AS hash FROM " + r.table
	}
	const sideBySide = "SELECT a.id AS output, b.id AS input, a.hash IS DISTINCT FROM b.hash AS differs " +
		"FROM (%[1]s %[3]s) AS a POSITIONAL JOIN (%[2]s %[3]s) AS b"
	a, b := hashes(stored), hashes(computed)
	if m.count("FROM ("+fmt.Sprintf(sideBySide, a, b, "")+") WHERE differs OR output <> input LIMIT 1") == 0 {
		return sameRows(computed)
	}
	name, _ := m.keep(fmt.Sprintf(sideBySide, a, b, "ORDER BY hash, id"))
	pairs := "FROM " + temporaryIdent(name)
	if m.count(pairs+" WHERE differs") > 0 {
		check(errOtherRows)
	}
	return byPairs(computed, pairs)
}

// inDoubt returns a relation with the rows of another, each of which is taken to come from all cells of the inputs.
func (m *model) inDoubt(rows *relation, inputs []*relation, doubt string) *relation {
	r := &relation{table: rows.table, temporary: rows.temporary, model: m, serial: m.serial, doubt: doubt}
	for _, c := range rows.columns {
		r.columns = append(r.columns, column{name: c.name, ident: c.ident})
	}
	for _, input := range inputs {
		l := &link{always: true, open: fixed(everyRow(r, input))}
		r.links = append(r.links, l)
		for i := range r.columns {
			for k := range input.columns {
				r.columns[i].origins = append(r.columns[i].origins, origin{l, k})
			}
		}
	}
	return r
}

// tablesIn returns the relations of all tables that a query names, in its CTEs too.
func (m *model) tablesIn(query node, scope syntax.Scope) []*relation {
	var inputs []*relation
	syntax.Descend(scope.Standalone(query), func(n node) {
		if n.Text("type") != "BASE_TABLE" {
			return
		}
		if r := m.existing(n); r != nil && !slices.Contains(inputs, r) {
			inputs = append(inputs, r)
		}
	})
	return inputs
}

// existing returns the relation of a table in the KLS or of a temporary one, or nil for any other name.
func (m *model) existing(name node) *relation {
	if name.Text("catalog_name") == "temp" {
		return m.temporary[name.Text("table_name")]
	}
	if table := m.tableNamed(name); table != nil {
		return m.relationOf(table)
	}
	return nil
}

// sql prints a query with the CTEs that it needs.
func (m *model) sql(query node, scope syntax.Scope) string {
	return must(m.editor.Print(scope.Standalone(query)))
}

// expression parses SQL of our own, in which $1, $2 and so on stand for the arguments.
func (m *model) expression(sql string, arguments ...node) node {
	parsed := must(m.editor.Parse("SELECT " + sql)).Nodes("select_list")[0]
	for _, parameter := range syntax.Own(parsed, syntax.OfClass("PARAMETER")) {
		argument := arguments[parameter.Text("identifier")[0]-'1']
		alias := parameter["alias"]
		parameter.Become(argument)
		parameter["alias"] = alias
	}
	return parsed
}
