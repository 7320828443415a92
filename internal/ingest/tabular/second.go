package tabular

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// secondTable is the fault of a sheet with two tables, of which first is the upper or the left one.
func secondTable(first, second grid.Area) *diag.Error {
	e := RowFault(second.Top, "starts a second table: the first is %s, and the second %s", first, second).
		Ask("There are two tables here. Which is to be read?")
	open := grid.Area{Left: second.Left, Top: second.Top, Right: second.Right}
	if second.Top > first.Bottom {
		return e.WithHint("pin each as a file of its own, one with `--range %s --notes-below` and one with `--range %s`", first, open).
			Offer("The first", diag.Set("range", first), diag.Set("notes-below", true)).
			Offer("The second", diag.Set("range", open))
	}
	first.Bottom = 0
	both := grid.Area{Left: first.Left, Top: first.Top, Right: second.Right}
	return e.WithHint("pin each as a file of its own, with `--range %s` and `--range %s`; if they are one table, use `--range %s`", first, open, both).
		Offer("The first", diag.Set("range", first)).
		Offer("The second", diag.Set("range", open)).
		Offer("Both: they are one table", diag.Set("range", both))
}

// neighbours watches a table's body for another table under it or beside it. Columns count from the header's first.
type neighbours struct {
	header line
	// body describes the first rows.
	body profile
	rows int
	// last is the number of the row before, and gap the empty rows before that one.
	last, gap int
	// lastFull is the number of the last row with more than one value. Caption is true if rows with one have followed it.
	lastFull int
	caption  bool
	// beforeHeading is what lastFull was before the last row, if that stands apart with a few words. Otherwise it is 0.
	beforeHeading int
	// figures is one of the columns that hold figures, or -1.
	figures int

	// suspect may be the header of a table below. The next row decides.
	suspect      *line
	suspectApart bool
	// upper is the first table, and lower the one below it, with so many rows.
	upper, lower grid.Area
	lowerRows    int

	// split is an unnamed column that parts the header, or else the one after the header. Left and right are the
	// values on each side of it, and splitUsed is true if it has one itself.
	split       int
	left, right grid.Area
	rightRows   int
	splitUsed   bool
}

func newNeighbours(names []string, top, end int) *neighbours {
	n := &neighbours{last: end, lastFull: end, figures: -1, split: len(names)}
	row := grid.Row{Number: top}
	for _, name := range names {
		row.Cells = append(row.Cells, grid.Cell{Text: []byte(name), Kind: grid.Text})
	}
	n.header = lineOf(&row)
	named := 0
	for column, text := range n.header.cells {
		if text != "" {
			named++
		} else if named >= 2 && n.header.filled-named >= 2 {
			n.split = column
			break
		}
	}
	n.upper = grid.Area{Left: n.header.start(), Top: top, Right: len(names) - 1}
	n.left = grid.Area{Left: n.header.start(), Top: top, Right: n.split - 1, Bottom: end}
	return n
}

func (n *neighbours) add(row *grid.Row) {
	if n.lowerRows > 0 {
		n.lowerRows++
		stretch(&n.lower, row, 0)
		return
	}
	gap := row.Number - n.last - 1
	isApart := gap > n.gap || n.caption
	n.last, n.gap = row.Number, gap
	first := firstValue(row.Cells)
	n.caption = firstValue(row.Cells[first+1:]) < 0 && n.header.filled > 1
	if n.caption {
		return
	}
	if n.suspect != nil && n.confirms(lineOf(row)) {
		n.lower = grid.Area{Left: n.suspect.start(), Top: n.suspect.number, Right: n.suspect.extent() - 1}
		n.lowerRows = 2
		stretch(&n.lower, row, 0)
		return
	}
	n.suspect, n.beforeHeading = nil, 0
	if isApart && n.isHeading(lineOf(row)) {
		n.beforeHeading = n.lastFull
	}
	if n.rows > 0 && (isApart || n.lacksFigure(row)) {
		n.consider(lineOf(row), isApart)
	}
	if n.suspect == nil {
		n.describe(row)
	}
	n.lastFull = row.Number
	if n.split < n.header.extent() || len(row.Cells) > n.split {
		n.lookBeside(row)
	}
}

// isHeading is true for a caption in several cells, such as a title beside its unit.
func (n *neighbours) isHeading(l line) bool {
	return 2*l.filled <= n.header.filled && !l.hasFigures()
}

// lacksFigure is a quick test that most rows of data fail.
func (n *neighbours) lacksFigure(row *grid.Row) bool {
	if n.figures < 0 || n.figures >= len(row.Cells) {
		return false
	}
	cell := &row.Cells[n.figures]
	return cell.Kind == grid.Text && len(cell.Text) > 0 && cell.Text[0] >= 'A' && cell.Text[len(cell.Text)-1]-'0' >= 10
}

func (n *neighbours) describe(row *grid.Row) {
	n.rows++
	if n.rows <= SampleRows {
		n.body.add(lineOf(row))
		n.figures = slices.IndexFunc(n.body, func(t tally) bool { return t[word] == 0 && t.figures() > 0 })
	}
}

var remarkLabel = lazy.Regexp(`(?i)^(sources?|notes?|quellen?|hinweise?|fuente|bron)$`)

