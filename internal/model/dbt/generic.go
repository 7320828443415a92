package dbt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// subject is the table or column that a generic test is declared on.
type subject struct {
	entry    entry
	table    Name
	relation *jinja.Object
	// column is as written: a name, or as dbt allows, an expression.
	column string
	quoted bool
}

var (
	plainName  = lazy.Regexp(`^[\pL_][\pL\pN_ ]*$`)
	quotedName = lazy.Regexp(`^"[^"]+"$`)
	notInID    = lazy.Regexp(`[^\pL\pN_]+`)
	// bareCall is an argument that dbt evaluates though it has no {{ }}.
	bareCall = lazy.Regexp(`^\s*(ref|source|delivered|var|env_var|doc)\s*\(.+\)\s*$`)
)

// columnName is the column's name, without any quotes.
func (on subject) columnName() string {
	if quotedName().MatchString(on.column) {
		return strings.Trim(on.column, `"`)
	}
	return on.column
}

func (on subject) isExpression() bool {
	return !on.quoted && !plainName().MatchString(on.column) && !quotedName().MatchString(on.column)
}

func (on subject) columnSQL() string {
	if on.isExpression() {
		return "(" + on.column + ")"
	}
	return duck.Ident(on.columnName())
}

// genericTest is one item of a list of tests.
type genericTest struct {
	*rendering
	subject
	at   node
	kind string
	// name is the id that the user gave it, if any.
	name      string
	arguments []argument
	declared  settings
}

type argument struct {
	name string
	node
}

// testSettingKeys may stand beside a test's arguments, as well as under config.
var testSettingKeys = []string{
	"severity", "where", "enabled", "warn_if", "error_if", "limit", "fail_calc",
	"tags", "meta", "store_failures", "store_failures_as", "database", "schema", "alias", "description",
}

func (l *loader) loadGenericTest(on subject, n node) {
	g := &genericTest{rendering: l.rendering(on.entry.from.root), subject: on, at: n, kind: n.text(), declared: settings{}}
	if err := g.read(); err != nil {
		l.report(err)
		return
	}
	test := Test{Kind: g.kind, Table: on.table}
	tested := g.column + strings.Join(g.jointColumns(), "_")
	test.ID = cmp.Or(g.name, strings.Trim(notInID().ReplaceAllString(g.kind+"_"+on.entry.name+"_"+tested, "_"), "_"))
	if !g.isExpression() {
		test.Column = g.columnName()
	}
	inherited := on.entry.from.testSettings(test.ID)
	g.declared = g.declared.under(on.entry.from.testOverrides(test.ID))
	g.outer = inherited.under(g.declared)
	if !l.enabled(g.outer) {
		return
	}
	if where := l.textOf(g.outer.last("where")); where != "" {
		g.relation = relation(on.table, fmt.Sprintf("(select * from %s where %s\n)", on.relation.Text, where))
		test.Filtered = true
	}
	var err error
	test.Query, err = g.query(test.ID, func(r *rendering) (Query, error) {
		pass := *g
		pass.rendering = r
		sql, err := pass.sql()
		if err == nil {
			sql, err = r.stopClock(sql)
		}
		lines := slices.Repeat([]int{n.line}, strings.Count(sql, "\n")+1)
		return Query{SQL: sql, File: n.file, Lines: lines}, diag.Placed(err, n.file, n.line)
	})
	l.addTest(test, inherited.under(g.configured).under(g.declared), err)
}

// read takes the test in any of dbt's forms: `kind`, `kind: {…}` and `{test_name: kind, …}`.
func (g *genericTest) read() error {
	body := g.at
	if g.at.is(yaml.MappingNode) && len(g.at.yaml.Content) == 2 && g.at.get("test_name").absent() {
		g.kind = g.at.yaml.Content[0].Value
		body = g.at.get(g.kind)
		if !body.absent() && !body.is(yaml.MappingNode) {
			return body.invalid("the arguments of %s must be keys with values", g.kind).WithHint("write them as `name: value` below it")
		}
	}
	for key, value := range body.entries() {
		switch {
		case key == "test_name":
			g.kind = value.text()
		case key == "name":
			g.name = value.text()
		case key == "config":
			g.declared.addAll(value)
		case key == "arguments":
			for key, value := range value.entries() {
				g.take(key, value)
			}
		case slices.Contains(testSettingKeys, key):
			g.declared.add(key, setting{node: value})
		default:
			g.take(key, value)
		}
	}
	if g.kind == "" {
		return g.at.invalid("a test is a name, or one name with its arguments").WithHint("indent the arguments further than the test's name")
	}
	return nil
}

func (g *genericTest) take(name string, value node) {
	if name == "column_name" {
		g.column = g.textOf(setting{node: value})
	} else {
		g.arguments = append(g.arguments, argument{name, value})
	}
}

// evaluate gives an argument's value.
func (g *genericTest) evaluate(n node) (jinja.Value, error) {
	return n.value(func(n node) (jinja.Value, error) {
		if bareCall().MatchString(n.text()) {
			return g.rendering.evaluate(n, "{{ "+n.text()+" }}")
		}
		return g.expand(n)
	})
}

// builtinTests lists the arguments of dbt's own tests. All but quote are required.
var builtinTests = map[string][]string{"not_null": nil, "unique": nil, "accepted_values": {"values", "quote"}, "relationships": {"to", "field"}}

