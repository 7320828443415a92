package trace

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Row names a delivered row. Path may be the end of a file's path, and Sheet may be empty where there is no doubt.
type Row struct {
	Path, Sheet string
	Number      int64
}

// Reach is all that one delivered row has gone into.
type Reach struct {
	// Exact is false if a model is taken to use the row in all its rows, though perhaps only some do.
	Exact bool `json:"exact"`
	// Subset is true if the KLS holds only some tables. The row may then reach others, and more rows through those.
	Subset bool `json:"subset,omitempty"`
	// Deliveries has the row itself, once for each source table that holds it.
	Deliveries []*Delivery `json:"deliveries"`
	// Tables start with those, and each comes after the ones that it reads.
	Tables []*Reached `json:"reaches"`
	Drops  []Drop     `json:"drops"`
}

// Reached is the rows of one table that come from the delivered row.
type Reached struct {
	Table string `json:"table"`
	Count int64  `json:"count"`
	// Columns is set where the row counts only for these, through a window or a subquery.
	Columns []string `json:"only_columns,omitempty"`
	// Reason says why the rows are not exact.
	Reason string `json:"reason,omitempty"`
	// Query gives the rows.
	Query string `json:"-"`
}

// Drop is a model that reads the row, or rows that come from it, and has no row that does.
type Drop struct {
	Model  string `json:"model"`
	File   string `json:"file,omitempty"`
	Clause string `json:"clause"`
}

// spread is one trace on its way forward. A set of rows with no columns comes from the delivered row as a whole.
type spread struct {
	*Tracer
	reached map[*relation]marks
	// tables has the names of those that were reached.
	tables map[string]bool
	// drops and doubts have what was met in the present model.
	drops  []func() string
	doubts []string
}

// Forth traces a delivered row through every model.
func (t *Tracer) Forth(row Row) (*Reach, error) {
	s := &spread{Tracer: t, reached: map[*relation]marks{}, tables: map[string]bool{}}
	reach := &Reach{Exact: true, Subset: t.manifest.IsSubset(), Drops: []Drop{}}
	err := finish(func() {
		for _, r := range s.start(row) {
			reach.Deliveries = append(reach.Deliveries, t.deliveriesIn(r, s.reached[r])...)
			reach.Tables = append(reach.Tables, s.describe(r))
		}
		t.refuseSeveral(row, reach.Deliveries)
		for _, table := range t.manifest.Tables {
			if slices.ContainsFunc(t.inputsOf(table), func(name string) bool { return s.tables[name] }) {
				s.through(table, reach)
			}
		}
	})
	return reach, err
}

func (s *spread) through(table *kls.Table, reach *Reach) {
	s.drops, s.doubts = nil, nil
	r := s.relationOf(table)
	if len(s.into(r)) > 0 {
		reached := s.describe(r)
		reached.Reason = cmp.Or(s.doubts...)
		if !table.IsInternal() {
			reach.Tables = append(reach.Tables, reached)
		}
		reach.Exact = reach.Exact && reached.Reason == ""
		return
	}
	if s.leadsOut(table) { // the row may come in through a table that is held back
		return
	}
	var clauses []string
	for _, find := range s.drops {
		if doubt := s.doubtOf(func() { clauses = appendNew(clauses, find()) }); doubt != "" {
			clauses = appendNew(clauses, "a clause that could not be told")
		}
	}
	if clauses == nil {
		clauses = []string{"it only filters other rows here, or its columns are not used"}
	}
	for _, clause := range clauses {
		reach.Drops = append(reach.Drops, Drop{table.Name, table.Path, clause})
	}
}

// into returns the rows of a relation that come from the delivered row.
func (s *spread) into(r *relation) marks {
	if known, ok := s.reached[r]; ok {
		return known
	}
	var reached marks
	arrived := map[*link]string{}
	for _, l := range r.links {
		if !l.always && r.outputColumns(l, nil) == nil {
			continue
		}
		route := s.open(r, l, r.allRows())
		if table := route.input.stored; table != nil && !s.tables[table.Name] {
			continue
		}
		for _, m := range s.into(route.input) {
			columns := r.outputColumns(l, m.columns)
			if m.columns == nil && l.always {
				columns = nil
				arrived[l] = m.rows
			} else if columns == nil {
				continue
			}
			s.mark(&reached, columns, route.forth(m.rows))
		}
	}
	s.reached[r] = reached
	switch {
	case len(reached) > 0:
		s.doubts = append(s.doubts, r.doubt)
	case len(arrived) > 0 && r.dropsAt != nil:
		s.drops = append(s.drops, func() string { return r.dropsAt(arrived) })
	case len(arrived) > 0 && len(r.clauses) > 0:
		s.drops = append(s.drops, func() string { return s.spellClause(r.clauses[len(r.clauses)-1]) })
	}
	return reached
}

