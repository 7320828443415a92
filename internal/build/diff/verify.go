package diff

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Verified is what a verification covered.
type Verified struct {
	KLS    string `json:"kls"`
	Commit string `json:"commit"`
	// Subset is true for a file that says that it holds only some of the commit's tables.
	Subset bool     `json:"subset"`
	Tables []string `json:"tables"`
	Rows   int64    `json:"rows"`
	// Differing names the tables that are not what the commit gives.
	Differing []string `json:"differing"`
}

// verifier compares a file with a fresh build. Of what the file says of
// itself, it trusts only which commit it is from and that it is a subset.
type verifier struct {
	Verified
	conn   *sql.Conn
	faults diag.List
}

// Verify rebuilds, from the DLZ and with no cache, the commit that the KLS at path names, and compares every row.
func Verify(ctx context.Context, t *tenant.Tenant, path string, options build.WorkbenchOptions) (*Verified, error) {
	reader, err := kls.Open(ctx, path, "")
	if err != nil {
		return nil, err
	}
	claim := reader.Build
	_, noStatus := duck.Describe(ctx, reader.Conn, "SELECT status FROM "+findings.Table)
	reader.Close()
	options.Undecided = claim.JinVersion == "0.1.0" && noStatus != nil
	if claim.Uncommitted {
		return nil, diag.Errorf(diag.InputMissing, "%s was built from uncommitted files, so no commit can vouch for it", path).WithHint("commit them, and build again")
	}
	rev, err := t.At(claim.AFSCommit)
	if err != nil || rev.Commit != claim.AFSCommit {
		return nil, diag.Errorf(diag.InputMissing, "%s names the commit %q, which is not here", path, git.Short(claim.AFSCommit)).
			WithHint("run `git fetch`, in a clone of the tenant %s", claim.Tenant)
	}
	options.Verify = path
	verified, err := verifyAt(ctx, t, rev, claim, options)
	if err == nil || claim.JinVersion != "0.1.0" {
		return verified, err
	}
	// That release broke no ties, rounded sums as it went, and compared lineage columns.
	options.AsWritten = true
	options.Jobs = 1
	if asThen, err := verifyAt(ctx, t, rev, claim, options); err == nil {
		return asThen, nil
	}
	return verified, err
}

func verifyAt(
	ctx context.Context, t *tenant.Tenant, rev *tenant.Revision, claim kls.Build, options build.WorkbenchOptions,
) (*Verified, error) {
	w, err := build.OpenWorkbench(ctx, t, options)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	v := &verifier{conn: w.Conn()}
	v.Verified = Verified{KLS: options.Verify, Commit: rev.Commit, Subset: claim.IsSubset(), Tables: []string{}, Differing: []string{}}
	side, err := w.Prepare(ctx, rev)
	if err != nil {
		return nil, inRevision(err, rev)
	}
	held, err := v.held(ctx, kls.Schema(side.Contract.Tenant))
	if err != nil {
		return nil, duck.Fault(err)
	}
	expected := func(name string) bool { return !v.Subset || held[name] != "" || slices.Contains(claim.Selection, name) }
	if err := w.Build(ctx, side, expected); err != nil {
		return nil, inRevision(err, rev)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(held)), maps.Keys(side.Tables))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if expected(name) {
			v.Tables = append(v.Tables, name)
			v.compare(ctx, name, relationOf(side, name), held[name])
		}
	}
	v.comparePins(ctx, side)
	if err := v.refuseCode(ctx, side); err != nil {
		return nil, duck.Fault(err)
	}
	digest := kls.Digest(slices.Collect(maps.Values(side.Tables)))
	if len(v.faults) == 0 && !v.Subset && claim.DuckDBVersion == duck.Version() && claim.Digest != digest {
		v.refuse(kls.Schema(claim.Tenant)+".build", "states a digest that its tables do not have")
	}
	return &v.Verified, v.faults.Err()
}

