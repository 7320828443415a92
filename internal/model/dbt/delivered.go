package dbt

import (
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// bareSource is a source table that a template got without its lineage columns, as dbt would give it.
type bareSource struct {
	Name
	// bare and whole are its SQL without and with them.
	bare, whole string
}

// wantsDelivered reports whether a model or a test gets only the delivered columns of a source table.
// It does in a dbt project, and of a seed, unless it names a lineage column.
func (r *rendering) wantsDelivered(source Source) bool {
	_, isSeed := r.seedFile(source.Table)
	return r.pass != mute && (isSeed || r.own.yaml != nil) && !namesLineage().MatchString(r.text)
}

// sourceRelation is a source table as this template sees it. 0.1.0 gave all its columns to source().
func (r *rendering) sourceRelation(source Source) (jinja.Value, error) {
	whole, err := r.seed(source, false)
	if err != nil || r.asWritten || !r.wantsDelivered(source) {
		return whole, err
	}
	bare, err := r.seed(source, true)
	if err != nil {
		return nil, err
	}
	given := bareSource{source.Name, bare.(*jinja.Object).Text, whole.(*jinja.Object).Text}
	if !slices.Contains(r.bare, given) {
		r.bare = append(r.bare, given)
	}
	return bare, nil
}

// testedRelation is the `model` that a generic test's macro gets.
func (g *genericTest) testedRelation() (jinja.Value, error) {
	i := slices.IndexFunc(g.sources, func(s Source) bool { return s.Name == g.table })
	if i < 0 || namesLineage().MatchString(g.column) {
		return g.noted(g.relation, nil)
	}
	whole, err := g.seed(g.sources[i], false)
	if err != nil {
		return nil, err
	}
	seen, err := g.sourceRelation(g.sources[i])
	if err != nil {
		return nil, err
	}
	filtered := strings.Replace(g.relation.Text, whole.(*jinja.Object).Text, seen.(*jinja.Object).Text, 1)
	return g.noted(relation(g.table, filtered), nil)
}

// fitSources lets the subqueries of bare sources stand wherever a table's name could.
// If a macro has named a lineage column, the sources get theirs back.
func (r *rendering) fitSources(q Query) Query {
	own := q.SQL
	for _, source := range r.bare {
		own = strings.ReplaceAll(own, source.bare, "")
	}
	wantsLineage := len(r.bare) > 0 && namesLineage().MatchString(own)
	own = strings.ToLower(strings.ReplaceAll(own, `"`, ""))
	for _, source := range r.bare {
		table := strings.ToLower(source.Table)
		q.SQL = strings.NewReplacer(
			"'"+source.bare+"'", duck.Literal(source.SQL()),
			source.bare+".", duck.Ident(source.Table)+".",
		).Replace(q.SQL)
		switch {
		case wantsLineage || strings.Contains(own, strings.ToLower(source.Schema)+"."+table+"."):
			q.SQL = strings.ReplaceAll(q.SQL, source.bare, source.whole)
		case strings.Contains(strings.ToLower(q.SQL), table+`".`) || strings.Contains(own, table+"."):
			q.SQL = source.named(q.SQL)
		}
	}
	return q
}

// afterTable matches what can follow a table that has no alias.
var afterTable = lazy.Regexp(`(?is)^(\s|--[^\n]*(\n|$)|/\*.*?\*/)*($|[,;)]|(where|group|having|qualify|window|order|limit|offset|` +
	`union|except|intersect|join|inner|left|right|full|cross|natural|semi|anti|asof|positional|on|using|select|` +
	`tablesample|pivot|unpivot)\b)`)

// named gives the table's name to each of its subqueries that has no alias.
func (s bareSource) named(sql string) string {
	pieces := strings.Split(sql, s.bare)
	for i := 1; i < len(pieces); i++ {
		if afterTable().MatchString(pieces[i]) {
			pieces[i] = " as " + duck.Ident(s.Table) + pieces[i]
		}
	}
	return strings.Join(pieces, s.bare)
}
