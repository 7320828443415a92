package trace

import (
	"cmp"
	"slices"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// heldBackOf names the tables that a model reads and the KLS lacks. A subset has no edges to those, so the SQL tells.
func (t *Tracer) heldBackOf(table *kls.Table) []string {
	if table == nil || table.SQL == "" || !t.manifest.IsSubset() {
		return nil
	}
	names, known := t.heldBack[table]
	if !known {
		facts, _ := syntax.Analyse(t.ctx, t.conn, cmp.Or(table.Query, table.SQL)) // running the model tells of a fault
		names = t.manifest.HeldBackOf(facts.Tables)
		t.heldBack[table] = names
	}
	return names
}

// leadsOut reports whether a table is built, by any way, from one that the KLS lacks.
func (t *Tracer) leadsOut(table *kls.Table) bool {
	if !t.manifest.IsSubset() {
		return false
	}
	names := []string{table.Name}
	for i := 0; i < len(names); i++ {
		next := t.manifest.Table(names[i])
		if next == nil || len(t.heldBackOf(next)) > 0 {
			return true
		}
		for _, input := range t.inputsOf(next) {
			names = appendNew(names, input)
		}
	}
	return false
}

// hasFile reports whether one of the KLS's source tables was read from a delivered file.
func (t *Tracer) hasFile(path string) bool {
	return slices.ContainsFunc(t.manifest.Tables, func(table *kls.Table) bool {
		return slices.ContainsFunc(table.Files, func(file kls.File) bool { return file.Path == path })
	})
}
