package tabular

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/format/grid"
)

// SampleRows is how many rows decide the delimiter and the header. All rows are then held to both.
const SampleRows = 200

// line is a row that is kept to be looked at.
type line struct {
	number int
	// cells and classes run to the last value. The texts have no space around them.
	cells   []string
	classes []class
	// filled counts the values, and fields the cells of a text, blank ones too.
	filled, fields int
	// rules counts the ruled lines that a sample has left out since the line before.
	rules int
}

func lineOf(row *grid.Row) line {
	const longestCell = 1000
	l := line{number: row.Number, fields: len(row.Cells)}
	for i, cell := range row.Cells {
		if isBlank(cell) {
			continue
		}
		l.cells = append(l.cells, make([]string, i-len(l.cells))...)
		l.classes = append(l.classes, make([]class, i-len(l.classes))...)
		text := strings.ToValidUTF8(string(cell.Text[:min(len(cell.Text), longestCell)]), "")
		l.cells = append(l.cells, strings.TrimSpace(text))
		l.classes = append(l.classes, classOf(cell))
		l.filled++
	}
	return l
}

// extent counts the cells up to the last value.
func (l line) extent() int { return len(l.cells) }

// start is the column of the first value.
func (l line) start() int {
	return max(0, slices.IndexFunc(l.classes, func(c class) bool { return c != blank }))
}

func (l line) cell(column int) string {
	if column >= len(l.cells) {
		return ""
	}
	return l.cells[column]
}

func (l line) class(column int) class {
	if column >= len(l.classes) {
		return blank
	}
	return l.classes[column]
}

// hasFigures is true for a row of data. A header may name years and dates, but seldom in column A.
func (l line) hasFigures() bool {
	return l.class(0).isFigure() || l.hasAmounts()
}

func (l line) hasAmounts() bool {
	return slices.Contains(l.classes, whole) || slices.Contains(l.classes, amount)
}

// isRemark is true for "# exported today" and for "Period:" beside its value.
func (l line) isRemark(extent int) bool {
	first := l.cell(l.start())
	return strings.HasPrefix(first, "# ") && l.extent() < extent ||
		l.filled == 2 && strings.HasSuffix(first, ":") && !strings.HasSuffix(l.cells[l.extent()-1], ":")
}

// sample is the top of a sheet, within the columns of any range.
type sample struct {
	lines []line
	// merges has those that start among the lines. Their columns count as those of the lines do.
	merges []grid.Area
	area   area
	isText bool
}

// takeSample returns the first rows that have a value, also those before a fault. It leaves out ruled lines.
func takeSample(ctx context.Context, rows format.Rows, reading afs.Reading) (*sample, error) {
	area, err := parseArea(reading)
	s := &sample{area: area, isText: rows.Delimiter != ""}
	if err != nil {
		return s, err
	}
	merger, err := newMerger(ctx, rows)
	if err != nil {
		return s, err
	}
	merger.headerEnd = grid.MaxRows
	rules := 0
	err = rows.Each(ctx, func(row *grid.Row) error {
		if row.Number < area.top {
			return nil
		}
		row = area.crop(merger.apply(row))
		l := lineOf(row)
		if rulingOf(row) == drawn && row.Number != area.top {
			rules++
		} else if l.filled > 0 {
			l.rules, rules = rules, 0
			s.lines = append(s.lines, l)
		}
		if len(s.lines) == SampleRows || area.bottom > 0 && row.Number >= area.bottom {
			return errEnough
		}
		return nil
	})
	s.merges = area.within(merger.passed())
	if errors.Is(err, errEnough) {
		err = nil
	}
	return s, err
}

// FirstValues lists the values of a sheet's first SampleRows rows, without its blank cells.
func FirstValues(ctx context.Context, rows format.Rows) ([][]string, error) {
	s, err := takeSample(ctx, rows, afs.Reading{})
	values := make([][]string, len(s.lines))
	for i, l := range s.lines {
		for column, text := range l.cells {
			if l.classes[column] != blank {
				values[i] = append(values[i], text)
			}
		}
	}
	return values, err
}

// HasValue reports whether a sheet holds more than space.
func HasValue(ctx context.Context, rows format.Rows) (bool, error) {
	err := rows.Each(ctx, func(row *grid.Row) error {
		if firstValue(row.Cells) >= 0 {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

// tally counts the cells of each class in one column.
type tally [classes]int

func (t tally) figures() int { return t[year] + t[whole] + t[amount] + t[moment] }

// holdsFigures lets a few words pass among them.
func (t tally) holdsFigures() bool { return t.figures() > 4*t[word] }

func (t tally) holdsWords() bool { return t[word] > t.figures() }

// holds is true if a cell of class c would be like most of the column's figures.
func (t tally) holds(c class) bool {
	alike := t[c]
	if c == whole || c == amount {
		alike = t[whole] + t[amount] + t[year]
	}
	return c.isFigure() && t.holdsFigures() && 2*alike > t.figures()
}

// profile is a tally for each column of some rows.
type profile []tally

func (p *profile) add(l line) {
	*p = append(*p, make(profile, max(0, l.extent()-len(*p)))...)
	for column, c := range l.classes {
		(*p)[column][c]++
	}
}

func (p profile) column(i int) tally {
	if i >= len(p) {
		return tally{}
	}
	return p[i]
}

// below describes the rows under a line, down to the next that has names in place of their figures.
func (s *sample) below(i int) profile {
	const enough = 30
	var p profile
	for _, l := range s.lines[i+1 : min(len(s.lines), i+1+enough)] {
		if p.isNamedBy(l) && l.filled > 1 && !l.hasAmounts() && l.cell(0) != s.lines[i+1].cell(0) {
			break
		}
		if l.filled > 1 || s.lines[i].extent() == 1 {
			p.add(l)
		}
	}
	return p
}

// names counts the columns of figures, and those of them to which a line gives a name.
func (p profile) names(l line) (named, columns int) {
	for i, column := range p {
		if !column.holdsFigures() {
			continue
		}
		columns++
		if c := l.class(i); c == word || (c == year || c == moment) && column[c]*2 <= column.figures() {
			named++
		}
	}
	return named, columns
}

// isNamedBy is true if a line has names over at least half of the columns of figures.
func (p profile) isNamedBy(l line) bool {
	named, columns := p.names(l)
	return named > 0 && 2*named >= columns
}
