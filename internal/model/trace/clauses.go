package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// written is what a trace shows of one query. It keeps the query alive, so that no other can take its identity.
type written struct {
	query   node
	items   []node
	clauses []clause
}

// clause is a part of a query that can leave rows out. Each condition that WHERE joins by AND is one.
type clause struct {
	// key is the field of the query that holds it.
	key string
	// words come before the expressions.
	words       string
	expressions []node
}

// remember notes a query's parts before it is rewritten.
func (m *model) remember(query node) {
	copied := syntax.AsNode(syntax.Clone(query))
	w := written{query: query, items: copied.Nodes("select_list"), clauses: clausesOf(copied)}
	if m.table != nil && m.table.Path == "" && copied.Object("from_table").Text("alias") == plan.MemberAlias {
		w.items = nil // the build wrote this select list around a user's query
	}
	m.written[query.Identity()] = w
}

// asWritten has nothing for a query that a rewrite has added.
func (m *model) asWritten(query node) written { return m.written[query.Identity()] }

// only returns the clauses in one field of the query.
func (w written) only(key string) []clause {
	return slices.DeleteFunc(slices.Clone(w.clauses), func(c clause) bool { return c.key != key })
}

// clausesLeft returns those written clauses of a query that a variant of it still has.
func (m *model) clausesLeft(query, variant node) []clause {
	return slices.DeleteFunc(slices.Clone(m.asWritten(query).clauses), func(c clause) bool { return variant[c.key] == nil })
}

// clausesOf lists a query's clauses in the order in which they act.
func clausesOf(query node) []clause {
	var clauses []clause
	for _, join := range joinsIn(query.Object("from_table")) {
		clauses = append(clauses, joinClause(join))
	}
	for _, condition := range conjuncts(query.Object("where_clause")) {
		clauses = append(clauses, clause{"where_clause", "WHERE", []node{condition}})
	}
	for _, key := range []string{"having", "qualify"} {
		if condition := query.Object(key); condition != nil {
			clauses = append(clauses, clause{key, strings.ToUpper(key), []node{condition}})
		}
	}
	if targets := query.Modifier("DISTINCT").Nodes("distinct_on_targets"); len(targets) > 0 {
		clauses = append(clauses, clause{"modifiers", "DISTINCT ON", targets})
	}
	for _, key := range []string{"offset", "limit"} {
		if amount := query.Modifier("LIMIT").Object(key); amount != nil {
			clauses = append(clauses, clause{"modifiers", strings.ToUpper(key), []node{amount}})
		}
	}
	return clauses
}

// joinsIn returns the joins of a FROM clause that have a condition, inner ones first.
func joinsIn(from node) []node {
	if from.Text("type") != "JOIN" {
		return nil
	}
	joins := append(joinsIn(from.Object("left")), joinsIn(from.Object("right"))...)
	if kind := from.Text("ref_type"); kind == "CROSS" || kind == "POSITIONAL" {
		return joins
	}
	return append(joins, from)
}

func joinClause(join node) clause {
	var words []string
	if kind := join.Text("ref_type"); kind != "REGULAR" {
		words = append(words, kind)
	}
	if kind := join.Text("join_type"); kind != "INNER" {
		words = append(words, kind)
	}
	words = append(words, "JOIN")
	if right := join.Object("right"); right.Text("table_name") != "" && right.Text("alias") != "" {
		words = append(words, right.Text("table_name"))
	}
	words = append(words, syntax.LeafName(join.Object("right")))
	if using := join.Names("using_columns"); len(using) > 0 {
		words = append(words, "USING ("+strings.Join(using, ", ")+")")
	}
	c := clause{key: "from_table"}
	if condition := join.Object("condition"); condition != nil {
		words = append(words, "ON")
		c.expressions = []node{condition}
	}
	c.words = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	return c
}

func conjuncts(condition node) []node {
	if condition.Text("type") == "CONJUNCTION_AND" {
		return condition.Nodes("children")
	}
	if condition == nil {
		return nil
	}
	return []node{condition}
}

var plainBooleans = strings.NewReplacer("CAST('t' AS BOOLEAN)", "true", "CAST('f' AS BOOLEAN)", "false")

