package draft

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/format/coltype"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Notation is how a file spells its numbers.
type Notation struct{ Decimal, Thousands string }

// notations lists the usual ones, the plainest first, and with point and comma in turn.
var notations = []Notation{{".", ""}, {",", ""}, {".", ","}, {",", "."}, {".", "'"}, {",", "'"}, {".", " "}, {",", " "}}

// sureDigits is how many digits a spreadsheet keeps. A longer whole number is an id.
const sureDigits = 15

// numbers is what a column's values have in common as numbers.
type numbers struct {
	// viable has a bit for each of notations that reads them all.
	viable uint
	// sizes is by decimal separator: point, then comma.
	sizes [2]size
	// code is set by a value that a number would not give back, such as +4179.
	code bool
	// marked has a separator; shortened has an exponent that stands for lost digits.
	marked, zeros, shortened example
	marks                    marks
	// count is of all values, and scientific of those such as 1.00E+05.
	count, scientific int
	// hasWhole is true if a value other than 0 has no separator.
	hasWhole bool
}

// pointNotations has the bits of the notations with a decimal point.
const pointNotations = 0b01010101

// size is the most digits that any value has.
type size struct {
	whole, places, significant int
	// noisyWhole is whole among the values that end in binary noise.
	noisyWhole int
	exponent   bool
}

func (n *numbers) add(value []byte, native bool, row int, s *spellings) {
	n.count++
	if n.addUsual(value, native, row) {
		n.marks.addBare(value, row)
		return
	}
	marked, ok := s.marks.Cut(value)
	if !ok {
		n.marks.addBare(value, row)
		n.addOther(value, native, row, s.numbers)
		return
	}
	n.marks.add(marked, value, row)
	number := marked.Number
	if marked.Unit != nil && len(number) > 1 && number[0] == '+' && isDigit(number[1]) {
		number = number[1:] // With a unit, it is no telephone number.
	}
	// Nobody means three decimals by $1,200.
	unit := string(marked.Unit)
	if (unit == "$" || unit == "£") && len(number) > 4 && number[len(number)-4] == ',' {
		n.viable &= pointNotations
	}
	if !n.addUsual(number, false, row) {
		n.addOther(number, false, row, s.numbers)
	}
}

func (n *numbers) addOther(value []byte, native bool, row int, converters []*coltype.Converter) {
	digits := bytes.TrimLeft(value, "+-")
	plain := len(digits) > 0 && len(value)-len(digits) <= 1 && len(bytes.Trim(digits, "0123456789")) == 0
	if !plain {
		for i, c := range converters {
			if n.viable&(1<<i) == 0 {
				continue
			}
			if _, err := c.Convert(value, native); err != nil {
				n.viable &^= 1 << i
			}
		}
		if n.viable == 0 {
			return
		}
		if !native {
			n.marked.keep(value, row)
		}
	}
	if len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		n.zeros.keep(value, row)
	}
	n.code = n.code || value[0] == '+' && !bytes.ContainsAny(value, ".,") || bytes.ContainsAny(value[len(value)-1:], ".,")
	if at := bytes.IndexAny(value, "eE"); at >= 0 && value[at+1] != '-' {
		if n.addScientific(value) {
			return
		}
		n.shortened.keep(value, row)
	}
	n.sizes[0].add(value, '.')
	if native {
		n.sizes[1].add(value, '.')
	} else {
		n.sizes[1].add(value, ',')
	}
}

var scientific = lazy.Regexp(`^-?[0-9](?:[.,]([0-9]*?)0*)?[eE]\+([0-9]{1,2})$`)

// addScientific takes a number such as 1.00E+05, which is too short to be an id that a spreadsheet has shortened.
func (n *numbers) addScientific(value []byte) bool {
	parts := scientific().FindSubmatch(value)
	if parts == nil {
		return false
	}
	power, _ := strconv.Atoi(string(parts[2]))
	if power >= coltype.ShownDigits {
		return false
	}
	n.scientific++
	for i := range n.sizes {
		s := &n.sizes[i]
		s.whole, s.places = max(s.whole, power+1), max(s.places, len(parts[1])-power)
	}
	return true
}

// addUsual takes the values that make up most files, such as 12 and -3.50, in one pass.
func (n *numbers) addUsual(value []byte, native bool, row int) bool {
	digits := value
	if digits[0] == '-' {
		digits = digits[1:]
	}
	whole := len(digits)
	for i, c := range digits {
		if c == '.' && whole == len(digits) {
			whole = i
		} else if !isDigit(c) {
			return false
		}
	}
	places := max(0, len(digits)-whole-1)
	switch {
	case whole == 0 || len(digits) > sureDigits || whole > 1 && digits[0] == '0',
		whole < len(digits) && (places == 0 || places == 3 && !native):
		return false
	case places > 0 && !native:
		n.viable &= pointNotations
		n.marked.keep(value, row)
	case !native && digits[0] != '0':
		n.hasWhole = true
	}
	for i := range n.sizes {
		s := &n.sizes[i]
		s.whole, s.places = max(s.whole, whole), max(s.places, places)
	}
	return true
}

func isDigit(c byte) bool { return c-'0' < 10 }

