package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/format/delimited"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// titleRows is how far below a refused header we look for the real one.
const titleRows = 50

var errEnough = errors.New("enough rows are read")

// takeHeader takes the rows from the table's first to the header's last.
func (s *shaper) takeHeader(row *grid.Row) error {
	if s.top == 0 && s.area.top > 0 && row.Number != s.area.top && !s.reading.NoHeader {
		s.header = &Header{Row: s.area.top}
		s.refused = RowFault(s.area.top, "should be the header, but is empty; the next value is in row %d", row.Number).WithHint("correct `header_row` or `range`")
		return s.seekHeader(row)
	}
	s.top = cmp.Or(s.top, row.Number)
	var names []string
	switch end := s.headerEnd(); {
	case s.reading.NoHeader:
		s.widths.header = len(row.Cells)
		names = s.madeUpNames(row)
	case row.Number > end:
		names = joinNames(s.headerLines, s.headerMerges())
	case s.hasUncached(row):
		s.refused = s.uncached.Err()
		return errEnough
	default:
		s.headerLines = append(s.headerLines, lineOf(row))
		s.widths.header = max(s.widths.header, len(row.Cells))
		if row.Number < end {
			return nil
		}
		if end > s.top {
			return s.closeHeader(joinNames(s.headerLines, s.headerMerges()))
		}
		for _, cell := range row.Cells {
			names = append(names, string(cell.Text))
		}
		return s.closeHeader(names)
	}
	if err := s.closeHeader(names); err != nil || s.refused != nil {
		return err
	}
	return s.pages.add(row)
}

// headerEnd is the number of the row before the body.
func (s *shaper) headerEnd() int {
	if s.reading.NoHeader {
		return s.top - 1
	}
	return s.top + max(1, s.reading.HeaderRows) - 1
}

func (s *shaper) headerMerges() []grid.Area {
	return s.area.within(s.merger.passed())
}

// madeUpNames has one for each cell of the first row, and for any further column that the contract names.
func (s *shaper) madeUpNames(first *grid.Row) []string {
	var names []string
	for {
		name := unnamed(s.area.left + len(names))
		isWanted := len(names) < s.area.width || s.area.width == 0 && (len(names) < len(first.Cells) || s.known[rule.Fold(name)])
		if !isWanted {
			return names
		}
		names = append(names, name)
	}
}

// closeHeader starts the body.
func (s *shaper) closeHeader(names []string) error {
	cells := slices.Concat(names, make([]string, max(0, s.area.width-len(names))))
	for _, name := range cells {
		if strings.TrimSpace(name) != "" {
			s.named++
		}
	}
	s.header = &Header{Row: s.top, Column: s.area.left, Cells: cells}
	if s.area.width == 0 {
		s.header.Cells = cells[:s.lastNamed()]
	}
	s.merger.headerEnd = s.headerEnd()
	s.neighbours = newNeighbours(s.header.Cells, s.top, s.headerEnd())
	s.pages.start(s.headerLines, len(s.header.Cells))
	s.header.Doubt = s.doubt()
	if err := s.header.wrongDelimiter(s.known); err != nil {
		return err
	}
	err := s.sink.Header(*s.header)
	if diag.Is(err, diag.SchemaMismatch) {
		s.refused, err = err, nil
	}
	return err
}

// lastNamed counts the header's cells up to the last that has a name.
func (s *shaper) lastNamed() int {
	n := len(s.header.Cells)
	for n > 1 && strings.TrimSpace(s.header.Cells[n-1]) == "" {
		n--
	}
	return n
}

func (s *shaper) knownIn(row *grid.Row) int {
	n := 0
	for _, cell := range row.Cells {
		if s.known[rule.Fold(string(cell.Text))] {
			n++
		}
	}
	return n
}

// doubt finds another delimiter that would split the header into more cells.
func (s *shaper) doubt() *Doubt {
	text := strings.Join(s.header.Cells, "")
	for _, other := range strings.Split(delimited.Usual, "") {
		if s.delimiter != "" && other != s.delimiter && strings.Count(text, other) >= s.widths.header {
			return &Doubt{Delimiter: s.delimiter, Rival: other}
		}
	}
	return nil
}

// CheckDelimiter refuses a header that is in doubt, unless the contract states or renames one of its names.
func (h Header) CheckDelimiter(rename map[string]string, stated []string) error {
	return h.wrongDelimiter(knownNames(rename, stated))
}

func (h Header) wrongDelimiter(known map[string]bool) error {
	if h.Doubt == nil || slices.ContainsFunc(h.Cells, func(cell string) bool { return known[rule.Fold(cell)] }) {
		return nil
	}
	fault := RowFault(h.Row, "is the header and seems to be separated by %q, but the delimiter is %q", h.Doubt.Rival, h.Doubt.Delimiter).
		WithDetail("it starts with %s; if that is one column's name, list it in `required_columns`, or pin the file with --rename", Quote(h.Cells[0]))
	return delimited.AskDelimiter(fault, h.Doubt.Rival).
		Offer("No, that is one column’s name", diag.Set("rename", h.Cells[0]).For(h.Cells[0]))
}

// knownNames has, folded, each name that the contract states or renames.
func knownNames(rename map[string]string, stated []string) map[string]bool {
	known := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Clone(stated), maps.Keys(rename)) {
		known[rule.Fold(name)] = true
	}
	return known
}

// seekHeader looks below a refused header for a row that has more of the contract's names.
func (s *shaper) seekHeader(row *grid.Row) error {
	inHeader := 0
	for _, cell := range s.header.Cells {
		if s.known[rule.Fold(cell)] {
			inHeader++
		}
	}
	if s.knownIn(row) > inHeader {
		fault := RowFault(s.header.Row, "is read as the header, but the contract's columns are in row %d", row.Number).
			WithHint("%s", s.headerHint(row))
		s.refused = offerHeader(fault, row.Number)
		return errEnough
	}
	if row.Number > s.header.Row+titleRows {
		return errEnough
	}
	return nil
}

func (s *shaper) headerHint(row *grid.Row) string {
	if s.reading.Range != "" {
		return fmt.Sprintf("start `range` at row %d", row.Number)
	}
	return fmt.Sprintf("set `header_row: %d` in the contract, or pin the file with `--header-row %[1]d`", row.Number)
}

// looksLikeHeader is true for an early row of words under a header of a word or two.
func (s *shaper) looksLikeHeader(row *grid.Row) bool {
	const titleCells, titleLines = 2, 10
	if s.named > titleCells || s.summary.Rows > titleLines || len(s.wide.shown) > 0 || s.known[rule.Fold(s.header.Cells[0])] {
		return false
	}
	numbers := 0
	for _, cell := range row.Cells {
		if cell.Kind.IsNative() || len(cell.Text) > 0 && cell.Text[0]-'0' < 10 {
			numbers++
		}
	}
	mayHaveRowNames := s.delimiter != "" && s.named > 1 && len(row.Cells) == s.widths.header+1 && row.Number == s.top+1
	if s.reading.NoHeader || mayHaveRowNames {
		return false
	}
	// A header may name years or months, but then it is much wider than a title.
	return numbers == 0 || numbers < len(row.Cells) && s.named == 1 && len(row.Cells) > len(s.header.Cells)+1
}
