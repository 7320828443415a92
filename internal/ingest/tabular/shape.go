package tabular

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Sink takes a table. An error from either function stops the reading.
type Sink struct {
	Header func(Header) error
	// Row is given exactly as many cells as the header has.
	Row func(*grid.Row) error
}

// Summary is what Shape saw besides the table's cells.
type Summary struct {
	Rows, Hidden int
	// Short counts the rows of a text that have fewer cells than the header. FirstShort is the first one's number.
	Short, FirstShort int
	// Titled is true if a row above the header has a value.
	Titled bool
	// RunsOn is the number of a row of figures that joins the table right below its closed range, or 0.
	RunsOn int
	Ending Ending
}

// Shape finds the table in rows by reading's header row, range and footer, and
// gives it to sink, without its empty rows unless reading keeps them. With no header row stated, it is the
// first that has a value. Known holds the column names that the contract states;
// they settle a Doubt, and help to tell a fault's cause. All faults are returned at the end.
func (p *Pass) Shape(ctx context.Context, rows format.Rows, reading afs.Reading, known []string, sink Sink) (Summary, error) {
	if rows.Records != nil {
		return shapeRecords(ctx, rows.Records, sink)
	}
	s := &shaper{reading: reading, delimiter: rows.Delimiter, sink: sink, pass: p, known: knownNames(reading.Rename, known)}
	var err error
	if s.area, err = parseArea(reading); err != nil {
		return Summary{}, err
	}
	if s.merger, err = newMerger(ctx, rows); err != nil {
		return Summary{}, err
	}
	s.merger.headerEnd = grid.MaxRows
	s.rules.longest = p.signs
	s.pages = pages{data: s.addBody, again: func(row *grid.Row) { s.neighbours.headerAgain(row) }}
	if err = rows.Each(ctx, s.add); err == nil && s.refused == nil {
		err = s.flush()
	}
	if err == nil && s.refused == nil {
		err = s.finish()
	}
	if err == nil && s.refused == nil {
		err = refuseDataAsHeader(ctx, rows, reading, s.headerLines)
	}
	// A second table explains any other fault in the rows.
	if second := s.secondTable(); second != nil && (err == nil || diag.Is(err, diag.SchemaMismatch)) {
		return s.summary, second
	}
	if s.refused != nil && (err == nil || errors.Is(err, errEnough)) {
		return s.summary, s.refused
	}
	return s.summary, diag.All(errors.Join(s.widthFaults(), s.uncached.Err(), err)).Err()
}

type shaper struct {
	reading   afs.Reading
	delimiter string
	known     map[string]bool
	sink      Sink
	area      area
	merger    *merger

	// top is the number of the table's first row, and headerLines the rows of its header so far.
	top         int
	headerLines []line
	pages       pages
	rules       rules
	neighbours  *neighbours
	widths      widths
	// rightmost is the last column with a value, if that is to the right of the header.
	rightmost int
	// lastRow is the number of the last row within a closed range.
	lastRow int

	header  *Header
	named   int // header cells that are not blank
	pass    *Pass
	totals  *reconciler
	last    lastRows
	padded  []grid.Cell
	summary Summary

	wide, uncached Repeats
	// refused is the header's faults. Once it is set, rows are read only to find a better header.
	refused error
}

func (s *shaper) add(whole *grid.Row) error {
	whole = s.merger.apply(whole)
	if whole.Number < s.area.top {
		s.summary.Titled = s.summary.Titled || firstValue(whole.Cells) >= 0
		s.pages.addTitle(lineOf(s.area.crop(whole)))
		return nil
	}
	if err := s.area.refuseMargin(whole); err != nil {
		return err
	}
	cells := len(whole.Cells)
	row := s.crop(whole)
	first := firstValue(row.Cells)
	switch {
	case first < 0 && s.keepsEmpty(row.Number, cells):
		return s.addEmpty(row.Number)
	case first < 0:
		return nil
	case s.refused != nil:
		return s.seekHeader(row)
	case s.area.bottom > 0 && row.Number > s.area.bottom:
		return s.belowRange(row, first)
	case s.header == nil && s.isRuleAtHeader(row):
		return nil
	case s.header == nil:
		s.widths.uncropped = max(s.widths.uncropped, cells, s.area.left+s.area.width)
		return s.takeHeader(row)
	case s.delimiter != "" && s.area.width > 0:
		// The cell that shows a row to be shifted is outside the range.
		s.widths.add(row.Number, cells)
	}
	return s.pages.add(row)
}

