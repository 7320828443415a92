package totals

import (
	"math"
	"slices"
)

const (
	// mostProbes is how many columns are used to look for a double count. All are then compared.
	mostProbes = 3
	// fewestUnits is the least number worth trying as a sum, in steps of its column.
	fewestUnits = 8
	// shownRows is how many rows a DoubleCount lists.
	shownRows = 6
)

// DoubleCount is a row that shows the table to hold an amount twice, even without the totals of blocks.
// One of Blocks and Parts is set, or neither if the row and its Peers add up all the other rows.
type DoubleCount struct {
	Row   int
	Label string
	// Blocks are two runs of rows, each of which adds up to the row.
	Blocks []Span
	// Parts are the first of the rows that it adds up, which lie apart from it. PartCount counts them all.
	Parts     []int
	PartCount int
	// Peers counts the further rows that were found to be like it.
	Peers int
}

// Span is the rows from First to Last.
type Span struct{ First, Last int }

// remainder is what a search has left of a table, in which a double count is looked for.
type remainder struct {
	// parse has found nothing, so that it compares lines as they stand.
	*parse
	found *parse
	// probes are the columns in which sums are looked for.
	probes []int
}

// doubleCount finds sums that cannot be left out block by block. It returns nil if there are none.
func (p *parse) doubleCount() *DoubleCount {
	r := &remainder{parse: p.fresh(afterBlock, make([]bool, len(p.lines))), found: p}
	r.probes = r.chooseProbes()
	for _, find := range []func() *DoubleCount{r.overlap, r.amongGroups, r.ofAllOthers, r.summary} {
		found := find()
		if found != nil {
			return found
		}
	}
	return nil
}

// chooseProbes prefers amounts to codes, and takes codes only if there is nothing else.
func (r *remainder) chooseProbes() []int {
	usable := slices.DeleteFunc(slices.Clone(r.leads), func(column int) bool {
		return r.isKeyNumber(column) || r.columns[column].balance || r.columns[column].serial
	})
	amounts := slices.DeleteFunc(slices.Clone(usable), r.isCode)
	if len(amounts) == 0 {
		return usable[:min(len(usable), 1)]
	}
	return amounts[:min(len(amounts), mostProbes)]
}

// isCode is true for a column of whole numbers that recur, such as years.
func (r *remainder) isCode(column int) bool {
	const recurrences = 3
	c := &r.columns[column]
	seen := map[float64]bool{}
	for _, value := range c.values[:min(len(c.values), r.firstLines)] {
		if !math.IsNaN(value) {
			seen[value] = true
		}
		if c.decimals > 0 || len(seen)*recurrences > c.numbers {
			return false
		}
	}
	return true
}

// isProved is true for a line that is left out as the total of a block.
func (r *remainder) isProved(line int) bool {
	t := r.found.byLine[line]
	return t != nil && !t.claimed && !t.doubtful
}

// openLines lists the lines that have a number and are no proved total.
func (r *remainder) openLines() []int {
	return slices.DeleteFunc(r.allLines(), func(line int) bool { return !r.lines[line].hasNumber || r.isProved(line) })
}

func (c *column) orZero(line int) float64 {
	value := c.at(line)
	if math.IsNaN(value) {
		return 0
	}
	return value
}

func (c *column) isWorthTrying(value float64) bool { return math.Abs(value) >= fewestUnits*c.unit }

// isNear is true if rounding could explain how far a sum of so many terms is from a value.
func (r *remainder) isNear(c *column, value, sum float64, terms int) bool {
	gap, size := math.Abs(value-sum), math.Abs(value)
	return gap <= size/20 && gap <= r.leeway(c, value, terms)+size*1e-11
}

// runUpTo goes through lines from an index, a step at a time, and counts those that it takes to add up to a value,
// with any zeros that follow. It gives 0 once the sum is past the value. Terms leaves the zeros out.
func (r *remainder) runUpTo(c *column, value float64, lines []int, from, step int) (length, terms int) {
	sum := 0.0
	for i := from; i >= 0 && i < len(lines) && (i-from)*step < farReach; i += step {
		term := c.orZero(lines[i])
		if term != 0 {
			if length > 0 && math.Abs(sum+term-value) >= math.Abs(sum-value) {
				break
			}
			sum += term
			terms += r.lines[lines[i]].rows
		}
		if r.isNear(c, value, sum, terms) {
			length = (i-from)*step + 1
		} else if math.Abs(sum) > math.Abs(value) {
			break
		}
	}
	return length, terms
}

// runOf is so many lines from an index on, in the table's order.
func runOf(lines []int, from, step, length int) []int {
	if step < 0 {
		return lines[from-length+1 : from+1]
	}
	return lines[from : from+length]
}

