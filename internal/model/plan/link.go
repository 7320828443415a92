package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/syntax"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// linker connects nodes to their inputs, and holds them to the rules.
type linker struct {
	plan   *Plan
	broken map[*Node]bool
	faults diag.List
}

func (l *linker) refuse(n *Node, fault *diag.Error) {
	l.broken[n] = true
	n.faults = append(n.faults, fault)
	l.faults = append(l.faults, fault)
}

func (l *linker) link(n *Node, part *Part, facts syntax.Facts) {
	part.Facts = facts
	n.Collates = n.Collates || facts.Collates
	for _, f := range facts.Faults {
		l.refuse(n, f.Err().At(part.File, part.Line(f.Offset)))
	}
	for _, table := range facts.Tables {
		input, fault := l.plan.Resolve(table)
		if fault == nil {
			fault = mayRead(n, input)
		}
		if fault != nil {
			l.refuse(n, fault.At(part.File, part.Line(table.Offset)))
			continue
		}
		n.Inputs = append(n.Inputs, input)
	}
	if len(facts.Faults) == 0 {
		part.SQL = part.SQL[:facts.End]
	}
}

var (
	fileName    = lazy.Regexp(`(?i)[/\\*]|\.(csv|tsv|txt|json|jsonl|ndjson|parquet|xlsx|duckdb|db|gz|zst)$`)
	catalogName = lazy.Regexp(`(?i)^(main\.)?(duckdb_|sqlite_|pg_|pragma_)|^(information_schema|system|temp|memory|_\w*)\.`)
)

// Resolve finds the node that a name in a FROM clause means.
func (p *Plan) Resolve(table syntax.Table) (*Node, *diag.Error) {
	name := dbt.Name{Schema: cmp.Or(table.Schema, dbt.MainSchema), Table: table.Name}
	if n := p.Find(name); n != nil && table.Catalog == "" {
		return n, nil
	}
	written := strings.TrimPrefix(table.Catalog+"."+name.String(), ".")
	switch {
	case fileName().MatchString(written):
		return nil, diag.Errorf(diag.ForbiddenIO, "%q is a file, and SQL reads only tables", written).
			WithHint("bring it in with `git jin pin`, and read it as the table CHANNEL.FILE")
	case table.Catalog != "" || catalogName().MatchString(written):
		return nil, diag.Errorf(diag.ForbiddenIO, "%s is outside what a model may read", written).
			WithHint("a model reads source tables as CHANNEL.FILE, models by their name, note_registry and bookmark_registry")
	}
	cause, hint := p.Project.WhySkipped(name.Table)
	if cause != "" && name.Schema == dbt.MainSchema {
		return nil, diag.Errorf(diag.ModelFailure, "there is no table %s: %s", written, cause).WithHint("%s", hint)
	}
	return nil, diag.Errorf(diag.ModelFailure, "there is no table %s", written).WithHint("%s", p.suggest(name))
}

func (p *Plan) suggest(name dbt.Name) string {
	var all, elsewhere []string
	for _, n := range p.tables {
		if n.Kind == Source || n.Model != nil {
			all = append(all, n.Name.String())
		}
		if strings.EqualFold(n.Name.Table, name.Table) || n.Source != nil && strings.EqualFold(n.Source.File, name.Table) {
			elsewhere = append(elsewhere, n.Name.String())
		}
	}
	slices.Sort(all)
	slices.Sort(elsewhere)
	if len(elsewhere) > 0 {
		return "did you mean " + strings.Join(elsewhere, " or ") + "?"
	}
	otherwise := "the tables are " + ui.Some(all, 8) + "; a new pin or model counts once it is part of the same commit"
	return diag.Suggest(name.String(), all, otherwise)
}

var layerNames = map[dbt.Layer]string{dbt.Bronze: "bronze", dbt.Silver: "silver", dbt.Gold: "gold"}

// mayRead is the layer rule.
func mayRead(n, input *Node) *diag.Error {
	switch {
	case n.Model == nil || n.Model.Layer == dbt.Free:
		return nil
	case input.Kind == Source && n.Model.Layer != dbt.Bronze:
		return diag.Errorf(diag.ForbiddenIO, "the %s model %s reads the source table %s, which only bronze may", layerNames[n.Model.Layer], n.Name, input.Name).
			WithHint("map its columns in a model under models/bronze/, and read that")
	case input.Model != nil && input.Model.Layer > n.Model.Layer:
		return diag.Errorf(diag.ForbiddenIO, "the %s model %s reads %s, which is %s", layerNames[n.Model.Layer], n.Name, input.Name, layerNames[input.Model.Layer]).
			WithHint("data flows from bronze to silver to gold; move one of the two models")
	}
	return nil
}

// order sets levels, reports cycles, and returns the sound nodes by level.
func (l *linker) order(nodes []*Node) []*Node {
	done := map[*Node]bool{}
	var path, sound []*Node
	var visit func(n *Node)
	visit = func(n *Node) {
		if done[n] {
			return
		}
		if at := slices.Index(path, n); at >= 0 {
			l.refuse(n, l.cycle(path[at:]))
			return
		}
		path = append(path, n)
		for _, input := range n.Inputs {
			visit(input)
			n.Level = max(n.Level, input.Level+1)
			n.Collates = n.Collates || input.Collates
			l.broken[n] = l.broken[n] || l.broken[input]
		}
		path, done[n] = path[:len(path)-1], true
		if l.broken[n] {
			l.plan.broken = append(l.plan.broken, n)
		} else {
			sound = append(sound, n)
		}
	}
	for _, n := range nodes {
		visit(n)
	}
	slices.SortStableFunc(sound, func(a, b *Node) int { return cmp.Or(cmp.Compare(a.Level, b.Level), byName(a, b)) })
	return sound
}

// cycle places the fault where the first node reads the second. If a table of ours is in the ring, that is the second.
func (l *linker) cycle(ring []*Node) *diag.Error {
	ours := slices.IndexFunc(ring, func(n *Node) bool { return n.IsDerived() })
	if ours >= 0 {
		reader := (ours + len(ring) - 1) % len(ring)
		ring = slices.Concat(ring[reader:], ring[:reader])
	}
	var names []string
	for _, n := range ring {
		if !n.IsInternal() {
			names = append(names, n.Name.String())
		}
	}
	names = append(names, names[:min(1, len(names))]...)
	fault := diag.Errorf(diag.ModelFailure, "models read each other in a cycle: %s", strings.Join(names, " → ")).
		WithHint("move what they share into a model of its own")
	if len(ring) == 1 {
		fault.WithHint("a model cannot read itself; a source table is written CHANNEL.FILE")
	}
	if ours >= 0 {
		fault.WithHint("what %s is made from cannot read it; read the models that the signals read", ring[1%len(ring)].Name)
	}
	for _, part := range ring[0].Parts {
		for _, table := range part.Facts.Tables {
			if input, _ := l.plan.Resolve(table); input == ring[1%len(ring)] {
				return fault.At(part.File, part.Line(table.Offset))
			}
		}
	}
	return fault
}
