package atelier

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/findings/theses"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/tenant"
)

// previewRows is how many rows a preview shows.
const previewRows = 50

// Preview is what a rule finds in a build.
type Preview struct {
	Summary string
	// Grid has a signal's first rows, or a thesis's evidence.
	Grid *browse.Grid
	// SQL is what a signal compiles to.
	SQL string
}

// Compile checks a filled rule, and returns its SQL. It runs none.
func (f *Form) Compile(ctx context.Context, t *tenant.Tenant) (string, error) {
	if f.Kind == Thesis {
		return f.compileThesis()
	}
	edited, err := f.edited(ctx, t)
	if err != nil {
		return "", err
	}
	in, err := build.Graph(ctx, t, edited)
	if err != nil {
		return "", f.blame(err)
	}
	for _, signal := range in.Signals {
		if signal.ID == f.ID {
			return signal.Query.SQL, nil
		}
	}
	return "", diag.Errorf(diag.ContractInvalid, "a build would not read this file").At(f.file, 0).
		WithHint("choose another id")
}

func (f *Form) compileThesis() (string, error) {
	ids, err := f.signalIDs()
	if err != nil {
		return "", err
	}
	query, err := theses.SQL(f.file, f.doc.Bytes(), ids)
	return query, f.blame(err)
}

// Try runs what Compile returned, in the store's child process.
func (f *Form) Try(ctx context.Context, store *browse.Store, query string) (*Preview, error) {
	if f.Kind == Thesis {
		return tryThesis(ctx, store, query)
	}
	preview, err := trySignal(ctx, store, query)
	faults := diag.All(err)
	for _, fault := range faults {
		f.blameQuery(fault)
	}
	return preview, faults.Err()
}

// blameQuery gives a query's fault to the field of the SQL, or else to those whose text it quotes.
func (f *Form) blameQuery(fault *diag.Error) {
	if len(fault.HeldBack) > 0 { // nothing is wrong with what was typed
		fault.Message = "there is no preview, because " + fault.Message
		fault.Details = nil
		return
	}
	if f.Type != SQLType {
		fault.Details = nil // they point into SQL that nobody typed
	}
	for _, field := range f.Fields() {
		if field.Shape == Code || field.quotedIn(fault.Message) {
			field.Faults.Add(fault)
		}
	}
}

func trySignal(ctx context.Context, store *browse.Store, query string) (*Preview, error) {
	grid, err := store.Query(ctx, query, previewRows)
	if err != nil {
		return nil, err
	}
	if _, ok := duck.ColumnNamed(grid.Columns, "entity_id"); !ok {
		return nil, diag.Errorf(diag.ModelFailure, "the query returns no column entity_id").
			WithHint("select the id of what each row is about AS entity_id")
	}
	amount := "NULL"
	if column, ok := duck.ColumnNamed(grid.Columns, "amount"); ok && column.IsNumber() {
		amount = "round(sum(amount), 2)"
	}
	severity := "NULL"
	if _, ok := duck.ColumnNamed(grid.Columns, "severity"); ok {
		severity = "min(severity::VARCHAR) FILTER (severity::VARCHAR NOT IN ('high', 'medium', 'low'))"
	}
	totals, err := store.Over(ctx, "count(*), count(entity_id), "+amount+", "+severity, query)
	if err != nil {
		return nil, err
	}
	rows, _ := strconv.ParseInt(totals[0].Text, 10, 64) // both are counts
	named, _ := strconv.ParseInt(totals[1].Text, 10, 64)
	if named < rows {
		return nil, diag.Errorf(diag.ModelFailure, "the signal returns %s with no entity_id", diag.Count(rows-named, "row")).
			WithHint("filter them out, or they would fail the build")
	}
	if !totals[3].Null {
		return nil, diag.Errorf(diag.ModelFailure, "the signal returns the severity %q", totals[3].Text).
			WithHint("a severity is high, medium or low")
	}
	summary := diag.Count(rows, "finding")
	if !totals[2].Null {
		summary += ", with an amount of " + totals[2].Text
	}
	return &Preview{Summary: summary, Grid: grid, SQL: query}, nil
}

func tryThesis(ctx context.Context, store *browse.Store, query string) (*Preview, error) {
	result, err := store.Over(ctx, "status, round(score, 2), amount", query)
	if err != nil {
		return nil, err
	}
	grid, err := store.Query(ctx, "SELECT unnest(evidence, recursive := true) FROM ("+query+"\n)", previewRows)
	if err != nil {
		return nil, err
	}
	grid.Of = nil
	summary := fmt.Sprintf("%s, with a score of %s", capital(strings.ReplaceAll(result[0].Text, "_", " ")), result[1].Text)
	if !result[2].Null {
		summary += " and " + result[2].Text + " at stake"
	}
	return &Preview{Summary: summary, Grid: grid}, nil
}