// isRuleAtHeader is true for a line above the header or within it, unless the contract names its row as the header.
func (s *shaper) isRuleAtHeader(row *grid.Row) bool {
	isStated := row.Number == s.area.top && !s.reading.NoHeader
	return !isStated && !s.reading.KeepEmptyRows && rulingOf(row) == drawn
}

// keepsEmpty reports whether a row with no value is data. A blank line is a row only of a table with one column.
func (s *shaper) keepsEmpty(number, cells int) bool {
	if !s.reading.KeepEmptyRows || s.header == nil || s.refused != nil {
		return false
	}
	inRange := s.area.bottom == 0 || number <= s.area.bottom
	return inRange && (cells > 1 || len(s.header.Cells) == 1)
}

// addEmpty passes on a row of empty cells, which can be no title, total or second table.
func (s *shaper) addEmpty(number int) error {
	if err := s.pages.release(); err != nil {
		return err
	}
	row := &grid.Row{Number: number, Cells: make([]grid.Cell, len(s.header.Cells))}
	if size := footerRows(s.reading); size > 0 {
		return s.last.add(row, false, size, s.emit)
	}
	return s.emit(row)
}

// flush passes on what was waiting for another row.
func (s *shaper) flush() error {
	if s.header == nil && s.top > 0 {
		return s.closeHeader(joinNames(s.headerLines, s.headerMerges()))
	}
	return s.pages.release()
}

func (s *shaper) secondTable() error {
	if s.neighbours == nil {
		return nil
	}
	if err := s.neighbours.below(s.reading.Footer, s.area.left); err != nil || s.area.width > 0 {
		return err
	}
	return s.neighbours.beside(s.known, s.area.left)
}

// addBody takes a row under the header that is not part of a page's frame.
func (s *shaper) addBody(row *grid.Row) error {
	s.lastRow = row.Number
	if s.totals == nil {
		s.totals = newReconciler(s.reading, *s.header, s.pass)
	}
	isLeftOut := !s.reading.KeepEmptyRows && s.rules.isRule(row, len(s.header.Cells))
	if isLeftOut {
		s.totals.addRule(row)
	} else {
		// A closed range says where the table ends.
		if s.area.bottom == 0 {
			s.neighbours.add(row)
		}
		isLeftOut = s.totals.leavesOut(row)
	}
	if size := footerRows(s.reading); size > 0 {
		return s.last.add(row, isLeftOut, size, s.emit)
	}
	if isLeftOut {
		return nil
	}
	return s.emit(row)
}

// crop drops what is outside the range's columns, and formulas that count as empty.
func (s *shaper) crop(row *grid.Row) *grid.Row {
	row = s.area.crop(row)
	if s.reading.UncachedFormulas == "empty" {
		for i := range row.Cells {
			if row.Cells[i].Kind == grid.Uncached {
				row.Cells[i] = grid.Cell{}
			}
		}
	}
	return row
}

func (s *shaper) belowRange(row *grid.Row, first int) error {
	if rulingOf(row) == drawn {
		return nil
	}
	if s.reading.NotesBelow {
		if row.Number == s.area.bottom+1 && s.neighbours != nil && s.lastRow == s.area.bottom && lineOf(row).hasAmounts() {
			s.summary.RunsOn = row.Number
		}
		return nil
	}
	return RowFault(row.Number, "has a value below the range %s: %s", s.reading.Range, Quote(row.Cells[first].Text)).
		WithHint("leave the range open (%s) to read every row, or %s if what stands there is not data",
			strings.TrimRight(s.reading.Range, "$0123456789"), set("notes_below", true)).
		Ask("Does the table go on in row %d?", row.Number).
		Offer("Yes", diag.Set("range", strings.TrimRight(s.reading.Range, "$0123456789"))).
		Offer("No, what stands there is no data", diag.Set("range", s.reading.Range), diag.Set("notes-below", true))
}

