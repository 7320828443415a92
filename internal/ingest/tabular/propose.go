package tabular

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// mostHeaderRows is how many rows Propose joins at most.
const mostHeaderRows = 10

// Propose says how a sheet that no contract knows is laid out, as far as given does not: where the header
// is, how many rows it has, and where a JSON document keeps its rows. Where the sheet leaves that in
// doubt, the error names the flags that settle it.
func Propose(ctx context.Context, rows format.Rows, given afs.Reading) (afs.Reading, error) {
	if rows.Records != nil {
		var err error
		if given.RowsIn == "" {
			given.RowsIn, err = format.FindRows(rows.Records)
		}
		return given, err
	}
	s, err := takeSample(ctx, rows, given)
	if err != nil || len(s.lines) == 0 || given.NoHeader {
		return given, err
	}
	isPlaced := given.HeaderRow > 0 || given.Range != ""
	first := s.findHeader(given, nil)
	last := first
	for last-first+1 < mostHeaderRows && s.continuesHeader(first, last) {
		last++
	}
	for !isPlaced && last-first+1 < mostHeaderRows && s.groupsHeader(first, last) {
		first--
	}
	height := s.lines[last].number - s.lines[first].number + 1
	if !isPlaced {
		if given.HeaderRows > 0 {
			first = s.startOfHeader(first, last, given.HeaderRows)
		} else if err := s.doubtHeader(first, last); err != nil {
			return given, err
		}
		if err := s.refuseTableAbove(first); err != nil {
			return given, err
		}
		given.HeaderRow = s.lines[first].number
	}
	if given.HeaderRows == 0 && height > 1 {
		given.HeaderRows = height
	}
	return given, nil
}

// startOfHeader places a header of a stated height, so that it takes in no row of data if it can help it.
func (s *sample) startOfHeader(first, last, height int) int {
	for first > 0 && last+1 < len(s.lines) && s.lines[last+1].hasAmounts() &&
		s.lines[first].number+height > s.lines[last+1].number && s.lines[first-1].number+height > s.lines[last].number {
		first--
	}
	return first
}

// continuesHeader is true if the line under a header's last is proved to be a part of it.
func (s *sample) continuesHeader(first, last int) bool {
	i := last + 1
	if i == len(s.lines) || s.lines[i].number > s.lines[last].number+2 || s.lines[i].hasAmounts() {
		return false
	}
	l := s.lines[i]
	isNames := s.isNames(i)
	for _, merge := range s.merges {
		if merge.Top < s.lines[first].number || merge.Top > s.lines[last].number {
			continue
		}
		isSplit := merge.Right > merge.Left && l.cell(merge.Left) != "" && l.cell(merge.Right) != ""
		if merge.Bottom >= l.number || isSplit && (isNames || s.namesOnlyMerged(last, i)) {
			return true
		}
	}
	before := s.joined(first, s.lines[last].number)
	if !isNames {
		named, _ := s.below(i).names(l)
		notes := slices.DeleteFunc(slices.Clone(l.cells), isFiller)
		isNote := named > 0 && named == len(notes) && !slices.ContainsFunc(l.classes, class.isFigure) &&
			s.lacksLabels(i) && !s.gapAfter(last)
		return isNote && !s.recurs(i) || s.namesLabels(before, i) || s.isMiddleOfHeader(i)
	}
	return s.isUnits(i) || s.lacksLabels(i) || s.fillsGap(before, i) && l.filled > 1 ||
		repeats(s.joined(first, l.number)) < repeats(before) || s.isPeriods(last)
}

// isMiddleOfHeader is true for a line of groups that has no label, right over names that have none either.
func (s *sample) isMiddleOfHeader(i int) bool {
	hasFigure := slices.ContainsFunc(s.lines[i].classes, class.isFigure)
	if hasFigure || i+2 >= len(s.lines) || s.gapAfter(i-1) || s.gapAfter(i) {
		return false
	}
	return s.lacksLabels(i) && s.lacksLabels(i+1) && s.isNames(i+1)
}

// namesOnlyMerged is true if a line is empty under each name of the one above that is not merged, and there is one.
func (s *sample) namesOnlyMerged(above, i int) bool {
	found := false
	for column, name := range s.lines[above].cells {
		if _, isMerged := mergeAt(s.merges, s.lines[above].number, column); name != "" && !isMerged {
			if s.lines[i].cell(column) != "" {
				return false
			}
			found = true
		}
	}
	return found
}

var unitText = lazy.Regexp(`(?i)^[(\[].*[)\]]$|[%‰°\p{Sc}]|000|^(in|per|en) |^[a-zµ]{1,4}/[a-z0-9²³]{1,4}$|` +
	`^([kmµ]?g|[kcm]?m[23²³]?|[mh]?l|t|h|s|min|[kmg]wh?|ha|[kh]?pa|dba?|lux|ppm|[cfkv]|pcs|stk|no\.?|t?eur|usd|gbp|t?chf|mio\.?|` +
	`(number|count|percent|per cent|unit|tonne|thousand|million|day|hour|year|anzahl|prozent)s?)$`)