// consider keeps a line that could be a header.
func (n *neighbours) consider(l line, isApart bool) {
	if l.hasAmounts() || l.isRemark(0) || l.filled == 2 && remarkLabel().MatchString(l.cell(l.start())) ||
		l.class(l.start()).isFigure() && !n.isPeriods(l) {
		return
	}
	named, columns := n.body.names(l)
	if isApart || named >= 2 && named == columns && repeats(l.cells) == 0 && !slices.ContainsFunc(l.classes, class.isFigure) {
		n.suspect, n.suspectApart = &l, isApart
		n.upper.Bottom = n.lastFull
	}
}

// isPeriods is true for a line with an empty corner and years or dates.
func (n *neighbours) isPeriods(l line) bool { return l.start() > n.header.start() && l.filled > 1 }

// confirms is true if the line under a suspect shows it to be a header.
func (n *neighbours) confirms(next line) bool {
	suspect := *n.suspect
	names, same := 0, 0
	for column, c := range suspect.classes {
		tally := n.body.column(column)
		isName := c == word || (c == year || c == moment) && tally[c] == 0 && tally.figures() > 0
		isMixed := tally[word] > 0 && tally.figures() > 0
		if isName && next.class(column).isFigure() && (c == word || next.class(column) != c) && !isMixed {
			names++
		}
		if c == word && strings.EqualFold(suspect.cells[column], n.header.cell(column)) {
			same++
		}
	}
	if !n.suspectApart {
		return names >= 2
	}
	isWider := suspect.extent() > n.upper.Right+1 && next.extent() > n.upper.Right+1
	namesFigures := n.body.isNamedBy(suspect) && suspect.filled > 2 && !slices.ContainsFunc(suspect.classes, class.isFigure) &&
		repeats(suspect.cells) == 0 && !next.hasAmounts()
	return names > 0 || same > 0 || isWider || namesFigures
}

// headerAgain notes a repeated header. Under a caption of its own, it starts another table.
func (n *neighbours) headerAgain(row *grid.Row) {
	if n.lowerRows == 0 && (n.caption || n.beforeHeading > 0) && n.rows > 0 {
		n.upper.Bottom = cmp.Or(n.beforeHeading, n.lastFull)
		n.lower = grid.Area{Left: n.upper.Left, Top: row.Number, Right: n.upper.Right, Bottom: row.Number}
		n.lowerRows = 1
	}
	n.last, n.suspect, n.caption, n.beforeHeading = row.Number, nil, false, 0
}

// stretch makes an area take in a row's values from a column on.
func stretch(a *grid.Area, row *grid.Row, from int) {
	for column := from; column < len(row.Cells); column++ {
		if isBlank(row.Cells[column]) {
			continue
		}
		if a.Top == 0 {
			*a = grid.Area{Left: column, Top: row.Number}
		}
		a.Left, a.Right, a.Bottom = min(a.Left, column), max(a.Right, column), row.Number
	}
}

func (n *neighbours) lookBeside(row *grid.Row) {
	if firstValue(row.Cells[:min(n.split, len(row.Cells))]) >= 0 {
		n.left.Bottom = row.Number
	}
	if len(row.Cells) <= n.split {
		return
	}
	n.splitUsed = n.splitUsed || !isBlank(row.Cells[n.split])
	stretch(&n.right, row, n.split+1)
	if n.right.Bottom == row.Number {
		n.rightRows++
	}
}

// below is the fault of a table under this one, unless it has no more rows than the footer.
func (n *neighbours) below(footer *afs.Footer, left int) error {
	if n.lowerRows == 0 || footer != nil && n.lowerRows <= footer.Rows {
		return nil
	}
	return secondTable(moved(n.upper, left), moved(n.lower, left))
}

// beside is the fault of a table to the right of this one, unless the contract names a column of it.
func (n *neighbours) beside(known map[string]bool, left int) error {
	right := n.right
	if n.splitUsed || right.Right <= right.Left {
		return nil
	}
	if n.split >= n.header.extent() {
		if n.rightRows < 2 || n.rightRows <= right.Bottom-right.Top {
			return nil
		}
		n.left.Bottom = n.lastFull
		return secondTable(moved(n.left, left), moved(right, left))
	}
	names := n.header.cells[n.split:]
	own := rule.FoldedSet(n.header.cells[:n.split])
	isKnown := func(name string) bool {
		return known[rule.Fold(name)] && !own[rule.Fold(name)] || own[rule.Fold(name)] && known[rule.Fold(name)+"_2"]
	}
	if slices.ContainsFunc(names, isKnown) || !n.standsApart() {
		return nil
	}
	right.Top, right.Right = n.header.number, max(right.Right, n.header.extent()-1)
	return secondTable(moved(n.left, left), moved(right, left))
}

// standsApart tells a table with labels of its own from more columns after an empty one.
func (n *neighbours) standsApart() bool {
	first := n.body.column(n.right.Left)
	isFull := first[word]+first.figures() >= min(n.rightRows, n.rows, SampleRows)
	hasFigures := slices.ContainsFunc(n.body[min(len(n.body), n.right.Left+1):], tally.holdsFigures)
	hasLabels := first.holdsWords() || first.holds(moment)
	return strings.EqualFold(n.header.cell(n.right.Left), n.header.cell(n.left.Left)) ||
		isFull && (n.right.Bottom > n.left.Bottom+1 || hasLabels && (hasFigures || n.right.Bottom != n.left.Bottom))
}

func moved(a grid.Area, columns int) grid.Area {
	a.Left += columns
	a.Right += columns
	return a
}
