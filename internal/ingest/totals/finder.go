package totals

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/git-jin/git-jin/internal/format/grid"
)

const (
	// The first rows are all kept, as far as these limits go.
	firstRows, firstCells, fewestRows = 5000, 100_000, 200
	// labelCells is how many of a row's texts may hold its label.
	labelCells = 4
	// followers is how many rows after a likely total are kept, since totals of totals follow it.
	followers = 3
)

// line is a row, or a run of rows that cannot be totals.
type line struct {
	first, last, rows int
	// apart is true after an empty row.
	apart   bool
	wording wording
	label   string
	// labelAt is the label's column, or -1.
	labelAt int
	// texts and numbers have a bit for each of the first 64 columns.
	texts, numbers uint64
	hasNumber      bool
	// keys has a hash of each of the first cells, for one of the first rows and for the head of a section.
	keys   []uint32
	isHead bool
}

// Finder takes the rows of one table's body.
type Finder struct {
	options    Options
	vocabulary *vocabulary
	columns    []column
	lines      []line
	remarks    remarks
	rules      []int
	lastRow    int

	// settled is true once the first rows have shown the notation, the keys and the looks of a total.
	settled bool
	// textKeys and numberKeys are the columns that say what a row is about. Steady ones were never empty.
	textKeys, numberKeys, steadyKeys uint64
	// dateKeys are the text keys that had no word, so that one there may be a label.
	dateKeys uint64
	// shapes are those of the totals among the first rows.
	shapes map[shape]bool
	// firstLines counts the first rows.
	firstLines int
	sections   sections

	// run is the rows that were folded since the last line.
	run line
	// follow counts the rows that are yet to be kept after a likely total, and distance those since the last.
	follow, distance int
	// cells has the present row's numbers.
	cells []cell
}

type cell struct {
	number
	column int
}

// NewFinder starts on a table whose header is in the row with this number.
func NewFinder(options Options, header int) *Finder {
	f := &Finder{options: options, vocabulary: newVocabulary(options.Labels), lastRow: header}
	f.columns = make([]column, options.Width)
	f.remarks.columns = make([]textColumn, options.Width)
	return f
}

// Add takes the next row that has a value. It guesses whether the row is a total; only Finish knows.
func (f *Finder) Add(row *grid.Row) (likely bool) {
	// Filled in place, since a literal of this size is built aside and then copied.
	var l line
	l.first, l.last, l.rows, l.labelAt = row.Number, row.Number, 1, -1
	l.apart = row.Number > f.lastRow+1
	f.lastRow = row.Number
	filled := f.scan(row, &l)
	f.findLabel(row, &l)
	f.remarks.add(row, &l, filled, f)
	switch {
	case f.settled && f.options.RemarksOnly:
	case f.settled:
		f.addLater(row, &l)
	default:
		f.addFirst(row, &l)
	}
	return l.wording >= plain && (l.hasNumber || l.wording == computed)
}

// AddRule takes the number of a row that is a ruled line. It parts the rows around it as an empty row does.
func (f *Finder) AddRule(row int) {
	const most = 200
	f.remarks.underRule = true
	f.rules = append(f.rules[max(0, len(f.rules)-most):], row)
}

// scan reads a row's numbers into f.cells and its looks into l, and counts its values.
func (f *Finder) scan(row *grid.Row, l *line) (filled int) {
	f.cells = f.cells[:0]
	cells := row.Cells[:min(len(row.Cells), len(f.columns))]
	var texts, numbers uint64
	for i := range cells {
		c, column := &cells[i], &f.columns[i]
		if len(c.Text) == 0 || c.Text[0] <= ' ' && len(bytes.TrimSpace(c.Text)) == 0 {
			continue
		}
		filled++
		if c.Formula != nil && l.wording != computed && addsOwnColumn(c.Formula, f.options.Left+i, row.Number) {
			l.wording = computed
		}
		mayBeNumber := (c.Kind == grid.Text || c.Kind == grid.Number) && (!f.settled || column.texts <= column.numbers)
		if mayBeNumber && f.takeNumber(c, i) {
			numbers |= 1 << i
		} else {
			texts |= 1 << i
		}
	}
	l.texts, l.numbers, l.hasNumber = texts, numbers, len(f.cells) > 0
	return filled
}

// findLabel looks through a row's first texts. Past the first rows, one is enough for a row that has all its keys,
// besides any word in place of a date.
func (f *Finder) findLabel(row *grid.Row, l *line) {
	left := labelCells
	if f.settled && len(f.shapes) == 0 && f.textKeys&^l.texts == 0 {
		left = 1
	}
	for texts := l.texts; texts != 0; texts &= texts - 1 {
		i := bits.TrailingZeros64(texts)
		c := &row.Cells[i]
		if c.Kind != grid.Text || isFigures(c.Text) {
			continue
		}
		f.takeLabel(c.Text, i, l)
		left--
		if left <= 0 {
			texts &= f.dateKeys | 1<<i
		}
	}
}

func (f *Finder) takeNumber(c *grid.Cell, i int) bool {
	n, ok := readNumber(c.Text, c.Kind == grid.Number)
	if !ok {
		return false
	}
	column := &f.columns[i]
	column.decimals = max(column.decimals, n.decimals)
	// Filled in place: copying a cell that was just written field by field stalls the CPU.
	f.cells = append(f.cells, cell{})
	last := &f.cells[len(f.cells)-1]
	last.number, last.column = n, i
	return true
}

// isFigures is true for a date, a time or a dash, none of which is a label.
func isFigures(text []byte) bool {
	return text[0] < 'A' && text[len(text)-1] < 'A' && (len(text) < 5 || text[len(text)/2] < 'A' && text[3] < 'A')
}

