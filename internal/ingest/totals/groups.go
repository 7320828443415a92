package totals

import (
	"math"
	"slices"
)

const (
	// mostKeys is how many columns are combined to form groups.
	mostKeys = 6
	// smallestGroup is a total and two rows.
	smallestGroup = 3
	// Every choice of rows is tried in so many groups of up to so many rows.
	choiceGroups, choiceRows = 16, 12
)

// grouping looks for totals that lie apart from their rows. It groups rows that agree in some keys, such as site and
// day, and finds a value of another key, such as a meter, whose rows are sums in most of their groups.
type grouping struct {
	*remainder
	keys []key
	// keyBits has a bit for the column of each key.
	keyBits uint64
}

// key is a column that may say what a row is about.
type key struct {
	// codes numbers each line's value, from 0 to count.
	codes []int
	count int
}

// match is a line whose number in some column is the sum of other lines of its group.
type match struct {
	line int
	// parts is the whole group, with the line itself, if ofAll is true.
	parts []int
	ofAll bool
	// freedom is the bits by which the choice of parts makes a match more likely.
	freedom float64
}

// member names the matches that are weighed together: those with one value of a key.
// Unmarked ones that add up only some of their group must also add up equally many rows, as payments would not.
type member struct{ code, parts int }

// amongGroups tries the first rows, and then the heads of a long table's sections.
func (r *remainder) amongGroups() *DoubleCount {
	if len(r.probes) == 0 {
		return nil
	}
	lines := r.openLines()
	first := slices.DeleteFunc(slices.Clone(lines), func(line int) bool { return line >= r.firstLines })
	found := r.searchGroups(first)
	if found != nil {
		return found
	}
	return r.searchGroups(slices.DeleteFunc(lines, func(line int) bool { return !r.lines[line].isHead }))
}

func (r *remainder) searchGroups(lines []int) *DoubleCount {
	if len(lines) <= smallestGroup {
		return nil
	}
	g := &grouping{remainder: r}
	// Words come first, since a column of numbers may as well hold counts.
	named := r.textKeys | r.numberKeys
	for _, isNamed := range []bool{true, false} {
		for column := range r.lines[lines[0]].keys {
			if len(g.keys) == mostKeys || isNamed != (named>>column&1 == 1) || slices.Contains(r.probes, column) {
				continue
			}
			if isNamed || !r.columns[column].isMeasure() || r.isCode(column) {
				g.addKey(column, lines)
			}
		}
	}
	return g.refine([][]int{lines}, 0)
}

// addKey takes a column, unless its values are all the same, all different, or go with those of an earlier key.
func (g *grouping) addKey(column int, lines []int) {
	k := key{codes: make([]int, len(g.lines))}
	codes := map[uint32]int{}
	for _, line := range lines {
		value := g.lines[line].keys[column]
		code, seen := codes[value]
		if !seen {
			code = len(codes)
			codes[value] = code
		}
		k.codes[line] = code
	}
	k.count = len(codes)
	g.keyBits |= 1 << column
	isSame := func(other key) bool { return slices.Equal(k.codes, other.codes) }
	if k.count > 1 && k.count < len(lines) && !slices.ContainsFunc(g.keys, isSame) {
		g.keys = append(g.keys, k)
	}
}