func (s *spread) describe(r *relation) *Reached {
	s.tables[r.stored.Name] = true
	sets := s.reached[r]
	reached := &Reached{Table: r.stored.Name, Count: s.count(sets.rows())}
	reached.Query = "SELECT " + r.named() + " FROM " + r.table + " WHERE rowid IN (" + sets.rows() + ") ORDER BY " +
		r.table + ".rowid"
	if slices.ContainsFunc(sets, func(m mark) bool { return m.columns == nil }) {
		return reached
	}
	for i, c := range r.columns {
		if len(sets.having(i)) > 0 {
			reached.Columns = append(reached.Columns, c.name)
		}
	}
	return reached
}

// start marks the row in each source table that has it.
func (s *spread) start(row Row) []*relation {
	var found []*relation
	delivered := s.pathOf(row.Path)
	for _, table := range s.manifest.Tables {
		if table.Kind != "source" {
			continue
		}
		rows := fmt.Sprintf(" WHERE _source_file = %s AND _row_number = %d", duck.Literal(delivered), row.Number)
		if _, stacked := duck.ColumnNamed(table.Columns, rule.SheetColumn); stacked && row.Sheet != "" {
			rows += " AND lower(" + rule.SheetColumn + ") = lower(" + duck.Literal(row.Sheet) + ")"
		} else if row.Sheet != "" && !slices.ContainsFunc(table.Files, func(f kls.File) bool {
			return f.Path == delivered && strings.EqualFold(f.Sheet, row.Sheet)
		}) {
			continue
		}
		r := s.relationOf(table)
		var marked marks
		if s.mark(&marked, nil, r.allRows()+rows) {
			s.reached[r] = marked
			found = append(found, r)
		}
	}
	if found == nil {
		check(s.noSuchRow(delivered, row))
	}
	return found
}

// pathOf finds the delivered file whose path is the given one, or ends in it, or is its end.
func (t *Tracer) pathOf(given string) string {
	var all, ending []string
	archives := map[string]string{}
	isArchive := map[string]bool{}
	for _, table := range t.manifest.Tables {
		for _, file := range table.Files {
			all = append(all, file.Path)
			if file.Inner != "" {
				archives[file.Path] = strings.TrimSuffix(file.Path, "/"+file.Inner)
				isArchive[archives[file.Path]] = true
			}
		}
	}
	for _, pin := range t.manifest.Pins {
		if !isArchive[pin.Path] {
			all = append(all, pin.Path)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	given = path.Clean(given)
	if slices.Contains(all, given) {
		return given
	}
	for _, known := range all {
		a, b := "/"+strings.ToLower(known), "/"+strings.ToLower(given)
		inArchive := strings.HasSuffix("/"+strings.ToLower(archives[known]), b)
		if strings.HasSuffix(a, b) || strings.HasSuffix(b, a) || inArchive {
			ending = append(ending, known)
		}
	}
	switch {
	case len(ending) > 1:
		check(diag.Errorf(diag.Usage, "%s could be %s", given, ui.Some(ending, 5)).WithHint("give more of its path"))
	case len(ending) == 0:
		check(diag.Errorf(diag.InputMissing, "no table of the KLS was read from %s", given).
			WithHint("give a path in the DLZ, or its end; the files are %s", ui.Some(all, 5)))
	}
	return ending[0]
}

func (t *Tracer) noSuchRow(delivered string, row Row) error {
	for _, total := range t.manifest.ControlTotals {
		if total.File == delivered && total.Row == row.Number && (row.Sheet == "" || strings.EqualFold(total.Sheet, row.Sheet)) {
			return diag.Errorf(diag.InputMissing, "row %d of %s is a total of the supplier's, so it was checked and not loaded",
				row.Number, delivered).WithHint("trace one of the rows that it adds up")
		}
	}
	place := delivered
	if row.Sheet != "" {
		place = fmt.Sprintf("the sheet %q of %s", row.Sheet, delivered)
	}
	if t.manifest.IsSubset() {
		fault := diag.Errorf(diag.InputMissing, "row %d of %s is in no table of this release", row.Number, place)
		if t.hasFile(delivered) {
			return fault.WithHint("rows are numbered as a spreadsheet shows them; other sheets may be held back")
		}
		return fault.WithHint("the release holds no source table that was read from this file")
	}
	return diag.Errorf(diag.InputMissing, "row %d of %s is in no table", row.Number, place).
		WithHint("rows are numbered as a spreadsheet shows them; headers, remarks and files that are only on record are not loaded")
}

// refuseSeveral stops where the row's number alone does not tell which sheet is meant.
func (t *Tracer) refuseSeveral(row Row, found []*Delivery) {
	var sheets []string
	for _, d := range found {
		sheets = appendNew(sheets, d.Sheet)
	}
	if len(sheets) > 1 {
		check(diag.Errorf(diag.Usage, "the sheets %s each have a row %d", ui.Some(sheets, 5), row.Number).
			WithHint("name one, as in '%s:%s!%d'", row.Path, sheets[0], row.Number))
	}
}