// isUnits is true if most of what a line has over figures is a unit.
func (s *sample) isUnits(i int) bool {
	units, others := 0, 0
	for column, tally := range s.below(i) {
		if text := s.lines[i].cell(column); text != "" && tally.holdsFigures() {
			if unitText().MatchString(text) {
				units++
			} else {
				others++
			}
		}
	}
	return units > 0 && units >= others
}

// lacksLabels is true if a line is empty in the first column, where the row below it is not.
func (s *sample) lacksLabels(i int) bool {
	left, _ := s.bounds(i)
	hasLabel := func(l line) bool { return !isFiller(l.cell(left)) }
	return !hasLabel(s.lines[i]) && slices.ContainsFunc(s.lines[i+1:min(len(s.lines), i+4)], hasLabel)
}

// fillsGap is true if a line names a column of figures that has no name yet.
func (s *sample) fillsGap(names []string, i int) bool {
	for column, tally := range s.below(i) {
		if tally.holdsFigures() && s.lines[i].cell(column) != "" && (column >= len(names) || names[column] == "") {
			return true
		}
	}
	return false
}

// namesLabels is true for a line that only names columns of labels, of which two or more have no name yet.
func (s *sample) namesLabels(names []string, i int) bool {
	l, body := s.lines[i], s.below(i)
	named, figures := body.names(l)
	gaps := 0
	for column, c := range l.classes {
		if c == word && body.column(column).holdsWords() && (column >= len(names) || names[column] == "") {
			gaps++
		}
	}
	return gaps >= 2 && named == 0 && figures > 0 && (s.lacksLabels(i) || !s.recurs(i))
}

// isPeriods is true for a line that has two or more years or dates after its labels, and nothing else.
func (s *sample) isPeriods(i int) bool {
	l := s.lines[i]
	at := slices.IndexFunc(l.classes, class.isFigure)
	periods := 0
	for _, c := range l.classes[max(0, at):] {
		if c == year || c == moment {
			periods++
		} else if c != blank {
			return false
		}
	}
	return periods >= 2
}

// groupsHeader is true if the line over a header's first is proved to be a part of it, and no title.
func (s *sample) groupsHeader(first, last int) bool {
	if first == 0 || s.lines[first].number > s.lines[first-1].number+2 {
		return false
	}
	l, end := s.lines[first-1], s.lines[last].number
	left, _ := s.bounds(first)
	if l.isRemark(0) || l.filled == 1 && l.start() <= left || l.hasAmounts() {
		return false
	}
	names := s.joined(first, end)
	if repeats(s.joined(first-1, end)) < repeats(names) && (l.filled > 1 || !s.gapAfter(first-1)) {
		return true
	}
	if s.gapAfter(first - 1) {
		return false
	}
	body := s.below(last)
	named, figures := body.names(l)
	standsOverFigures := named == l.filled && named > 1 && 2*named <= figures
	if standsOverFigures || s.isPeriods(first-1) && body.isNamedBy(l) || s.isGroups(l, left, body) {
		return true
	}
	// A column whose only name is in the line above.
	for column, text := range l.cells {
		hasValues := body.column(column).holdsFigures() || body.column(column).holdsWords()
		if text != "" && l.filled > 1 && hasValues && (column >= len(names) || names[column] == "") {
			return true
		}
	}
	return false
}

// isGroups is true if a line's cells are merged down into the header, or across some of its columns.
func (s *sample) isGroups(l line, left int, body profile) bool {
	_, figures := body.names(l)
	across := 0
	for _, merge := range s.merges {
		if merge.Top != l.number || l.cell(merge.Left) == "" {
			continue
		}
		if merge.Bottom > l.number {
			return true
		}
		across++
		isOverSome := body.column(merge.Left).holdsFigures() && merge.Right-merge.Left+1 < figures
		if merge.Left > left && (across > 1 || isOverSome || l.filled > 1 && body.column(merge.Left).holdsFigures()) {
			return true
		}
	}
	return false
}

