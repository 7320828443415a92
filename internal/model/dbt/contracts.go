package dbt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Contract is the columns that a model must have, in their order. Its constraints are among the project's tests.
type Contract struct {
	File    string
	Line    int
	Columns []ContractColumn
}

// ContractColumn has its type as the user wrote it.
type ContractColumn struct {
	Name, Type string
	Line       int
}

// loadPromises adds what a model's settings promise beyond its SQL: a contract, and history.
func (l *loader) loadPromises() {
	for _, m := range l.project.Models {
		mf := l.built(m.ID)
		m.Incremental = l.textOf(mf.settings.last("materialized")) == "incremental"
		enforced, ok := l.enforced(mf.settings)
		if !ok {
			continue
		}
		if err := l.loadContract(m, mf, enforced); err != nil {
			l.report(err)
			m.Broken, m.Fault = true, errors.Join(m.Fault, err)
		}
	}
	for _, channel := range l.contract.Channels {
		for _, source := range l.sources {
			keepsLatest := func(f *afs.File) bool { return f.ID == source.File && f.Load == afs.LoadLatest }
			if source.Schema == channel.ID && slices.ContainsFunc(channel.Files, keepsLatest) {
				l.project.Latest = append(l.project.Latest, source.Name)
			}
		}
	}
}

// enforced finds the strongest setting that says whether the contract is enforced.
func (l *loader) enforced(all settings) (setting, bool) {
	for _, s := range slices.Backward(all["contract"]) {
		contract, ok := l.valueOf(s).(*jinja.Dict)
		if !ok {
			continue
		}
		if flag, stated := contract.Get("enforced"); stated {
			s.yaml, s.given = nil, flag
			return s, l.flagOf(s, false)
		}
	}
	return setting{}, false
}

// dataType admits nested types, and nothing that could end the statement or start a comment.
var dataType = lazy.Regexp(`^\pL[\pL\pN_ ,()\[\]"']*$`)

func (l *loader) loadContract(m *Model, mf *modelFile, enforced setting) error {
	i := slices.IndexFunc(l.properties.models, func(e entry) bool {
		return strings.EqualFold(e.name, m.ID) && e.covers(mf) && len(e.get("columns").items()) > 0
	})
	if i < 0 && l.textOf(mf.settings.last("materialized")) == "ephemeral" {
		return nil // dbt never builds one, so a contract for its whole folder does not reach it
	}
	if i < 0 {
		return enforced.failure("the contract of %s is enforced, but lists no columns", m.ID).
			WithHint("list each under the model's `columns:` in a YAML file, with its `name` and `data_type`")
	}
	e := l.properties.models[i]
	contract := &Contract{File: e.file, Line: e.line}
	var faults diag.List
	for _, column := range l.named(e.from, e.node, "columns") {
		name := subject{column: column.name}.columnName()
		written := l.textOf(setting{node: column.get("data_type")})
		if !dataType().MatchString(written) {
			faults.Add(column.invalid("the contract of %s needs a type for %s", m.ID, name).
				WithHint("give it a `data_type` of DuckDB's, such as varchar or decimal(18,2)"))
		}
		contract.Columns = append(contract.Columns, ContractColumn{name, written, column.line})
		for _, constraint := range column.get("constraints").items() {
			faults.Add(l.loadConstraint(m, mf.root, constraint, []string{name}))
		}
	}
	for _, constraint := range e.get("constraints").items() {
		faults.Add(l.loadConstraint(m, mf.root, constraint, l.namesIn(constraint.get("columns"))))
	}
	if len(faults) == 0 {
		m.Contract = contract
	}
	return faults.Err()
}

func (l *loader) namesIn(list node) (names []string) {
	for _, item := range list.items() {
		names = append(names, subject{column: l.textOf(setting{node: item})}.columnName())
	}
	return names
}

// loadConstraint adds the test that finds the rows which a database would refuse. As in dbt, a view has no constraints.
func (l *loader) loadConstraint(m *Model, p *root, n node, columns []string) error {
	kind := n.get("type").text()
	if m.View {
		return nil
	}
	if kind == "custom" {
		l.ui.Notify("dbt", "%s:%d: a custom constraint is not enforced", n.file, n.line)
		return nil
	}
	sql, err := l.violations(m.Name.SQL()+" as _tested", p, n, columns)
	if err != nil {
		return diag.Placed(err, n.file, n.line)
	}
	id := n.get("name").text()
	if id == "" {
		words := append([]string{"constraint", kind, m.ID}, columns...)
		id = notInID().ReplaceAllString(strings.Join(words, "_"), "_")
	}
	test := Test{ID: id, Kind: kind, Table: m.Name, Constraint: true}
	test.Query = Query{SQL: sql, File: n.file, Lines: slices.Repeat([]int{n.line}, strings.Count(sql, "\n")+1)}
	if len(columns) == 1 {
		test.Column = columns[0]
	}
	l.register(test, 0)
	return nil
}