// quotedKeyword matches a name such as month, which DuckDB prints in quotes that it does not need.
var quotedKeyword = lazy.Regexp(`"([a-z_]+)"`)

var plainWords = strings.NewReplacer(
	"count_star()", "count(*)",
	" !~~* ", " NOT ILIKE ", " ~~* ", " ILIKE ", " !~~ ", " NOT LIKE ", " ~~ ", " LIKE ",
)

// spell prints an expression for people.
func (t *Tracer) spell(expression node) string {
	bare := maps.Clone(expression)
	bare["alias"] = ""
	text := strings.TrimPrefix(must(t.editor.Print(syntax.SelectValue(bare))), "SELECT ")
	bracketed := []string{"COMPARISON", "CONJUNCTION", "BETWEEN", "OPERATOR"}
	if slices.Contains(bracketed, bare.Text("class")) || bare["is_operator"] == true {
		text = unbracket(text)
	}
	// Every other piece is outside the quotes of a text.
	pieces := strings.Split(plainBooleans.Replace(text), "'")
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = quotedKeyword().ReplaceAllString(plainWords.Replace(pieces[i]), "$1")
	}
	return strings.Join(pieces, "'")
}

// unbracket takes off a pair of brackets that holds all of an expression.
func unbracket(text string) string {
	depth, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '\'':
			quoted = !quoted
		case r == '(' && !quoted:
			depth++
		case r == ')' && !quoted:
			depth--
		}
		if depth == 0 && i < len(text)-1 {
			return text
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "("), ")")
}

func (t *Tracer) spellClause(c clause) string {
	var expressions []string
	for _, e := range c.expressions {
		expressions = append(expressions, t.spell(e))
	}
	return strings.TrimSpace(c.words + " " + strings.Join(expressions, ", "))
}

// dropsAt runs the SELECT with one more clause each time, until none of some input rows is left.
func (b *block) dropsAt(rows map[*link]string) string {
	clauses := clausesOf(b.query)
	shown := b.asWritten(b.original).clauses
	if len(shown) != len(clauses) {
		shown = clauses
	}
	variant := maps.Clone(b.query)
	for _, key := range []string{"where_clause", "having", "qualify", "modifiers"} {
		delete(variant, key)
	}
	joins := joinsIn(b.query.Object("from_table"))
	var conditions []any
	for i, c := range clauses {
		tried := variant
		switch {
		case c.key == "from_table":
			tried = syntax.SelectFrom(joins[i], syntax.Ordinal(1))
		case c.key == "where_clause":
			conditions = append(conditions, c.expressions[0])
			variant[c.key] = syntax.AllOf(conditions...)
		case c.words == "DISTINCT ON":
			variant[c.key] = asList(slices.DeleteFunc(b.query.Nodes(c.key), isLimit))
		case c.words == "OFFSET" && b.query.Modifier("LIMIT").Object("limit") != nil:
			continue
		default:
			variant[c.key] = b.query[c.key]
		}
		if b.losesAll(tried, rows, c.key == "from_table") {
			return b.spellClause(shown[i])
		}
	}
	return "FROM or UNNEST, which gives it no row"
}

func isLimit(modifier node) bool { return strings.HasPrefix(modifier.Text("type"), "LIMIT") }

// losesAll reports whether no row of a variant has any of some input rows. A join may lack the inputs to its right.
func (b *block) losesAll(variant node, rows map[*link]string, mayLackInputs bool) bool {
	for _, t := range b.tags {
		if rows[t.link] == "" {
			continue
		}
		query := tagged(variant, []*tag{t})
		if mayLackInputs && b.editor.Columns(query, b.scope) == nil {
			return false
		}
		id := duck.Ident(t.name)
		if t.many {
			id = "unnest(" + id + ")"
		}
		ids := "SELECT " + id + " AS id FROM (" + b.sql(query, b.scope) + ")"
		if b.count("FROM ("+ids+") WHERE id IN ("+rows[t.link]+") LIMIT 1") > 0 {
			return false
		}
	}
	return true
}