// doubtHeader refuses a header that may be data, or that may go on in the next row.
func (s *sample) doubtHeader(first, last int) error {
	header := s.lines[first]
	if first == last && s.looksLikeData(first) {
		return askHeader(dataAsHeader(header), header.number).
			WithHint("add `--no-header` if it is data, or `--header-row %d` if these are the columns' names", header.number)
	}
	i := last + 1
	if i+1 >= len(s.lines) {
		return nil
	}
	next := s.lines[i]
	body := s.below(i)
	named, columns := body.names(next)
	isWords := !slices.ContainsFunc(next.classes, func(c class) bool { return c != word && c != blank })
	isSecondHeader := isWords && next.filled > 1 && named == columns && s.isNames(i) &&
		(repeats(next.cells) == 0 || named > 2) && (named > 1 || len(s.lines) > i+2)
	isNarrower := s.isText && isWords && !slices.ContainsFunc(s.lines[i:], func(l line) bool {
		return l.fields != next.fields || l.fields >= header.extent()
	})
	if !isSecondHeader && (!isNarrower || next.filled == 1 || first < last) {
		return nil
	}
	fault := RowFault(next.number, "looks like a header, and so does row %d above it", header.number).
		WithDetail("row %d has %s", header.number, header.shown()).
		WithDetail("row %d has %s", next.number, next.shown())
	end := s.lines[s.lastBeforePeriods(i)].number
	if end > next.number {
		return offerHeader(fault, end).Offer(joined(header.number, end)).
			WithDetail("the rows down to %d have no period in their first cell, as those below them do", end).
			WithHint("add `--header-row %d` to take that row as the names, or `--header-rows %d` to join them all",
				end, end-header.number+1)
	}
	fault = offerHeader(offerHeader(fault, header.number), next.number).Offer(joined(header.number, next.number))
	return fault.WithHint("add `--header-rows %d` to join them, `--header-row %d` if row %d is a title, "+
		"or `--header-row %[3]d` if row %[2]d is data", next.number-header.number+1, next.number, header.number)
}

// joined is the choice to make the columns' names of several rows.
func joined(first, last int) (string, diag.Option) {
	return fmt.Sprintf("Rows %d to %d together", first, last), diag.Set("header-rows", last-first+1)
}

// lastBeforePeriods follows the lines that describe time series, from the one with index i to the last before
// the dates or years. It returns i if no such periods follow.
func (s *sample) lastBeforePeriods(i int) int {
	left, _ := s.bounds(i)
	near := s.lines[i:min(len(s.lines), i+mostHeaderRows)]
	at := slices.IndexFunc(near, func(l line) bool { return l.class(left) != word })
	if at < 1 {
		return i
	}
	below := s.below(i + at - 1).column(left)
	if below.holds(moment) || below.holds(year) {
		return i + at - 1
	}
	return i
}

func dataAsHeader(header line) *diag.Error {
	return RowFault(header.number, "looks like data, and not like a header").WithDetail("it has %s", header.shown())
}

// refuseDataAsHeader keeps a row of figures from being lost as the header, where the contract has not placed one.
func refuseDataAsHeader(ctx context.Context, rows format.Rows, reading afs.Reading, header []line) error {
	isPlaced := reading.HeaderRow > 0 || reading.Range != ""
	if isPlaced || len(header) != 1 || !header[0].hasFigures() || header[0].counts() {
		return nil
	}
	s, err := takeSample(ctx, rows, reading)
	if err != nil || len(s.lines) < 2 || !s.looksLikeData(0) {
		return err
	}
	return askHeader(dataAsHeader(header[0]), header[0].number).
		WithHint("if it is data, pin the file again with `--no-header --replace`; "+
			"if these are the columns' names, set `header_row: %d`", header[0].number)
}

// shown quotes a line's first values.
func (l line) shown() string {
	var values []string
	for _, text := range l.cells {
		if text != "" {
			values = append(values, Quote(text))
		}
	}
	return ui.Some(values, 6)
}

// looksLikeData is true for a line whose cells are like those below them.
func (s *sample) looksLikeData(i int) bool {
	l, body := s.lines[i], s.below(i)
	if len(body) == 0 {
		return l.hasAmounts()
	}
	alike, named := 0, 0
	for column, c := range l.classes {
		tally := body.column(column)
		switch {
		case tally.holds(c), c.isFigure() && c != year && tally.holdsWords() && column == 0:
			alike++
		case c == word && tally.holdsFigures():
			named++
		}
	}
	if alike == 0 {
		return named == 0 && !body.isNamedBy(l) && (s.recurs(i) || slices.ContainsFunc(l.cells, address().MatchString))
	}
	hasCorner := s.lacksLabels(i) && body.column(0).holdsWords()
	numbersColumns := l.counts() && !s.lines[i+1].counts()
	return alike > 2*named && !hasCorner && !numbersColumns
}

var address = lazy.Regexp(`^[^@ ]+@[^@ ]+\.[a-z]+$`)

// counts is true for a line whose numbers run 1, 2, 3, as months do, or rise a long way.
func (l line) counts() bool {
	const shortest, long = 3, 8
	var numbers []float64
	for column, c := range l.classes {
		if number, err := strconv.ParseFloat(l.cells[column], 64); err == nil && c.isNumber() {
			numbers = append(numbers, number)
		}
	}
	for i := 1; i < len(numbers); i++ {
		if numbers[i] <= numbers[i-1] {
			return false
		}
	}
	n := len(numbers)
	return n >= long || n >= shortest && (numbers[0] == 0 || numbers[0] == 1) && numbers[n-1] == numbers[0]+float64(n-1)
}
