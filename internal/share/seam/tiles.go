package seam

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// snapshotMemory is what DuckDB gets for a snapshot, unless the user sets a limit. A sort that spills is about as fast.
var snapshotMemory = "512MB"

// stageSnapshot writes a snapshot into a new folder of the stage, and returns its manifest's file.
func (x *exporter) stageSnapshot(ctx context.Context, s *afs.Snapshot) (file string, err error) {
	write := func(conn *sql.Conn) (err error) {
		file, err = x.writeSnapshot(ctx, conn, s)
		return err
	}
	err = x.withKLS(ctx, cmp.Or(x.MemoryLimit, snapshotMemory), write)
	if x.MemoryLimit == "" && duck.IsOutOfMemory(err) { // very wide rows need more
		err = x.withKLS(ctx, "", write)
	}
	return file, err
}

func (x *exporter) writeSnapshot(ctx context.Context, conn *sql.Conn, s *afs.Snapshot) (string, error) {
	table := x.kls.Table(s.Model)
	if table == nil {
		return "", build.NoSuchModel("snapshot "+s.ID, s.Model, s.Line, x.tableNames())
	}
	order, err := build.SnapshotOrder(s, table.Columns)
	if err != nil {
		return "", err
	}
	var rows int64
	if err := conn.QueryRowContext(ctx, "SELECT count(*) FROM "+table.Ident()).Scan(&rows); err != nil {
		return "", sqlFault(err)
	}
	tiles := snapshot.TilesFor(rows, s.RowsPerTile)
	if tiles > snapshot.MostTiles {
		return "", diag.Errorf(diag.LimitExceeded, "the snapshot %s would have %s, and the limit is %s",
			s.ID, diag.Count(tiles, "tile"), diag.Number(snapshot.MostTiles)).
			WithHint("raise rows_per_tile to %d or more", (rows-1)/snapshot.MostTiles+1)
	}
	w, err := snapshot.NewWriter(x.scratch(), snapshot.Declaration{
		Name: s.ID, Model: s.Model, Folder: s.Folder, RecordSchemaVersion: s.SchemaVersion,
		RowsPerTile: s.RowsPerTile, Columns: table.Columns, Order: order,
	})
	if err != nil {
		return "", err
	}
	defer w.Close()
	objects := newObjects(table.Columns)
	var line []byte
	err = eachInOrder(ctx, conn, table, order, rows, func(values []json.RawMessage) (err error) {
		if line, err = objects.append(line[:0], values); err != nil {
			return err
		}
		line = append(line, '\n')
		return w.Add(line, values)
	})
	if err != nil {
		return "", err
	}
	return w.Finish()
}

// DuckDB holds a query's whole result, whatever its memory limit, so rows are fetched in batches.
// Each batch is sized by the width of the rows in the one before.
const (
	firstBatchRows = 64
	mostBatchRows  = 32_768
	batchBytes     = 16 << 20
)

// eachInOrder yields a table's rows as JSON values. They are sorted once, into a table that can spill to disk.
func eachInOrder(
	ctx context.Context, conn *sql.Conn, table *kls.Table, order []rule.SortKey, rows int64,
	yield func([]json.RawMessage) error,
) error {
	const sorted = `temp.main."jin tiles"`
	names := make([]string, len(table.Columns)) // under its own name, a column could hide rowid
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	err := duck.Run(ctx, conn, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s (%s) AS FROM %s ORDER BY %s",
		sorted, strings.Join(names, ", "), table.Ident(), totalOrder(table.Columns, order)))
	if err != nil {
		return sqlFault(err)
	}
	for first, size := int64(0), int64(firstBatchRows); first < rows; {
		batch := fmt.Sprintf("FROM %s WHERE rowid >= %d AND rowid < %d", sorted, first, first+size)
		query, err := kls.Prepare(ctx, conn, batch)
		if err != nil {
			return err
		}
		var fetched int64
		err = query.JSON(ctx, 0, func(values []json.RawMessage) error {
			for _, value := range values {
				fetched += int64(len(value))
			}
			return yield(values)
		})
		if err != nil {
			return err
		}
		first += size
		size = min(size*batchBytes/(fetched+1)+1, mostBatchRows)
	}
	return nil
}

// totalOrder sorts by the keys, with NULL last in either direction. Ties are broken by every column, from the first,
// and at last by what tells apart values that compare as equal, such as 1 month and 30 days.
func totalOrder(columns []duck.Column, order []rule.SortKey) string {
	var terms, exact []string
	for _, key := range order {
		column, _ := duck.ColumnNamed(columns, key.Column) // SnapshotOrder has found it
		terms = append(terms, sortValue(column)+" "+key.Direction+" NULLS LAST")
	}
	for _, column := range columns {
		terms = append(terms, sortValue(column)+" NULLS LAST")
		exact = append(exact, kls.Exact(column))
	}
	return strings.Join(append(terms, exact...), ", ")
}

// sortValue is what a column is compared by: text by its bytes, and any other type in its own order.
func sortValue(c duck.Column) string {
	name := duck.Ident(c.Name)
	if c.Type == "VARCHAR" || kls.Exact(c) == name {
		return kls.Exact(c)
	}
	// DuckDB rebuilds a column that it sorts by from the sort key, which has no -0.0. An expression keeps them apart.
	return "CASE WHEN " + name + " IS NOT NULL THEN " + name + " END"
}