// refine splits groups by each combination of the keys from an index on, and searches the smaller groups.
func (g *grouping) refine(groups [][]int, from int) *DoubleCount {
	for i := from; i < len(g.keys); i++ {
		finer, changed := g.keys[i].split(groups)
		if !changed || len(finer) == 0 {
			continue
		}
		found := g.search(finer)
		if found == nil {
			found = g.refine(finer, i+1)
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// split leaves out the groups that are too small to have a total.
func (k key) split(groups [][]int) (finer [][]int, changed bool) {
	buckets := make([][]int, k.count)
	for _, group := range groups {
		for _, line := range group {
			buckets[k.codes[line]] = append(buckets[k.codes[line]], line)
		}
		for _, line := range group {
			bucket := buckets[k.codes[line]]
			buckets[k.codes[line]] = bucket[:0]
			changed = changed || len(bucket) > 0 && len(bucket) < len(group)
			if len(bucket) >= smallestGroup {
				finer = append(finer, slices.Clone(bucket))
			}
		}
	}
	return finer, changed
}

// matcher finds the parts of the line at an index of a group. Others is the sum of the group's other lines.
type matcher func(c *column, group []int, at int, others float64) match

func (g *grouping) search(groups [][]int) *DoubleCount {
	var small [][]int
	for _, group := range groups {
		if len(group) > smallestGroup && len(group) <= choiceRows && len(small) < choiceGroups {
			small = append(small, group)
		}
	}
	found := g.searchWith(g.matchOf, groups)
	if found != nil {
		return found
	}
	return g.searchWith(matchAnyChoice, small)
}

func (g *grouping) searchWith(find matcher, groups [][]int) *DoubleCount {
	for _, index := range g.probes {
		matches, tried := g.matchesIn(&g.columns[index], groups, find)
		for _, k := range g.keys {
			found := g.judgeKey(k, matches, tried)
			if found != nil {
				return found
			}
		}
	}
	return nil
}

// matchesIn also lists the lines that were tried. It leaves out those that could show nothing: a small number,
// one that equals a single row, and one that stands right beside its parts, which the search for blocks has judged.
func (g *grouping) matchesIn(c *column, groups [][]int, find matcher) (matches []match, tried []int) {
	for _, group := range groups {
		all := g.sumOf(c, group)
		for at, line := range group {
			value := c.orZero(line)
			if !c.isWorthTrying(value) {
				continue
			}
			m := find(c, group, at, all-value)
			if m.parts == nil {
				tried = append(tried, line)
			} else if m.hasTwoTerms(c) && m.liesApart() {
				tried, matches = append(tried, line), append(matches, m)
			}
		}
	}
	return matches, tried
}

// matchOf tries all the others of a group, and then the neighbours on each side.
func (g *grouping) matchOf(c *column, group []int, at int, others float64) match {
	m := match{line: group[at]}
	value := c.at(m.line)
	if g.isNear(c, value, others, len(group)-1) {
		m.parts, m.ofAll = group, true
		return m
	}
	for _, step := range [...]int{-1, 1} {
		length, terms := g.runUpTo(c, value, group, at+step, step)
		if length > 0 {
			m.parts = runOf(group, at+step, step, length)
			m.freedom = math.Log2(float64(length)) + 2 // a run may be of any length, and on either side
		}
		if length > 0 && terms > 1 {
			break
		}
	}
	return m
}

// matchAnyChoice tries each choice of a small group's lines, for a total that passes over some. The sum must be exact.
func matchAnyChoice(c *column, group []int, at int, _ float64) match {
	m := match{line: group[at], freedom: float64(len(group) - 1)}
	size := math.Abs(c.at(m.line))
	var choose func(from int, rest float64) []int
	choose = func(from int, rest float64) []int {
		for i := from; i < len(group); i++ {
			term := c.orZero(group[i])
			switch {
			case i == at:
			case math.Abs(rest-term) <= size*1e-11:
				return []int{group[i]}
			case term*rest > 0 && math.Abs(term) < math.Abs(rest):
				later := choose(i+1, rest-term)
				if later != nil {
					return slices.Insert(later, 0, group[i])
				}
			}
		}
		return nil
	}
	m.parts = choose(0, c.at(m.line))
	return m
}

func (m match) hasTwoTerms(c *column) bool {
	terms := 0
	for _, line := range m.parts {
		if line != m.line && c.orZero(line) != 0 {
			terms++
		}
	}
	return terms > 1
}

func (m match) liesApart() bool {
	first, last := m.parts[0], m.parts[len(m.parts)-1]
	rows := len(m.parts)
	if !m.ofAll {
		first, last, rows = min(first, m.line), max(last, m.line), rows+1
	}
	return last-first >= rows
}

func (m match) others() []int {
	return slices.DeleteFunc(slices.Clone(m.parts), func(line int) bool { return line == m.line })
}

// judgeKey looks for a value of one key of whose rows most have a match.
func (g *grouping) judgeKey(k key, matches []match, tried []int) *DoubleCount {
	if len(matches) == 0 {
		return nil
	}
	rows, matched := make([]int, k.count), make([]int, k.count)
	for _, line := range tried {
		rows[k.codes[line]]++
	}
	for _, m := range matches {
		matched[k.codes[m.line]]++
	}
	var members []member
	byMember := map[member][]match{}
	for _, m := range matches {
		id := member{code: k.codes[m.line]}
		isPeer := func(line int) bool { return line != m.line && k.codes[line] == id.code }
		if 2*matched[id.code] <= rows[id.code] || slices.ContainsFunc(m.parts, isPeer) {
			continue
		}
		if !m.ofAll && g.lines[m.line].wording < leading {
			id.parts = len(m.parts)
		}
		if byMember[id] == nil {
			members = append(members, id)
		}
		byMember[id] = append(byMember[id], m)
	}
	for _, id := range members {
		own := byMember[id]
		if 2*len(own) > rows[id.code] && g.areTotals(own) {
			return g.describe(own)
		}
	}
	return nil
}

// areTotals weighs the first matches of a member in all their columns.
func (g *grouping) areTotals(matches []match) bool {
	const neededBits, mostWeighed, fewestUnmarked = 20, 64, 3
	matches = matches[:min(len(matches), mostWeighed)]
	evidence := g.supportOf(matches[0].line)
	fewest := 1
	if evidence < doubtBits {
		fewest = fewestUnmarked
	}
	if len(matches) < fewest {
		return false
	}
	seen, fitting := map[float64]bool{}, 0
	for _, m := range matches {
		bits := g.evidenceOf(m.line, m.others(), g.keyBits)
		if bits > 0 {
			fitting++
		}
		bits -= m.freedom
		stated := g.columns[g.probes[0]].orZero(m.line)
		if bits > 0 && !seen[stated] {
			seen[stated] = true
			evidence += bits
		}
	}
	return 2*fitting > len(matches) && len(seen) >= fewest && evidence >= neededBits+math.Log2(float64(len(g.lines)))
}

func (g *grouping) describe(matches []match) *DoubleCount {
	at := slices.IndexFunc(matches, func(m match) bool { return g.evidenceOf(m.line, m.others(), g.keyBits) > 0 })
	found, parts := g.newDoubleCount(matches[at].line), matches[at].others()
	found.PartCount, found.Peers = len(parts), len(matches)-1
	for _, line := range parts[:min(len(parts), shownRows)] {
		found.Parts = append(found.Parts, g.lines[line].first)
	}
	return found
}