func (l *loader) violations(from string, p *root, n node, columns []string) (string, error) {
	kind, expression := n.get("type").text(), l.textOf(setting{node: n.get("expression")})
	kinds := []string{"not_null", "unique", "primary_key", "foreign_key", "check"}
	switch {
	case !slices.Contains(kinds, kind):
		return "", n.invalid("there is no constraint of the type %q", kind).
			WithHint("%s", diag.Suggest(kind, kinds, "give it a `type`: "+strings.Join(kinds, ", ")))
	case kind == "check" && expression == "":
		return "", n.invalid("a check needs its condition").WithHint("add `expression:`")
	case kind == "check":
		return fmt.Sprintf("select * from %s where not (%s\n)", from, expression), nil
	case len(columns) == 0:
		return "", n.invalid("the constraint %s names no columns", kind).WithHint("add `columns:`")
	}
	key := identifiers(columns)
	list, anyNull := strings.Join(key, ", "), strings.Join(key, " is null or ")+" is null"
	groups := fmt.Sprintf("select %s, count(*) as n_records from %s group by %[1]s having ", list, from)
	switch kind {
	case "not_null":
		return fmt.Sprintf("select * from %s where %s", from, anyNull), nil
	case "unique":
		return groups + "count(*) > 1 and not (" + anyNull + ") order by all", nil
	case "primary_key":
		return groups + "count(*) > 1 or " + anyNull + " order by all", nil
	}
	parent, parentKey, err := l.referenced(p, n, expression)
	if err != nil {
		return "", err
	}
	if len(parentKey) != len(key) {
		return "", n.invalid("the key has %s, and refers to %d", diag.Count(len(key), "column"), len(parentKey)).
			WithHint("give it `to: ref('name')`, and as many `to_columns` as it has columns")
	}
	var matches []string
	for i := range key {
		matches = append(matches, "_parent."+parentKey[i]+" = _tested."+key[i])
	}
	return fmt.Sprintf("select * from %s where not (%s) and not exists (select 1 from %s as _parent where %s)",
		from, anyNull, parent, strings.Join(matches, " and ")), nil
}

var tableAndKey = lazy.Regexp(`^(.+?)\s*\(([^()]+)\)$`)

// referenced gives a foreign key's table and its quoted columns: from to and to_columns, or from `table (a, b)`.
func (l *loader) referenced(p *root, n node, expression string) (table string, key []string, err error) {
	if m := tableAndKey().FindStringSubmatch(expression); m != nil {
		return m[1], strings.Split(m[2], ","), nil
	}
	to := n.get("to")
	text := to.text()
	if bareCall().MatchString(text) {
		text = "{{ " + text + " }}"
	}
	query, err := l.rendering(p).render(n.file, n.line, text)
	return query.SQL, identifiers(l.namesIn(n.get("to_columns"))), err
}

func identifiers(names []string) (quoted []string) {
	for _, name := range names {
		quoted = append(quoted, duck.Ident(name))
	}
	return quoted
}

// uniqueTogether is the test unique with the argument columns. NULL is a value, unless all of a row's are.
func (g *genericTest) uniqueTogether() (string, error) {
	columns := g.arguments[0]
	key := identifiers(g.namesIn(columns.node))
	if len(g.arguments) > 1 || g.column != "" || len(key) == 0 {
		return "", columns.invalid("unique takes either one column or a list of columns").
			WithHint("write `unique: {columns: [a, b]}` under the tests of the model itself")
	}
	return fmt.Sprintf("select %s, count(*) as n_records from %s as _tested where %s is not null "+
		"group by %[1]s having count(*) > 1 order by all",
		strings.Join(key, ", "), g.relation.Text, strings.Join(key, " is not null or ")), nil
}

// jointColumns are those of a test unique over several columns.
func (g *genericTest) jointColumns() []string {
	if g.kind != "unique" || len(g.arguments) == 0 || g.arguments[0].name != "columns" {
		return nil
	}
	return append([]string{}, g.namesIn(g.arguments[0].node)...)
}