// evidenceOf is the bits for a line being the sum of others, or 0 if too many of its columns say otherwise.
// Keys has a bit for each column that is not meant to add up.
func (r *remainder) evidenceOf(line int, parts []int, keys uint64) float64 {
	const strongColumn = 8
	t := r.compare(line, parts)
	misfits := t.misfits
	for _, f := range t.figures {
		if keys>>f.Column&1 == 1 && f.fit < rounded && !f.aside && !math.IsNaN(f.Stated) {
			misfits--
		}
	}
	isStrong := t.bits >= strongColumn*float64(t.independent)
	if t.terms < 2 || t.fits < misfits && (!isStrong || t.fits*2 < misfits && !t.isBeyondChance()) {
		return 0
	}
	return t.bits
}

func (r *remainder) newDoubleCount(line int) *DoubleCount {
	return &DoubleCount{Row: r.lines[line].first, Label: r.lines[line].label}
}

// ofAllOthers finds a row in mid-table that adds up all the rest, as a total does that was sorted in with them.
func (r *remainder) ofAllOthers() *DoubleCount {
	const neededBits = 16
	lines := r.openLines()
	for _, index := range r.probes {
		c := &r.columns[index]
		all := r.sumOf(c, lines)
		for i := 1; i < len(lines)-1; i++ {
			value := c.orZero(lines[i])
			if r.lines[lines[i]].rows > 1 || !c.isWorthTrying(value) || !r.isNear(c, value, all-value, len(lines)) {
				continue
			}
			others := slices.Delete(slices.Clone(lines), i, i+1)
			bits := r.evidenceOf(lines[i], others, 0)
			// The more the other rows are, the less a row of data would be as large as all of them.
			size := 2 * math.Log2(float64(len(others))/2)
			if bits > 0 && bits+size+r.supportOf(lines[i]) >= neededBits {
				return r.newDoubleCount(lines[i])
			}
		}
	}
	return nil
}

func (r *remainder) sumOf(c *column, lines []int) float64 {
	var all sum
	for _, line := range lines {
		all.add(c.orZero(line))
	}
	return all.value()
}

// markOf is a line's support, but none for a name such as "Total knee replacement" in a row that has all its keys.
func (r *remainder) markOf(line int) float64 {
	s := r.shapeOf(&r.lines[line])
	if s.missing == 0 && s.wording <= leading {
		return 0
	}
	return r.supportOf(line)
}

// stepOf is the largest amount of which all the lines' numbers are multiples.
func (r *remainder) stepOf(c *column, lines []int) float64 {
	var divisor int64
	for _, line := range lines {
		divisor = gcd(divisor, c.whole(c.orZero(line)))
	}
	return float64(divisor) * math.Pow10(-c.decimals)
}

// summary finds marked rows that stand together and share out the sum of the other rows, whatever their keys are.
func (r *remainder) summary() *DoubleCount {
	const neededBits, mostBreakdowns = 16, 3
	var data []int
	var runs [][]int
	rows := 0
	lines := r.openLines()
	for i, line := range lines {
		s := r.shapeOf(&r.lines[line])
		switch {
		case i > 0 && s != (shape{}) && s == r.shapeOf(&r.lines[lines[i-1]]):
			runs[len(runs)-1] = append(runs[len(runs)-1], line)
		case s != (shape{}):
			runs = append(runs, []int{line})
		default:
			data = append(data, line)
		}
		rows += r.lines[line].rows
	}
	runs = slices.DeleteFunc(runs, func(run []int) bool {
		return len(run) < 2 || 2*len(run) > rows || r.supportOf(run[0]) <= 1
	})
	for _, index := range r.probes {
		c := &r.columns[index]
		all, unmarked := r.sumOf(c, lines), r.sumOf(c, data)
		for _, run := range runs {
			stated := r.sumOf(c, run)
			sums := []float64{all - stated}
			for times := 1; times <= mostBreakdowns; times++ {
				sums = append(sums, unmarked*float64(times))
			}
			for _, computed := range sums {
				if !c.isWorthTrying(stated) || !r.isNear(c, stated, computed, rows) {
					continue
				}
				step := r.stepOf(c, lines) + 2*math.Abs(stated-computed)
				bits := math.Log2(math.Abs(stated) / step / float64(len(runs)))
				size := 2 * math.Log2(float64(rows-len(run))/float64(len(run)))
				if bits+size+r.markOf(run[0]) >= neededBits {
					found := r.newDoubleCount(run[0])
					found.Peers = len(run) - 1
					return found
				}
			}
		}
	}
	return nil
}
