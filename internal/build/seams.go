package build

import (
	"context"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/model/plan"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// checkSeams holds seams.yml to the SQL. What it must agree on with the contract, afs.Load has checked.
func (in *Inputs) checkSeams() error {
	s := in.Contract.Seams
	if s == nil {
		return nil
	}
	var faults diag.List
	if s.MustWrite != "" {
		faults.Add(diag.Errorf(diag.ContractInvalid, "the role %s must write %s", s.Role, s.MustWrite).At(afs.SeamsFile, s.RoleLine).
			WithHint("add it under `writes`, with its endpoint, model and schema_version"))
	}
	if !in.whole {
		return faults.Err() // what seems to be missing may only be unreadable
	}
	var tables []string
	for _, n := range in.Plan.Nodes {
		if n.Kind != plan.Test {
			tables = append(tables, n.Name.String())
		}
	}
	for _, w := range s.Writes {
		if !slices.Contains(tables, w.Model) {
			faults.Add(NoSuchModel("write "+w.ID, w.Model, w.Line, tables))
		}
	}
	for _, snapshot := range s.Snapshots {
		if !slices.Contains(tables, snapshot.Model) {
			faults.Add(NoSuchModel("snapshot "+snapshot.ID, snapshot.Model, snapshot.Line, tables))
		}
		faults.Add(CheckSnapshotFolder(snapshot))
	}
	guards := func(t *dbt.Test) bool { return t.Query.File == s.SmokeTest && !t.Warn }
	if s.SmokeTest != "" && !slices.ContainsFunc(in.Plan.Project.Tests, guards) {
		faults.Add(diag.Errorf(diag.ContractInvalid, "the smoke test %s is no test that can fail a build", s.SmokeTest).At(afs.SeamsFile, s.SmokeTestLine).
			WithHint("name a .sql file under tests/ that is enabled, and whose severity is not warn"))
	}
	return faults.Err()
}

// checkSeamColumns holds each partition_by and order_by to its table's columns, where those are known.
func (in *Inputs) checkSeamColumns(columns map[*plan.Node][]duck.Column) error {
	s := in.Contract.Seams
	if s == nil {
		return nil
	}
	byModel := map[string][]duck.Column{}
	for _, n := range in.Plan.Nodes {
		if n.Kind != plan.Test {
			byModel[n.Name.String()] = columns[n]
		}
	}
	var faults diag.List
	for _, w := range s.Writes {
		if w.PartitionBy != "" && byModel[w.Model] != nil {
			_, err := PartitionColumn(w, byModel[w.Model])
			faults.Add(err)
		}
	}
	for _, snapshot := range s.Snapshots {
		if byModel[snapshot.Model] != nil {
			_, err := SnapshotOrder(snapshot, byModel[snapshot.Model])
			faults.Add(err)
		}
	}
	return faults.Err()
}

// CheckSnapshotFolder refuses a folder that builds read, since each export would then outdate the KLS.
func CheckSnapshotFolder(s *afs.Snapshot) error {
	for _, top := range tenant.BuildInputs {
		if rule.InFolder(top, s.Folder) {
			return diag.Errorf(diag.ForbiddenIO, "a snapshot cannot stand in %s: the KLS is built from %s", s.Folder, top).
				At(afs.SeamsFile, s.Line).WithHint("give it another folder, such as public/%s", s.ID)
		}
	}
	return nil
}

// SnapshotOrder finds the columns that a snapshot's order_by names, and spells them as the table does.
func SnapshotOrder(s *afs.Snapshot, columns []duck.Column) ([]rule.SortKey, error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	order := slices.Clone(s.Order)
	for i, key := range order {
		column, found := duck.ColumnNamed(columns, key.Column)
		switch {
		case !found:
			return nil, diag.Errorf(diag.SchemaMismatch, "%s has no column %q to order by", s.Model, key.Column).
				At(afs.SeamsFile, s.Line).WithDetail("its columns are %s", ui.Some(names, 20)).
				WithHint("write a list of columns, as in `order_by: [ward, cost desc]`")
		case column.IsNested() || column.Type == "JSON" || column.Type == "VARIANT":
			return nil, diag.Errorf(diag.SchemaMismatch, "%s is a %s, which is no key to order by", column.Name, column.Type).
				At(afs.SeamsFile, s.Line).WithHint("in %s, give the part that sorts the rows a column of its own", s.Model)
		}
		order[i].Column = column.Name
	}
	return order, nil
}

// PartitionColumn finds the column that a write's partition_by names.
func PartitionColumn(w *afs.SeamWrite, columns []duck.Column) (duck.Column, error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
		if strings.EqualFold(c.Name, w.PartitionBy) {
			return c, nil
		}
	}
	return duck.Column{}, diag.Errorf(diag.SchemaMismatch, "%s has no column %q to partition by", w.Model, w.PartitionBy).At(afs.SeamsFile, w.Line).
		WithHint("its columns are %s", ui.Some(names, 20))
}

// CheckSeams loads a revision's contract and, if it has seams, runs Check.
// A failure leaves a record in the build log, as one of Make does.
func CheckSeams(ctx context.Context, t *tenant.Tenant, rev *tenant.Revision) (*afs.Contract, error) {
	run := journal.Start(t, "seams", rev.Commit)
	c, err := afs.Load(rev.Tree)
	if err == nil && c.Seams != nil {
		_, err = Check(ctx, t, rev)
	}
	if err != nil {
		run.Add(journal.Build, Record{Aside: true})
	}
	return c, run.Finish(ctx, err)
}

// NoSuchModel is the fault of a write or a snapshot, the owner, whose model is not among the tables.
func NoSuchModel(owner, model string, line int, tables []string) error {
	return diag.Errorf(diag.ContractInvalid, "the %s exports %s, which is no table of this tenant", owner, model).
		At(afs.SeamsFile, line).
		WithHint("%s", diag.Suggest(model, tables, "add models/"+model+".sql; `git jin graph` shows the tables"))
}