// emit checks a row of the body, and passes it on if it is sound.
func (s *shaper) emit(row *grid.Row) error {
	width := len(s.header.Cells)
	if s.delimiter != "" && s.area.width == 0 {
		s.widths.add(row.Number, len(row.Cells))
	}
	if len(row.Cells) > width {
		if extra := firstValue(row.Cells[width:]); extra >= 0 {
			return s.tooWide(row, width+extra)
		}
		row.Cells, row.Plain = row.Cells[:width], nil
	} else if len(row.Cells) < width {
		if err := s.countShort(row); err != nil {
			return err
		}
		s.padded = slices.Grow(append(s.padded[:0], row.Cells...), width)[:width]
		clear(s.padded[len(row.Cells):])
		row = &grid.Row{Number: row.Number, Hidden: row.Hidden, Cells: s.padded}
	}
	if s.delimiter == "" && s.hasUncached(row) {
		return nil
	}
	s.summary.Rows++
	if row.Hidden {
		s.summary.Hidden++
	}
	return s.sink.Row(row)
}

func (s *shaper) countShort(row *grid.Row) error {
	if s.delimiter == "" || len(row.Cells) >= s.lastNamed() {
		return nil
	}
	if row.Unended && s.summary.Short == 0 && s.summary.Rows > 0 {
		return RowFault(row.Number, "ends after %d of %d cells, with no line end, so the file seems cut short", len(row.Cells), len(s.header.Cells)).
			WithHint("ask for a new export; if that row is a closing remark, %s",
				diag.Setting{Verb: "declare", Key: "footer", Value: FooterRows(1)}).
			Offer("That row is a closing remark", diag.Set("footer", 1))
	}
	s.summary.Short++
	s.summary.FirstShort = cmp.Or(s.summary.FirstShort, row.Number)
	if s.area.width == 0 {
		s.widths.addShort(row)
	}
	return nil
}

func (s *shaper) hasUncached(row *grid.Row) bool {
	for i, cell := range row.Cells {
		if cell.Kind == grid.Uncached {
			s.uncached.Add(func() *diag.Error {
				return RowFault(row.Number, "has a formula with no stored result, in cell %s%d", grid.ColumnName(s.area.left+i), row.Number).
					WithHint("open the workbook in a spreadsheet program and save it, or %s to read such cells as NULL",
						set("uncached_formulas", "empty")).
					Offer("Read all such cells as empty", diag.Set("uncached-formulas", "empty"))
			})
			return true
		}
	}
	return false
}

func (s *shaper) finish() error {
	switch {
	case s.header == nil && s.area.top > 0:
		return RowFault(s.area.top, "should be the header, but there is no value from there on").WithHint("correct `header_row` or `range`, or ask for a new export")
	case s.header == nil:
		return diag.Errorf(diag.SchemaMismatch, "it is empty, without even a header").WithHint("ask for a new export")
	case s.rules.leftOutData():
		s.pass.signs, s.pass.again = s.rules.longest, true
		return errReadAgain
	case s.totals == nil:
		s.totals = newReconciler(s.reading, *s.header, s.pass)
	}
	var err error
	s.summary.Ending, err = s.totals.finish(s.last.inOrder())
	return err
}

// shapeRecords is Shape for a file in which there is nothing to find.
func shapeRecords(ctx context.Context, records format.Records, sink Sink) (Summary, error) {
	survey, err := records.Survey(ctx)
	if err == nil {
		err = sink.Header(Header{Cells: survey.Names})
	}
	if err == nil {
		err = records.Read(ctx, survey, nil, sink.Row)
	}
	return Summary{Rows: int(survey.Rows)}, err
}
