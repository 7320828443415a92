package tabular

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// widths counts the rows of a text by how many cells they have. One more than the others
// means a delimiter that should have been in quotes, and so a shifted row, even if the last cell is empty.
type widths struct {
	// header is how many cells the header has, blank ones too.
	header int
	// uncropped is the same for the whole line, and no less than a range reaches.
	uncropped int
	seen      []widthCount
	// short has the first rows with too few cells.
	short []line
}

type widthCount struct{ cells, rows, first int }

func (w *widths) add(number, cells int) {
	for i := range w.seen {
		if w.seen[i].cells == cells {
			w.seen[i].rows++
			return
		}
	}
	w.seen = append(w.seen, widthCount{cells: cells, rows: 1, first: number})
}

// usual is the number of cells that most rows have, or the header's if that is more.
func (w *widths) usual() int {
	most := widthCount{}
	for _, count := range w.seen {
		if count.rows > most.rows || count.rows == most.rows && count.cells < most.cells {
			most = count
		}
	}
	return max(w.header, most.cells)
}

// firstOver finds the first row with more than so many cells, and counts all of them.
func (w *widths) firstOver(cells int) (first widthCount, rows int) {
	for _, count := range w.seen {
		if count.cells > cells {
			first = cmp.Or(first, count)
			rows += count.rows
		}
	}
	return first, rows
}

func (w *widths) addShort(row *grid.Row) {
	if len(w.short) < SampleRows {
		w.short = append(w.short, lineOf(row))
	}
}

// refuseShiftedLeft finds a short row whose values would suit the last columns, and do not suit the first.
func (w *widths) refuseShiftedLeft(body profile, width int) error {
	misfits := func(l line, shift int) bool {
		for i, c := range l.classes {
			column := body.column(i + shift)
			if c == word && column.figures() > 2*column[word] || c.isFigure() && column[word] > 2*column.figures() {
				return true
			}
		}
		return false
	}
	for _, l := range w.short {
		if l.filled > 1 && misfits(l, 0) && !misfits(l, width-l.fields) {
			return RowFault(l.number, "has too few cells, and its values belong in columns further right: %s", l.shown()).
				WithDetail("a delimiter may be missing, or a cell above may hold a line break without quotes").
				WithHint("ask for a corrected export")
		}
	}
	return nil
}

// tooWide takes a row with a value to the right of the header.
func (s *shaper) tooWide(row *grid.Row, at int) error {
	describe := func() *diag.Error {
		return RowFault(row.Number, "has a value to the right of the header: %s in column %s",
			Quote(row.Cells[at].Text), grid.ColumnName(s.area.left+at))
	}
	if s.looksLikeHeader(row) {
		fault := describe().WithDetail("row %d is read as the header, and looks like a title", s.header.Row).
			WithHint("%s; if row %d is the header, its names are too few for the cells below it", s.headerHint(row), s.header.Row)
		s.refused = offerHeader(fault, row.Number)
		return errEnough
	}
	s.wide.Add(describe)
	for column := s.rightmost + 1; column < len(row.Cells); column++ {
		if !isBlank(row.Cells[column]) {
			s.rightmost = column
		}
	}
	return nil
}

// widthFaults words what was wrong with the rows' widths. It offers a range only where no column can have shifted.
func (s *shaper) widthFaults() error {
	if s.area.width > 0 {
		s.widths.header = s.widths.uncropped
	}
	hasValues := len(s.wide.shown) > 0
	long, longRows := s.widths.firstOver(s.widths.header)
	odd, oddRows := s.widths.firstOver(s.widths.usual())
	shifted := fmt.Sprintf("if a cell there holds a %q without quotes, the cells after it are in the wrong columns", s.delimiter)
	switch {
	case !hasValues && oddRows > 0:
		e := RowFault(odd.first, "has more cells than the header and the other rows: %d, and not %d", odd.cells, s.widths.usual())
		if oddRows > 1 {
			e = e.WithDetail("and %s like it", diag.Count(oddRows-1, "more row"))
		}
		return e.WithDetail("%s", shifted).WithHint("ask for a corrected export")
	case !hasValues && len(s.widths.short) > 0:
		return s.widths.refuseShiftedLeft(s.neighbours.body, len(s.header.Cells))
	case !hasValues:
		return nil
	case longRows > 0 && len(s.widths.seen) == 1:
		return s.wide.shown[0].
			WithDetail("the header has %s, and every row below it %d", diag.Count(s.widths.header, "cell"), long.cells).
			WithDetail("the first cells may be row names, as R writes them, or the last may lack a name").
			WithHint("ask for an export with a name for each column, or add `--no-header --range %s%d` and name the columns with --rename",
				grid.ColumnName(s.area.left), long.first).
			Offer("Read the rows without the columns’ names", diag.Set("no-header", true),
				diag.Set("range", grid.ColumnName(s.area.left)+strconv.Itoa(long.first)))
	}
	named := grid.Area{Left: s.area.left, Top: s.top, Right: s.area.left + len(s.header.Cells) - 1}
	all := grid.Area{Left: s.area.left, Top: s.top, Right: s.area.left + s.rightmost}
	for i, e := range s.wide.shown {
		if longRows > 0 {
			s.wide.shown[i] = e.WithDetail("it has more cells than the header; %s", shifted).WithHint("ask for a corrected export")
		} else {
			s.wide.shown[i] = e.WithHint("%s to leave it out, or %s to read it", set("range", named), setting("range", all)).
				Ask("Is what stands to the right of the header part of the table?").
				Offer("No, leave it out", diag.Set("range", named)).
				Offer("Yes, read it", diag.Set("range", all))
		}
	}
	return s.wide.Err()
}
