package tabular

import (
	"context"
	"slices"
	"strconv"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Find says where a table starts whose columns are known, as far as given does not. It sets the header row,
// and the corner of a table with an empty margin. Titled is true if it passed over rows with values.
func Find(ctx context.Context, rows format.Rows, given afs.Reading, known []string) (found afs.Reading, titled bool, err error) {
	if rows.Records != nil || given.Range != "" {
		return given, false, nil
	}
	s, err := takeSample(ctx, rows, given)
	if err != nil || len(s.lines) == 0 {
		return given, false, err
	}
	header := 0
	if given.HeaderRow == 0 {
		header = s.findHeader(given, known)
		given.HeaderRow = s.lines[header].number
		if err := s.refuseTableAbove(header); err != nil {
			return given, false, err
		}
	}
	left, right := s.bounds(header)
	switch {
	case given.NoHeader && right >= s.lines[header].fields && !s.isText:
		given.Range = grid.Area{Left: left, Top: given.HeaderRow, Right: right}.String()
	case left > 0 && !knownNames(given.Rename, known)[rule.Fold(unnamed(0))]:
		given.Range = grid.ColumnName(left) + strconv.Itoa(given.HeaderRow)
	}
	return given, header > 0, nil
}

// bounds is the first and the last column that have a value, from a line on.
func (s *sample) bounds(from int) (left, right int) {
	left = s.lines[from].start()
	for _, l := range s.lines[from:] {
		left = min(left, l.start())
		right = max(right, l.extent()-1)
	}
	return left, right
}

// findHeader returns the index of the line at which the table starts: the one that
// gives most of the known names, or else the first under any titles.
func (s *sample) findHeader(reading afs.Reading, known []string) int {
	if reading.HeaderRow > 0 || reading.Range != "" {
		return 0
	}
	if reading.NoHeader {
		return s.firstOfTable()
	}
	names := knownNames(reading.Rename, known)
	best, most := -1, len(known)/2
	for i := 0; i < len(s.lines) && len(known) > 0; i++ {
		matches := 0
		for _, name := range s.joined(i, s.lines[i].number+max(1, reading.HeaderRows)-1) {
			if names[rule.Fold(name)] {
				matches++
			}
		}
		// Of two that tie, a title has added nothing to the earlier.
		if matches > most || matches == most && best >= 0 && s.lines[i].number < s.lines[best].number+reading.HeaderRows {
			best, most = i, matches
		}
	}
	if best >= 0 {
		return best
	}
	header := s.underTitles()
	for s.isWideTitle(header) {
		header++
	}
	return header
}

// joined is the names that the lines give from the one with index first to the row with number last.
func (s *sample) joined(first, last int) []string {
	end := first + 1
	for end < len(s.lines) && s.lines[end].number <= last {
		end++
	}
	return joinNames(s.lines[first:end], s.merges)
}

// firstOfTable passes over the titles of a table that has no header.
func (s *sample) firstOfTable() int {
	full := runnerUp(s.lines, func(l line) int { return l.filled })
	return max(0, slices.IndexFunc(s.lines, func(l line) bool { return l.filled > 1 || full == 1 || l.hasFigures() }))
}

// underTitles passes over rows that are narrower than the table, and over metadata. Where
// that leads to no row of names it stays at the top, and reading then names the fault.
func (s *sample) underTitles() int {
	lines := s.lines
	if len(lines) < 2 {
		return 0
	}
	full := runnerUp(lines, func(l line) int { return l.filled })
	extent := runnerUp(lines, line.extent)
	if full == 1 && len(lines) > 2 && s.gapAfter(0) && !s.gapAfter(1) && !lines[1].hasFigures() {
		return 1
	}
	doubtful := false
	for i, l := range lines[:len(lines)-1] {
		next := lines[i+1]
		isNarrow := l.extent() < extent
		switch {
		case s.isMergedDown(i), s.namesLeftPart(i):
			return i
		case l.filled*2 <= full && (l.filled == 1 || isNarrow || !next.hasFigures()), l.isRemark(extent):
		case l.filled < full && isNarrow:
			doubtful = true
		case i > 0 && l.filled < full && !l.hasFigures() && s.namesFollow(i, full):
		case l.hasFigures() && s.looksLikeData(i) && s.headerFollows(i):
		case doubtful && !s.gapAfter(i-1) && (l.hasAmounts() || s.looksLikeData(i) || !next.hasFigures() && !s.isNames(i)):
			return s.aboveNarrowRows(i - 1)
		case i > 0 && s.looksLikeData(i) && lines[i-1].extent() == extent && !lines[i-1].isRemark(extent):
			return i - 1 // a header with few names
		default:
			return i
		}
	}
	return 0
}

// aboveNarrowRows goes up from a row of figures to the names over it, where later rows are wider than both.
func (s *sample) aboveNarrowRows(i int) int {
	at := i
	for at > 0 && s.lines[at].hasAmounts() && !s.gapAfter(at-1) && s.lines[at-1].extent() >= s.lines[at].extent() {
		at--
	}
	if s.lines[at].hasAmounts() {
		return i
	}
	return at
}

// isMergedDown is true for a line of several names, of which the first reaches into the next line of names.
func (s *sample) isMergedDown(i int) bool {
	l, next := s.lines[i], s.lines[i+1]
	merge, ok := mergeAt(s.merges, l.number, l.start())
	return ok && merge.Bottom >= next.number && l.filled > 2 && next.filled > 1 && !l.hasAmounts() && !next.hasAmounts()
}

// namesLeftPart is true for names right over figures, with an empty column between them and whatever else the rows have.
func (s *sample) namesLeftPart(i int) bool {
	l, next := s.lines[i], s.lines[i+1]
	if l.filled < 2 || l.hasFigures() || l.isRemark(0) || s.gapAfter(i) || next.extent() <= l.extent() {
		return false
	}
	next.classes = next.classes[:l.extent()]
	return next.hasAmounts() && !slices.ContainsFunc(s.lines[i:], func(row line) bool { return row.cell(l.extent()) != "" })
}

func (s *sample) gapAfter(i int) bool {
	next := s.lines[i+1]
	return next.number > s.lines[i].number+next.rules+1
}

// namesFollow is true if the next line to be full, with no figures before it, is different words over figures.
func (s *sample) namesFollow(i, full int) bool {
	lines := s.lines[i+1:]
	at := slices.IndexFunc(lines, func(l line) bool { return l.filled >= full || l.hasFigures() })
	return at >= 0 && at+1 < len(lines) && !lines[at].hasFigures() && lines[at+1].hasFigures() &&
		repeats(lines[at].cells) == 0
}

// headerFollows is true if one of the next few lines names every column of figures below it.
func (s *sample) headerFollows(i int) bool {
	const mostMetadata = 10
	for j := i + 1; j < min(len(s.lines), i+1+mostMetadata); j++ {
		named, columns := s.below(j).names(s.lines[j])
		if named == columns && s.lines[j].filled > 1 && s.isNames(j) {
			return true
		}
	}
	return false
}

// isNames is true for a line that names the figures below it, and that no row below is like.
func (s *sample) isNames(i int) bool {
	l := s.lines[i]
	return !l.hasAmounts() && s.below(i).isNamedBy(l) && !s.recurs(i)
}

// recurs is true if a word of a line stands again in its column, in a row of data.
func (s *sample) recurs(i int) bool {
	l := s.lines[i]
	for j := i + 1; j < len(s.lines); j++ {
		other := s.lines[j]
		if other.filled == 1 || slices.Equal(other.cells, l.cells) || !other.hasFigures() && s.lines[j-1].hasFigures() {
			continue
		}
		for column, text := range l.cells {
			if l.classes[column] == word && other.cell(column) == text && (other.hasFigures() || !s.gapAfter(j-1)) {
				return true
			}
		}
	}
	return false
}

// isWideTitle is true for a line of another width than the names right under it, or apart from them.
func (s *sample) isWideTitle(i int) bool {
	if i+2 >= len(s.lines) {
		return false
	}
	l, next := s.lines[i], s.lines[i+1]
	body := s.below(i + 1)
	left, _ := s.bounds(i + 1)
	isWhole := next.filled > 1 && next.filled == next.extent()-left && next.extent() >= len(body)
	if !isWhole || !s.isNames(i+1) || repeats(next.cells) > 0 {
		return false
	}
	if s.isText && l.fields != next.fields && l.extent() != next.extent() && s.lines[i+2].fields == next.fields {
		return true
	}
	if slices.Contains(next.classes, year) || s.isUnits(i+1) {
		return false
	}
	return l.extent() > next.extent() || l.hasAmounts() || s.gapAfter(i) && !s.gapAfter(i+1)
}

// repeats counts the names that an earlier one has already.
func repeats(names []string) int {
	seen := map[string]bool{}
	count := 0
	for _, name := range names {
		if name != "" && seen[rule.Fold(name)] {
			count++
		}
		seen[rule.Fold(name)] = true
	}
	return count
}

// runnerUp is the second largest measure, which one stray row cannot move.
func runnerUp(lines []line, measure func(line) int) int {
	first, second := 0, 0
	for _, l := range lines {
		n := measure(l)
		first, second = max(first, n), max(second, min(first, n))
	}
	return second
}

// refuseTableAbove keeps a table from being left out with the titles.
func (s *sample) refuseTableAbove(header int) error {
	for first := 0; first < header; first++ {
		end := first
		for end < header && s.lines[end].filled > 1 && !s.lines[end].isRemark(0) && (end == first || !s.gapAfter(end-1)) {
			end++
		}
		block := &sample{lines: s.lines[first:end]}
		continuesBlock := first > 0 && s.lines[first-1].filled > 1 && !s.gapAfter(first-1)
		if !block.isTable() || continuesBlock && end-first < 3 {
			continue
		}
		upper := grid.Area{Top: s.lines[first].number, Bottom: s.lines[end-1].number}
		upper.Left, upper.Right = block.bounds(0)
		lower := grid.Area{Top: s.lines[header].number}
		lower.Left, lower.Right = s.bounds(header)
		return secondTable(upper, lower).OrHint("if the first is only titles, add `--header-row %d`", lower.Top).
			Offer("The second, since the first is only titles", diag.Set("header-row", lower.Top))
	}
	return nil
}

// isTable tells a small table from titles, and from pairs of a key and its value.
func (s *sample) isTable() bool {
	if len(s.lines) < 2 {
		return false
	}
	head, rows := s.lines[0], len(s.lines)-1
	var body profile
	for _, l := range s.lines[1:] {
		body.add(l)
	}
	columns, wordColumns := 0, 0
	for i, column := range body {
		if head.class(i) != blank && column[whole]+column[amount] > 0 && column.figures()-column[moment]+column[missing] == rows {
			return true
		}
		if head.class(i) != blank && column[word]+column.figures() > rows/2 {
			columns++
		}
		if head.class(i) == word && (column[word] == rows || column.figures() == rows) {
			wordColumns++
		}
	}
	const wide = 3
	return columns >= wide && rows >= 2 || wordColumns >= 2 && rows >= 3
}
