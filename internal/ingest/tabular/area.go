package tabular

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// area is where a table may stand. A zero top or bottom is open, and so is a zero width.
type area struct{ top, bottom, left, width int }

func parseArea(reading afs.Reading) (area, error) {
	if reading.Range == "" {
		return area{top: reading.HeaderRow}, nil
	}
	if left, top, ok := grid.ParseRef(reading.Range); ok && top > 0 {
		return area{top: top, left: left}, nil
	}
	cells, ok := grid.ParseArea(reading.Range)
	if !ok {
		return area{}, diag.Errorf(diag.ContractInvalid, "%q is not a range", reading.Range).WithHint("write it as A6:F200, or as A6:F for all rows")
	}
	top := cmp.Or(cells.Top, reading.HeaderRow)
	return area{top: top, bottom: cells.Bottom, left: cells.Left, width: cells.Right - cells.Left + 1}, nil
}

// IsCorner is true for a range such as B6, which says only where a table starts.
func IsCorner(cells string) bool { return cells != "" && !strings.Contains(cells, ":") }

// crop drops what is outside the area's columns.
func (a area) crop(row *grid.Row) *grid.Row {
	if a.left == 0 && a.width == 0 {
		return row
	}
	end := len(row.Cells)
	if a.width > 0 {
		end = min(end, a.left+a.width)
	}
	row.Cells = row.Cells[min(end, a.left):end]
	row.Plain = nil
	return row
}

// ErrMargin is in the fault of a value beside a range that is only a corner.
var ErrMargin = errors.New("a value to the left of the table")

// refuseMargin wants nothing to the left of a table whose range is only a corner.
func (a area) refuseMargin(row *grid.Row) error {
	if a.left == 0 || a.width > 0 {
		return nil
	}
	at := firstValue(row.Cells[:min(len(row.Cells), a.left)])
	if at < 0 {
		return nil
	}
	return RowFault(row.Number, "has %w: %s in column %s", ErrMargin, Quote(row.Cells[at].Text), grid.ColumnName(at)).
		WithHint("%s to read it, or give a range with a last column to leave it out",
			set("range", grid.ColumnName(at)+strconv.Itoa(a.top))).
		Offer("It is part of the table", diag.Set("range", grid.ColumnName(at)+strconv.Itoa(a.top))).
		Offer("Read only some cells", diag.Fill("range", "Cells, written like B6:F"))
}

// within is the merges that start in the area's columns, counted from the first of those.
func (a area) within(merges []grid.Area) []grid.Area {
	var kept []grid.Area
	for _, merge := range merges {
		if merge.Left >= a.left {
			merge.Left -= a.left
			merge.Right -= a.left
			kept = append(kept, merge)
		}
	}
	return kept
}