func (f *Finder) takeLabel(text []byte, i int, l *line) {
	wording := f.vocabulary.wordingOf(text, l.labelAt < 0)
	if l.labelAt < 0 || wording > l.wording {
		l.labelAt = i
	}
	l.wording = max(l.wording, wording)
}

// keep makes a line of the present row.
func (f *Finder) keep(row *grid.Row, l *line) {
	if l.labelAt >= 0 {
		l.label = clip(row.Cells[l.labelAt].Text)
	}
	f.lines = append(f.lines, *l)
}

func clip(text []byte) string {
	const longest = 200
	return strings.TrimFunc(strings.ToValidUTF8(string(text[:min(len(text), longest)]), ""), unicode.IsSpace)
}

func (f *Finder) addFirst(row *grid.Row, l *line) {
	for _, c := range f.cells {
		f.columns[c.column].learn(len(f.lines), c.number)
	}
	numbers := f.cells
	for i, c := range row.Cells[:min(len(row.Cells), len(f.columns))] {
		if len(numbers) > 0 && numbers[0].column == i {
			numbers = numbers[1:]
		} else if isWords(c) && (l.wording < leading || i != l.labelAt || i == 0) {
			f.columns[i].texts++
		}
	}
	l.keys = f.keysOf(row, l)
	f.keep(row, l)
	if n := len(f.lines); n >= firstRows || n >= fewestRows && n*len(f.columns) >= firstCells {
		f.settle()
		f.shapes = map[shape]bool{}
		if !f.options.RemarksOnly {
			f.findSections(row)
			for _, t := range f.search(false).totals {
				f.shapes[f.shapeOf(&f.lines[t.line])] = true
			}
		}
	}
}

// isWords is false for what stands in for a missing number, such as "-", "x" or "..".
func isWords(c grid.Cell) bool {
	text := bytes.TrimSpace(c.Text)
	if c.Kind == grid.Uncached || c.Kind == grid.Error || len(text) == 0 {
		return false
	}
	return len(text) > len("[c]") || !placeholders[string(text)]
}

var placeholders = wordSet(`- – — . .. ... … * : n/a N/A NA [c] [x] [z] [u]`)

// settle fixes each column's notation, and finds the keys.
func (f *Finder) settle() {
	f.settled, f.firstLines = true, len(f.lines)
	usual := byte('.')
	if f.options.DecimalComma {
		usual = ','
	}
	if i := slices.IndexFunc(f.columns, func(c column) bool { return c.isMeasure() && c.mark != 0 }); i >= 0 {
		usual = f.columns[i].mark
	}
	var numbers uint64
	for i := range f.columns {
		c := &f.columns[i]
		c.settle(usual)
		switch filled := c.numbers + c.texts; {
		case filled*3 < len(f.lines):
			continue
		case !c.isMeasure():
			f.textKeys |= 1 << i
			f.numberKeys |= numbers
			if f.remarks.columns[i].worded == 0 {
				f.dateKeys |= 1 << i
			}
		case f.textKeys|numbers == 0 && i < len(f.columns)-1:
			f.numberKeys |= 1 << i
			numbers |= 1 << i
		case f.textKeys == 0:
			numbers |= 1 << i
		}
		if c.numbers+c.texts == len(f.lines) {
			f.steadyKeys |= 1 << i
		}
	}
}

// addLater keeps a row that could be a total, and folds any other into the run.
func (f *Finder) addLater(row *grid.Row, l *line) {
	const fewest, smallest = 50, 100
	s := f.shapeOf(l)
	likely := l.wording > inPassing || s.missing&f.steadyKeys != 0
	f.distance++
	for i := range f.cells {
		c := &f.cells[i]
		column := &f.columns[c.column]
		c.value = column.valueOf(c.number)
		size := math.Abs(c.value)
		if math.Abs(c.value-column.sinceTotal) < size*1e-6 && size >= smallest && f.distance > fewest {
			likely, column.sinceTotal = true, 0
		} else {
			column.sinceTotal += c.value
		}
	}
	if likely {
		f.follow, f.distance = followers+1, 0
	}
	if f.sections.isHead(row) {
		l.isHead, l.keys = true, f.keysOf(row, l)
	}
	if f.follow == 0 && !l.isHead && (len(f.shapes) == 0 || !f.shapes[s]) {
		f.fold(l)
		return
	}
	f.follow = max(0, f.follow-1)
	f.endRun()
	for _, c := range f.cells {
		f.columns[c.column].set(len(f.lines), c.value)
	}
	f.keep(row, l)
}

func (f *Finder) fold(l *line) {
	if f.run.rows == 0 {
		f.run = line{first: l.first, apart: l.apart, labelAt: -1, texts: f.textKeys, numbers: f.numberKeys}
	}
	f.run.last = l.last
	f.run.rows++
	f.run.hasNumber = f.run.hasNumber || l.hasNumber
	for i := range f.cells {
		value, column := f.cells[i].value, &f.columns[f.cells[i].column]
		column.run.add(value)
		if value < column.least {
			column.least = value
		}
		if value > column.most {
			column.most = value
		}
	}
}

func (f *Finder) endRun() {
	if f.run.rows == 0 {
		return
	}
	for i := range f.columns {
		if c := &f.columns[i]; c.least <= c.most {
			c.set(len(f.lines), c.run.value())
			c.run = sum{}
		}
	}
	f.lines = append(f.lines, f.run)
	f.run.rows = 0
}

// Finish searches the rows. Call it once.
func (f *Finder) Finish() Result {
	if !f.settled {
		f.settle()
	}
	f.endRun()
	var result Result
	if !f.options.RemarksOnly {
		found := f.search(true)
		result = found.report()
		result.DoubleCount = found.doubleCount()
	}
	result.Remarks = f.remarks.finish(result.Totals)
	result.Rules = f.rules
	return result
}
