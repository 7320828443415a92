package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/version"
)

// Job is a plan with all that it needs from outside.
type Job struct {
	Plan *plan.Plan
	// Supplies has an entry for each source table and registry of the plan.
	Supplies map[dbt.Name]Supply
	// Previous describes the KLS that is built on, or is nil. It gives the
	// outcomes of unchanged tests, and the reason why something runs.
	Previous *kls.Manifest
	UI       *ui.Reporter
	// AsWritten runs each query as release 0.1.0 did, so that its files can be verified: not rewritten, and on
	// inputs that have been checkpointed. It needs a session of one job, and a Cache that nothing else uses.
	AsWritten bool
	// RenderOnly, if set, is a node that gets its final SQL and does not run.
	RenderOnly *plan.Node
}

// Supply is the rows of a table that no user's SQL makes.
type Supply struct {
	// Key changes whenever the rows, their order or the columns do. It is empty where they are not known.
	Key string
	// Columns is nil where they are not known.
	Columns []duck.Column
	// Rows is how many rows a source table has.
	Rows int64
	// Select gives at least one query. The first makes the table, and the others add to it.
	Select func(context.Context) ([]string, error)
	// Uncounted, if set, gives queries that can use several threads, or nil. They are those of Select, but that
	// each _row_number is short by the number of rows before it.
	Uncounted func() []string
	// After, if set, gives the queries for all but the first rows, if those alone had a key that isOld. Else it gives nil.
	After func(rows int64, isOld func(key string) bool) []string
}

// SourceDefinition is the Definition of a source table whose supply has that key.
func SourceDefinition(key string) string { return files.Key(string(plan.Source), key) }

// describe returns a node's table without its content, given its inputs' tables.
func (j *Job) describe(n *plan.Node, tables map[*plan.Node]*kls.Table) *kls.Table {
	definition := []string{string(n.Kind)}
	if n.IsSupplied() {
		definition = append(definition, j.Supplies[n.Name].Key)
	}
	for _, part := range n.Parts {
		definition = append(definition, part.SQL)
	}
	definition = append(definition, promises(n)...)
	if n.Assembly != nil {
		for _, member := range n.Assembly.Members {
			definition = append(definition, member.Settings...)
		}
	}
	t := &kls.Table{
		Name: n.Name.String(), Schema: n.Name.Schema, Table: n.Name.Table, Kind: string(n.Kind),
		Path: n.File(), SQL: n.SQL(), Definition: files.Key(definition...),
	}
	fingerprint := []string{version.Build(), t.Definition}
	for _, input := range n.Inputs {
		if table := tables[input]; table != nil {
			fingerprint = append(fingerprint, table.Name, identity(input, table))
		}
	}
	t.Fingerprint = files.Key(fingerprint...)
	return t
}

// identity is all of a table that a reader's result can depend on. For a table
// that is its rows, so an input rebuilt to the same rows reruns nothing. A
// view's SQL becomes part of its reader's, and a collation shows in no digest.
// The plan decides whether a reader sees the rows' order, and which columns DISTINCT * leaves out.
func identity(n *plan.Node, t *kls.Table) string {
	rows := t.OrderedDigest
	if n.Kind == plan.View || n.Collates {
		rows = t.Fingerprint
	}
	return files.Key(rows, strconv.FormatBool(n.Ordered), strings.Join(n.Lineage, ","))
}

// previous is the last build's tables and tests.
type previous struct {
	tables map[string]*kls.Table
	tests  map[string]*kls.Test
	gains  *gains
}

func (j *Job) previous() previous {
	p := previous{tables: map[string]*kls.Table{}, tests: map[string]*kls.Test{}, gains: &gains{}}
	if j.Previous != nil {
		for _, t := range j.Previous.Tables {
			p.tables[t.Name] = t
		}
		for _, t := range j.Previous.Tests {
			p.tests[t.Name] = t
		}
	}
	return p
}

const sqlChanged = "its SQL or settings changed"

// reason says why a node runs.
func (p previous) reason(n *plan.Node, t *kls.Table, tables map[*plan.Node]*kls.Table) string {
	old, oldTest := p.tables[t.Name], p.tests[t.Name]
	switch {
	case len(p.tables) == 0:
		return "there is no earlier build to reuse"
	case n.Kind == plan.Test && oldTest == nil, n.Kind != plan.Test && old == nil:
		return "it is new"
	case n.Kind == plan.Source:
		return "its pins or how they are read changed"
	case n.Kind == plan.Registry:
		return "its files changed"
	case n.Kind == plan.Test && oldTest.SQL != t.SQL, n.Kind != plan.Test && old.Definition != t.Definition:
		return sqlChanged
	}
	isPending := func(input *plan.Node) bool { return tables[input] == nil }
	var changed []string
	for _, input := range n.Inputs {
		now, before := tables[input], p.tables[input.Name.String()]
		if now != nil && (before == nil || identity(input, before) != identity(input, now)) {
			changed = append(changed, now.Name)
		}
	}
	if len(changed) == 0 && n.Unit() != nil && !slices.ContainsFunc(n.Inputs, isPending) {
		return sqlChanged
	}
	if len(changed) == 0 {
		return ""
	}
	return ui.Some(changed, 3) + " changed"
}

// Preview says what Run would do on top of Previous, without running anything.
func (j *Job) Preview() *Outcome {
	outcome, before, tables := &Outcome{}, j.previous(), map[*plan.Node]*kls.Table{}
	for _, n := range j.Plan.Nodes {
		t := j.describe(n, tables)
		var pending []string
		for _, input := range n.Inputs {
			if tables[input] == nil {
				pending = append(pending, input.Name.String())
			}
		}
		if n.Asks() {
			t.Fingerprint = "" // that of a draft says nothing
		}
		if old := before.tests[t.Name]; n.Kind == plan.Test && old != nil && old.Fingerprint == t.Fingerprint {
			continue
		}
		if old := before.tables[t.Name]; n.Kind != plan.Test && old != nil && old.Fingerprint == t.Fingerprint {
			tables[n] = old
			outcome.Tables = append(outcome.Tables, old)
			continue
		}
		step := Step{Name: t.Name, Kind: n.Kind, Internal: n.IsInternal(), Reason: before.reason(n, t, tables)}
		if n.Asks() && step.Reason == sqlChanged {
			step.Reason = "unless its template, which asks about its inputs, gives the same SQL for the same rows"
		}
		if step.Reason == "" {
			step.Reason = "unless " + ui.Some(pending, 3) + " comes out the same"
		}
		unused := n.Assembly != nil && len(n.Parts) == 0 || n.Kind == plan.Registry && j.Previous == nil
		if !unused {
			outcome.Steps = append(outcome.Steps, step)
		}
	}
	return outcome
}

// Recipe identifies how a table is made, before anything runs.
type Recipe struct {
	// Own covers the table's SQL or its pins; Whole, also those of all that it reads.
	Own, Whole string
}

// Recipes returns the recipe of each table, by name. Two tables with the same Whole have the same rows.
func (j *Job) Recipes() map[string]Recipe {
	recipes := map[string]Recipe{}
	for _, n := range j.Plan.Nodes {
		if n.Kind == plan.Test {
			continue
		}
		parts := []string{j.describe(n, nil).Definition}
		for _, part := range n.Parts {
			if part.Later != nil {
				parts[0] = files.Key(parts[0], part.Later.Key)
			}
		}
		for _, input := range n.Inputs {
			parts = append(parts, recipes[input.Name.String()].Whole)
		}
		recipes[n.Name.String()] = Recipe{Own: parts[0], Whole: files.Key(parts...)}
	}
	return recipes
}
