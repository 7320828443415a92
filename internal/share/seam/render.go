package seam

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// write is one of the writes in seams.yml, with its table.
type write struct {
	*afs.SeamWrite
	table *kls.Table
	// key is the SQL for the text that goes in the endpoint's slot, and order sorts the rows of one file.
	key, order string
	daily      bool
	feeds      []feed
	tally      *Tally
}

// output is one data file, finished in the stage.
type output struct {
	write *write
	entry
	value, staged string
	// records has the rows of a memo or an index.
	records []json.RawMessage
}

func (s *write) isMemo() bool  { return rule.Pattern(s.Endpoint).IsMemo() }
func (s *write) isIndex() bool { return s.Through.Path == s.Through.Manifest }

// scratch is an unused path in the stage.
func (x *exporter) scratch() string {
	x.staged++
	return filepath.Join(x.stage, strconv.Itoa(x.staged))
}

// render finishes all files of one write in the stage.
func (x *exporter) render(ctx context.Context, w *afs.SeamWrite) ([]*output, error) {
	s, err := x.newWrite(w)
	if err != nil {
		return nil, err
	}
	counts, err := x.partitions(ctx, s)
	if err != nil {
		return nil, err
	}
	var outputs []*output
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		o := &output{write: s, value: value, staged: x.scratch()}
		o.DataPath, o.SchemaVersion, o.Counts.Records = rule.Pattern(w.Endpoint).Fill(value), w.SchemaVersion, counts[value]
		if err := s.checkName(o); err != nil {
			return nil, err
		}
		outputs = append(outputs, o)
		s.tally.Files, s.tally.Records = s.tally.Files+1, s.tally.Records+counts[value]
	}
	if err := x.writeRows(ctx, s, outputs); err != nil {
		return nil, err
	}
	for _, o := range outputs {
		o.Integrity = &integrity{}
		if o.Integrity.SHA256, o.Integrity.Bytes, err = files.SHA256(o.staged); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func (x *exporter) newWrite(w *afs.SeamWrite) (*write, error) {
	s := &write{SeamWrite: w, table: x.kls.Table(w.Model), key: "''", feeds: x.feeds(w.Model)}
	s.daily = rule.Pattern(w.Endpoint).IsDaily() || rule.Pattern(w.Through.Path).IsDaily()
	s.tally = &Tally{ID: w.ID, Seam: w.Seam, Endpoint: w.Endpoint, SchemaVersion: w.SchemaVersion}
	x.writes, x.result.Writes = append(x.writes, s), append(x.result.Writes, s.tally)
	if s.table == nil {
		return nil, build.NoSuchModel("write "+w.ID, w.Model, w.Line, x.tableNames())
	}
	// A model's own order may shift when other days arrive, and a day's file must not.
	s.order = byAllValues(s.table.Columns)
	if w.PartitionBy == "" {
		return s, nil
	}
	column, err := build.PartitionColumn(w, s.table.Columns)
	if err != nil {
		return nil, err
	}
	s.key = duck.Ident(column.Name)
	if s.daily && strings.HasPrefix(column.Type, "TIMESTAMP") {
		s.key += "::DATE"
	}
	s.key = "(" + s.key + `::VARCHAR COLLATE "binary")`
	return s, nil
}

func (x *exporter) tableNames() (names []string) {
	for _, table := range x.kls.Tables {
		names = append(names, table.Name)
	}
	return names
}

// byAllValues is an order in which only rows that are the same are tied.
func byAllValues(columns []duck.Column) string {
	var order []string
	for _, c := range columns {
		name := duck.Ident(c.Name)
		if c.Type != "VARCHAR" && kls.Exact(c) != name {
			order = append(order, name)
		}
		order = append(order, kls.Exact(c))
	}
	return strings.Join(order, ", ")
}

// mostFiles stops a partition by the wrong column from filling the work tree.
const mostFiles = 100_000

// partitions counts the rows of each file, by the value in its name.
func (x *exporter) partitions(ctx context.Context, s *write) (map[string]int64, error) {
	counts := map[string]int64{}
	query := fmt.Sprintf("SELECT %s, count(*)::VARCHAR FROM %s GROUP BY 1 LIMIT %d", s.key, s.table.Ident(), mostFiles+1)
	err := duck.Each(ctx, x.conn, query, func(cells []sql.NullString) (err error) {
		if s.PartitionBy != "" && cells[0].String == "" {
			return diag.Errorf(diag.SchemaMismatch, "%s has rows with no %s, which belong in no file", s.Model, s.PartitionBy).WithHint("give them one in the model, or leave them out there")
		}
		counts[cells[0].String], err = strconv.ParseInt(cells[1].String, 10, 64)
		return err
	})
	switch {
	case err != nil:
		return nil, sqlFault(err)
	case len(counts) > mostFiles:
		return nil, diag.Errorf(diag.LimitExceeded, "%s would be more than %s files", s.Endpoint, diag.Number(mostFiles)).WithHint("partition by a column with fewer values")
	case s.PartitionBy == "":
		counts[""] += 0
	case s.daily && !s.isMemo():
		for _, day := range x.knownDays(s.feeds) {
			if !x.isListed(s, day) { // a day that has left the model stays as it was written
				counts[day] += 0
			}
		}
		x.tellGaps(s, slices.Collect(maps.Keys(counts)))
	}
	return counts, nil
}

// isListed reports whether the work tree has a day's file, and its manifest.
func (x *exporter) isListed(s *write, day string) bool {
	name := rule.Pattern(s.Endpoint).Fill(day)
	return x.exists(name) && slices.ContainsFunc(readManifest(x.onDisk(s.manifestPath(name))).entries(), func(e entry) bool { return e.DataPath == name })
}

func (x *exporter) tellGaps(s *write, days []string) {
	if len(days) == 0 {
		x.t.UI.Notify("empty", "%s has no rows, and so no new day to write; `git jin export --date DAY` writes an empty one", s.Model)
	}
	if slices.ContainsFunc(days, func(day string) bool { return !rule.IsDay(day) }) {
		return
	}
	missing := slices.DeleteFunc(rule.MissingDays(days), func(day string) bool { return x.exists(rule.Pattern(s.Endpoint).Fill(day)) })
	if len(missing) > 0 {
		x.t.UI.Notify("missing_day", "%s has no rows on %s, so readers will miss a day; if none will come, `git jin export --date %s` writes it empty", s.Model, ui.Some(missing, 3), missing[0])
	}
}

// longestValue leaves room in a file name for the rest of the pattern.
const longestValue = 160

// checkName holds a file's name, which has a cell's value in it, to the seam.
func (s *write) checkName(o *output) error {
	_, fits := rule.Pattern(s.Through.Path).Match(o.DataPath)
	switch {
	case strings.Contains(o.value, "/") || len(o.value) > longestValue || rule.SeamPath("", o.DataPath) != nil:
		return diag.Errorf(diag.ForbiddenIO, "the %s %s of %s cannot be part of a file's name", s.PartitionBy, tabular.Quote(o.value), s.Model).
			WithHint("in the model, make it text of at most %d bytes, with no slash and no dot at the start", longestValue)
	case !fits || s.daily && o.value != "" && !rule.IsDay(o.value):
		return diag.Errorf(diag.SchemaMismatch, "the %s %q of %s is not a day", s.PartitionBy, yamldoc.Clip(o.value), s.Model).WithHint("cast that column to date in the model")
	case s.isMemo() && o.Counts.Records > 1:
		return diag.Errorf(diag.SchemaMismatch, "%s of %s have the %s %s, and each row is a memo of its own", diag.Count(o.Counts.Records, "row"), s.Model, s.PartitionBy, tabular.Quote(o.value)).
			WithHint("partition by a column that is unique")
	}
	return nil
}

func (x *exporter) writeRows(ctx context.Context, s *write, outputs []*output) error {
	if path.Ext(s.Endpoint) == ".parquet" {
		return sqlFault(x.writeParquet(ctx, s, outputs))
	}
	order := s.order
	if s.PartitionBy != "" {
		order = s.key + ", " + order
	}
	query, err := kls.Prepare(ctx, x.conn, "SELECT "+s.key+` AS "jin file", * FROM `+s.table.Ident()+" ORDER BY "+order)
	if err != nil {
		return err
	}
	w := newTextWriter(s, outputs)
	if path.Ext(s.Endpoint) == ".csv" {
		err = query.Text(ctx, 0, w.csvRow)
	} else {
		err = query.JSON(ctx, 0, w.jsonRow)
	}
	return errors.Join(err, w.finish())
}

// sqlFault leaves a typed fault and an interrupt as they are.
func sqlFault(err error) error {
	if _, typed := errors.AsType[*diag.Error](err); typed || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return duck.Fault(err)
}