func (g *genericTest) sql() (string, error) {
	owner, kind, qualified := strings.Cut(g.kind, ".")
	if qualified && owner != dbtNamespace {
		return g.callQualified(owner, kind)
	}
	kind = cmp.Or(kind, owner)
	if m, ok := g.testMacro(kind); ok {
		return g.call(m)
	}
	if g.jointColumns() != nil {
		return g.uniqueTogether()
	}
	takes, ok := builtinTests[kind]
	if !ok {
		known := []string{"not_null", "unique", "accepted_values", "relationships"}
		return "", failure("there is no test %s", kind).WithHint("%s", diag.Suggest(kind, known, "use one of "+strings.Join(known, ", ")+", or define it in tests/generic/"))
	}
	args, err := g.bind(takes)
	if err != nil {
		return "", err
	}
	// Under its own name, the table would pass for a column of that name that it lacks.
	from, column := g.relation.Text+" as _tested", g.columnSQL()
	switch kind {
	case "not_null":
		return fmt.Sprintf("select * from %s where %s is null", from, column), nil
	case "unique":
		return fmt.Sprintf("select %s, count(*) as n_records from %s where %[1]s is not null group by 1 having count(*) > 1 order by 1", column, from), nil
	case "accepted_values":
		values, err := g.accepted(args["values"], g.flagOf(setting{node: args["quote"]}, true))
		return fmt.Sprintf("select %s, count(*) as n_records from %s where %[1]s not in (%[3]s) group by 1 order by 1", column, from, values), err
	}
	parents, err := g.parents(args["to"], args["field"])
	return fmt.Sprintf("with _parents as (%s) select * from %s where %s is not null and not exists (select 1 from _parents where _parents._key = %[3]s)", parents, from, column), err
}

func (g *genericTest) bind(takes []string) (map[string]node, error) {
	args := map[string]node{}
	for _, arg := range g.arguments {
		if !slices.Contains(takes, arg.name) {
			return nil, arg.invalid("%s has no argument %s", g.kind, arg.name).
				WithHint("%s", diag.Suggest(arg.name, slices.Concat(takes, testSettingKeys), "remove it, or move it under config"))
		}
		args[arg.name] = arg.node
	}
	for _, name := range takes {
		if args[name].absent() && name != "quote" {
			return nil, g.at.invalid("%s needs the argument %s", g.kind, name).WithHint("add `%s:` below it, indented further than its name", name)
		}
	}
	if g.column == "" {
		return nil, g.at.invalid("%s needs a column", g.kind).WithHint("move it under one of the columns, or add `column_name:`")
	}
	return args, nil
}

// accepted spells the list of values. Each counts as it is written, so that `no` and `007` stay what they are.
func (g *genericTest) accepted(list node, quote bool) (string, error) {
	var values []string
	for _, item := range list.items() {
		v, err := jinja.Value(item.text()), error(nil)
		if item.typed() == nil {
			v, err = g.evaluate(item)
		}
		if err != nil {
			return "", err
		}
		several, ok := v.(*jinja.List)
		if !ok {
			several = &jinja.List{Items: []jinja.Value{v}}
		}
		for _, v := range several.Items {
			switch v.(type) {
			case nil: // NULL passes anyway, and in the list would let everything pass
			case string, int, float64, bool:
				values = append(values, fmt.Sprint(v))
			default:
				return "", item.invalid("an accepted value must be text or a number").WithHint("put it in quotes")
			}
		}
	}
	if len(values) == 0 {
		return "", list.invalid("accepted_values has no values").WithHint("list at least one")
	}
	for i, value := range values {
		if quote {
			values[i] = duck.Literal(value)
		}
	}
	return strings.Join(values, ", "), nil
}

func (g *genericTest) parents(to, field node) (string, error) {
	g.pass = mute // only one column is read, so the table may keep its lineage columns
	v, err := g.evaluate(to)
	if err != nil {
		return "", err
	}
	table, _ := v.(string)
	if r, ok := v.(*jinja.Object); ok {
		table = r.Text
	}
	if table == "" {
		return "", to.invalid("`to` must name a table").WithHint("write `to: ref('name')`")
	}
	return fmt.Sprintf("select %s as _key from %s as _parent", subject{column: g.textOf(setting{node: field})}.columnSQL(), table), nil
}

// callQualified renders a test that is named with its package.
func (g *genericTest) callQualified(owner, kind string) (string, error) {
	m := g.qualified(owner, "test_"+kind)
	if _, missing := m.(jinja.Undefined); !missing {
		return g.call(m)
	}
	hint := notInstalled(owner)
	if p := g.rootNamed(owner); p != nil {
		var known []string
		for _, name := range p.macroNames() {
			if test, ok := strings.CutPrefix(name, "test_"); ok {
				known = append(known, test)
			}
		}
		hint = diag.Suggest(kind, known, "see which tests this version of "+owner+" has")
	}
	return "", failure("there is no test %s", g.kind).WithHint("%s", hint)
}

// call renders a test that the project or a package defines.
func (g *genericTest) call(macro jinja.Value) (string, error) {
	m, ok := macro.(*jinja.Macro)
	if !ok { // its file has a syntax fault
		return "", errSkipped
	}
	tested, err := g.testedRelation()
	if err != nil {
		return "", err
	}
	named := &jinja.Dict{}
	named.Set("model", tested)
	if g.quoted {
		named.Set("column_name", g.columnSQL())
	} else if g.column != "" {
		named.Set("column_name", g.column)
	}
	for _, arg := range g.arguments {
		v, err := g.evaluate(arg.node)
		if err != nil {
			return "", err
		}
		named.Set(arg.name, v)
	}
	v, err := m.Call(g.ctx, g.namesBeside(m), g.at.file, g.at.line, nil, named)
	sql, _ := v.(string)
	return sql, g.limitWait(err)
}