// held asks the file's catalog for its tables and views, and returns each one's quoted name by its plain one.
func (v *verifier) held(ctx context.Context, except string) (map[string]string, error) {
	held := map[string]string{}
	query := "SELECT table_schema, table_name FROM system.information_schema.tables WHERE table_catalog = " +
		duck.Literal(build.VerifiedCatalog) + " AND table_schema <> " + duck.Literal(except)
	return held, duck.Each(ctx, v.conn, query, func(c []sql.NullString) error {
		name := dbt.Name{Schema: c[0].String, Table: c[1].String}.String()
		if held[name] != "" { // "a.b" in main, beside b in a
			name = duck.Ident(c[0].String, c[1].String)
		}
		held[name] = duck.Ident(build.VerifiedCatalog, c[0].String, c[1].String)
		return nil
	})
}

func (v *verifier) refuse(name, format string, args ...any) {
	fault := diag.Errorf(diag.IntegrityMismatch, "%s "+format, append([]any{name}, args...)...).At(v.KLS, 0).
		WithHint("do not rely on this file; `git jin make %s --out FILE` builds what the commit gives", git.Short(v.Commit))
	v.Differing = append(v.Differing, name)
	v.faults.Add(fault)
}

func (v *verifier) compare(ctx context.Context, name string, want relation, held string) {
	switch {
	case held == "":
		v.refuse(name, "is missing")
		return
	case want.from == "":
		v.refuse(name, "is no table of commit %s", git.Short(v.Commit))
		return
	}
	columns, err := duck.Describe(ctx, v.conn, held)
	var t *Table
	if err == nil {
		t, err = compareTables(ctx, v.conn, want, relation{from: held, columns: columns}, nil, 3)
	}
	switch {
	case err != nil:
		v.refuse(name, "cannot be read: %s", duck.Fault(err).Message)
	case t.differs():
		v.refuse(name, "differs from what commit %s gives: it has %s too many, and lacks %s", git.Short(v.Commit), diag.Count(t.RowsAdded, "row"), diag.Number(t.RowsRemoved))
		s, fault := t.section(), v.faults[len(v.faults)-1]
		fault.Details = s.Lines
		if len(t.Sample.Rows) > 0 {
			fault.Details = append(fault.Details, strings.Split(s.Tables[len(s.Tables)-1].String(), "\n")...)
		}
	case !slices.Equal(columns, want.columns):
		v.refuse(name, "has its columns in another order")
	}
	v.Rows += want.rows
}

// refuseCode finds views and macros that the commit does not have. One could
// give the right rows here, and others to the file's next reader.
func (v *verifier) refuseCode(ctx context.Context, side *build.Side) error {
	held, err := viewsOf(ctx, v.conn, build.VerifiedCatalog)
	if err != nil {
		return err
	}
	defined, err := viewsOf(ctx, v.conn, side.Catalog)
	if err != nil {
		return err
	}
	kinds := map[string]string{}
	for _, one := range held {
		if !slices.Contains(defined, one) {
			kinds[one.name.String()] = "view"
		}
	}
	query := "SELECT schema_name, function_name FROM system.main.duckdb_functions() WHERE database_name = " +
		duck.Literal(build.VerifiedCatalog)
	err = duck.Each(ctx, v.conn, query, func(c []sql.NullString) error {
		kinds[dbt.Name{Schema: c[0].String, Table: c[1].String}.String()] = "macro"
		return nil
	})
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if !slices.Contains(v.Differing, name) {
			v.refuse(name, "is a %s that commit %s does not define", kinds[name], git.Short(v.Commit))
		}
	}
	return err
}

func (v *verifier) comparePins(ctx context.Context, side *build.Side) {
	schema := kls.Schema(side.Contract.Tenant)
	query, err := duck.SelectRows(build.Pins(side.Contract))
	if err != nil {
		v.faults.Add(err)
		return
	}
	want := relation{from: "(" + query + ")", columns: duck.ColumnsOf[kls.Pin]()}
	v.compare(ctx, schema+".pins", want, duck.Ident(build.VerifiedCatalog, schema, "pins"))
}