func (s *size) add(value []byte, point byte) {
	var room [40]byte
	digits, whole := room[:0], -1
	for _, c := range value {
		if c|0x20 == 'e' {
			s.exponent = true
			break
		}
		if c == point {
			whole = len(digits)
		} else if isDigit(c) {
			digits = append(digits, c)
		}
	}
	if whole < 0 {
		whole = len(digits)
	}
	places, significant := len(digits)-whole, len(bytes.Trim(digits, "0"))
	if significant > sureDigits && significant <= sureDigits+2 && whole < sureDigits {
		// 0.30000000000000004 is 0.3, since rounding it to the sure digits leaves a run of zeros.
		const shortestRun = 4
		cut, filler := len(digits)-len(bytes.TrimLeft(digits, "0"))+sureDigits, "0"
		if digits[cut] >= '5' {
			filler = "9"
		}
		if kept := max(whole, len(bytes.TrimRight(digits[:cut], filler))); cut-kept >= shortestRun {
			places, s.noisyWhole = max(1, kept-whole), max(s.noisyWhole, whole)
		}
	}
	s.whole, s.places, s.significant = max(s.whole, whole), max(s.places, places), max(s.significant, significant)
}

func (n *numbers) reads(notation Notation) bool {
	i := slices.Index(notations, notation)
	return i >= 0 && n.viable&(1<<i) != 0
}

func (n *numbers) allows(decimal string) bool {
	return slices.ContainsFunc(notations, func(notation Notation) bool { return notation.Decimal == decimal && n.reads(notation) })
}

func (n *numbers) size(notation Notation) size { return n.sizes[strings.Count(notation.Decimal, ",")] }

func (n *numbers) isCode() bool { return n.code || n.zeros.row > 0 || n.shortened.row > 0 }

// isAmbiguous is true if 1,234 or 1.234 could be either size.
func (n *numbers) isAmbiguous() bool {
	return n.allows(".") && n.allows(",") && n.sizes[0] != n.sizes[1]
}

// mayGroup is true for 2.155 beside 980, as a writer that groups digits with a point would have them.
func (n *numbers) mayGroup() bool { return n.hasWhole && n.sizes[0].whole <= 3 }

func (n *numbers) settle(notation Notation, sure bool) (kind, class, reason string) {
	switch {
	case n.shortened.row > 0:
		return "text", "shortened_number", fmt.Sprintf("%s may be a long number that a spreadsheet has shortened; if it is a measure, write double", n.shortened)
	case n.isCode():
		return "text", "", ""
	case n.isAmbiguous() && !sure:
		return "text", "ambiguous_number", fmt.Sprintf("%s is ambiguous, as its separator could mark decimals or thousands; say which with --decimal-separator", n.marked)
	case !n.reads(notation):
		return "text", "ambiguous_number", fmt.Sprintf("%s has other separators than the file's other numbers", n.marked)
	}
	size := n.size(notation)
	// Where most values have an exponent, the next delivery may have any size.
	size.exponent = size.exponent || n.scientific > 1 && 2*n.scientific > n.count
	return size.kind(), "", ""
}

// kind leaves room for the next delivery: a thousand times the size, and an even number of places.
func (s size) kind() string {
	const narrow, wide, mostPlaces, growth = 18, 38, 6, 3
	scale := max(2, s.places+s.places%2)
	noisy := s.noisyWhole > 0 && s.noisyWhole+scale >= sureDigits
	switch {
	case s.places == 0 && s.whole > sureDigits:
		return "text"
	case s.places == 0 && !s.exponent:
		return "bigint"
	case s.significant <= sureDigits+2 && s.whole <= sureDigits && (s.exponent || scale > mostPlaces || noisy):
		return "double"
	case s.exponent || s.whole+scale > wide || noisy:
		return "text"
	case s.whole+scale+growth <= narrow:
		return fmt.Sprintf("decimal(%d,%d)", narrow, scale)
	}
	return fmt.Sprintf("decimal(%d,%d)", wide, scale)
}

// FindNotation returns the notation that reads most of the columns, and whether their values
// prove its decimal separator. A decimal separator that is given counts as proved.
func FindNotation(columns []*Column, decimal string) (notation Notation, sure bool) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return c.numbers.viable == 0 || c.numbers.isCode() })
	sure = decimal != ""
	if !sure {
		proofs := map[bool]int{}
		for _, c := range columns {
			if point := c.numbers.allows("."); point != c.numbers.allows(",") {
				proofs[point]++
			}
		}
		decimal, sure = ".", len(proofs) == 1
		if proofs[false] > proofs[true] {
			decimal = ","
		}
	}
	most := -1
	for _, candidate := range notations {
		read := 0
		for _, c := range columns {
			if c.numbers.reads(candidate) && (sure || !c.numbers.isAmbiguous()) {
				read++
			}
		}
		if candidate.Decimal == decimal && read > most {
			notation, most = candidate, read
		}
	}
	return notation, sure
}

// Reads reports whether every value of the column is a number in the notation.
// It is true of a notation that drafting does not know, which only extraction can judge.
func (c *Column) Reads(notation Notation) bool {
	return !slices.Contains(notations, notation) || c.numbers.reads(notation)
}

// Ambiguous quotes a number such as 1,234 if no value of the column shows what its separator marks, or is "".
func (c *Column) Ambiguous() string {
	if !c.numbers.isAmbiguous() {
		return ""
	}
	return c.numbers.marked.String()
}
