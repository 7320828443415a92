package totals

import (
	"math"
	"slices"
)

// breakdowns looks for a row that two runs of rows each add up to, such as people by sex and then by age.
type breakdowns struct {
	*remainder
	// items are the lines outside the blocks of proved totals.
	items []int
	// owners has the innermost total whose block has each line.
	owners []*total
}

func (r *remainder) overlap() *DoubleCount {
	b := &breakdowns{remainder: r, owners: make([]*total, len(r.lines))}
	for _, t := range slices.Backward(r.found.totals) {
		for line := t.first; line >= 0 && line <= t.last; line++ {
			b.owners[line] = t
		}
	}
	for line, owner := range b.owners {
		if r.lines[line].hasNumber && (owner == nil || !r.isProved(owner.line)) {
			b.items = append(b.items, line)
		}
	}
	for at, line := range b.items {
		for _, index := range r.probes {
			c := &r.columns[index]
			if r.lines[line].rows > 1 || !c.isWorthTrying(c.orZero(line)) {
				continue
			}
			for _, step := range []int{1, -1} {
				blocks := b.blocksOf(c, at, step)
				if blocks != nil {
					found := r.newDoubleCount(line)
					found.Blocks = blocks
					return found
				}
			}
		}
	}
	return nil
}

// blocksOf finds the two blocks of an item on one side of it. A proved total has one already.
func (b *breakdowns) blocksOf(c *column, at, step int) []Span {
	const provedBits, unprovedBits = 9, 18
	line := b.items[at]
	first := b.runFrom(c, line, at+step, step)
	if first == nil {
		return nil
	}
	if b.isProved(line) {
		t := b.found.byLine[line]
		evidence := b.weigh(line, first, at+step*(len(first)+1))
		if t.first < 0 || evidence < provedBits+math.Log2(float64(len(b.found.totals))) {
			return nil
		}
		return []Span{{b.lines[t.first].first, b.lines[t.last].last}, b.spanOf(first)}
	}
	next := at + step*(len(first)+1)
	second := b.runFrom(c, line, next, step)
	// The same amounts again, as in a booking that recurs, are no further evidence.
	if second == nil || slices.EqualFunc(first, second, func(x, y int) bool { return c.orZero(x) == c.orZero(y) }) {
		return nil
	}
	evidence := b.weigh(line, first, next) + b.weigh(line, second, next+step*len(second)) + b.supportOf(line)
	if evidence < unprovedBits+math.Log2(float64(len(b.lines))) {
		return nil
	}
	return []Span{b.spanOf(first), b.spanOf(second)}
}

// runFrom is the items that add up to a line, unless a total of their own claims them.
func (b *breakdowns) runFrom(c *column, line, from, step int) []int {
	length, terms := b.runUpTo(c, c.at(line), b.items, from, step)
	if length == 0 || terms < 2 {
		return nil
	}
	run := runOf(b.items, from, step, length)
	isTaken := func(item int) bool {
		owner := b.owners[item]
		return owner != nil && owner.line != line && owner != b.owners[line]
	}
	if slices.ContainsFunc(run, isTaken) {
		return nil
	}
	return run
}

// weigh is the evidence that a run is a breakdown of a line. Beyond is the index of the item past its end.
func (b *breakdowns) weigh(line int, run []int, beyond int) float64 {
	bits := b.evidenceOf(line, run, 0)
	if bits == 0 {
		return math.Inf(-1)
	}
	bits -= math.Log2(float64(len(run)))
	switch {
	case slices.ContainsFunc(run, b.isProved): // one subtotal is easily as large as two others
		return bits - placeBits
	case beyond < 0 || beyond >= len(b.items):
		return bits + 2*placeBits
	}
	gap := min(abs(b.items[beyond]-run[0]), abs(b.items[beyond]-run[len(run)-1]))
	if gap > 1 || b.isProved(b.items[beyond]) {
		return bits + placeBits
	}
	return bits
}

func abs(n int) int { return max(n, -n) }

func (b *breakdowns) spanOf(run []int) Span {
	return Span{b.lines[run[0]].first, b.lines[run[len(run)-1]].last}
}
