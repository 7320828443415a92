package kls

import (
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/syntax"
)

// IsRelease reports whether the file is a release, which names no binary, and not a build of this machine.
func (b Build) IsRelease() bool { return b.JinBuild == "" }

// IsSubset reports whether the file holds only some of its commit's tables, as most releases do.
func (b Build) IsSubset() bool { return len(b.Selection) > 0 }

// HoldsBack reports whether the file is a subset that lacks a table.
// A subset does not list what it lacks, so a name that no table has counts too.
func (b Build) HoldsBack(table string) bool {
	isIt := func(name string) bool { return strings.EqualFold(name, table) }
	return b.IsSubset() && !slices.ContainsFunc(b.Selection, isIt)
}

// HeldBackOf names those of a query's tables that the file holds back, in alphabetical order.
func (b Build) HeldBackOf(reads []syntax.Table) []string {
	var names []string
	for _, read := range reads {
		schema := strings.ToLower(read.Schema)
		if slices.Contains([]string{strings.ToLower(Schema(b.Tenant)), "information_schema", "pg_catalog"}, schema) {
			continue
		}
		name := read.Name
		if schema != "" && schema != "main" {
			name = read.Schema + "." + name
		}
		if b.HoldsBack(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NotReleased says of some tables that a subset lacks them.
func NotReleased(tables ...string) string {
	if len(tables) == 1 {
		return "the table " + tables[0] + " is not in this release"
	}
	return "the tables " + rule.Join(tables, "and") + " are not in this release"
}

// HeldBackFault is the answer to any request that needs tables which a subset lacks.
func HeldBackFault(kind diag.Type, tables ...string) *diag.Error {
	fault := diag.Errorf(kind, "%s", NotReleased(tables...)).
		WithHint("only the tables that the contract lists under `release` are shared; an operator can add others")
	fault.HeldBack = tables
	return fault
}

// OnlyHeldBack reports whether there are faults, and each is a HeldBackFault.
func OnlyHeldBack(faults diag.List) bool {
	isOther := func(fault *diag.Error) bool { return len(fault.HeldBack) == 0 }
	return len(faults) > 0 && !slices.ContainsFunc(faults, isOther)
}
