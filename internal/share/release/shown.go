package release

import (
	"context"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Shown tells which tables all the revisions release. One is not enough: a pull request would
// publish what it only proposes to release, and a release's notes what the commit before held back.
func Shown(ctx context.Context, t *tenant.Tenant, public bool, revisions ...*tenant.Revision) (map[string]bool, error) {
	var policies []Policy
	var tables []*kls.Table
	for _, rev := range revisions {
		inputs, err := build.Graph(ctx, t, rev)
		if err != nil {
			return nil, err
		}
		policy, _ := PolicyOf(inputs.Contract, public) // one that is refused allows nothing
		policies, tables = append(policies, policy), append(tables, Planned(inputs)...)
	}
	shown := map[string]bool{}
	for _, table := range tables {
		for _, policy := range policies {
			allowedSoFar, seen := shown[table.Name]
			shown[table.Name] = (allowedSoFar || !seen) && policy.Allows(table)
		}
	}
	return shown, nil
}

// Planned lists the tables that a build would make, with their names and paths alone.
func Planned(inputs *build.Inputs) []*kls.Table {
	var tables []*kls.Table
	for _, n := range inputs.Plan.Nodes {
		if n.Kind != plan.Test {
			table := &kls.Table{Name: n.Name.String(), Schema: n.Name.Schema, Table: n.Name.Table, Path: n.File()}
			tables = append(tables, table)
		}
	}
	return tables
}
