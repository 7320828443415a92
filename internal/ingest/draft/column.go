package draft

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/format/coltype"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Column knows every way in which all of a column's values can be read.
type Column struct {
	Name string
	// Type is text, unless Draft finds another.
	Type afs.Column
	// Optional is true for a key that some records lack, so that all of a later delivery may.
	Optional bool

	spellings *spellings
	values    int
	numbers   numbers
	moments   []*moment
	boolean   bool
	codes     *coltype.Codes
	order     coltype.DateOrder
	// wrapped is true if a value is written as ="00123".
	wrapped bool
	// currency is the last one that a number's format showed.
	currency grid.Currency
	// first is the first value that is stored as text; stray is the one that left no type but text.
	first, stray example
	// surprising is true if the stray value follows measures or dates, and not codes.
	surprising bool
	// toWatch is how many more values watch looks at.
	toWatch int
	// doubt says why the draft left the column as text, and doubtClass is the class of that notice.
	doubt, doubtClass string
	// seed is used only for a dbt seed.
	seed seedValues
}

// example is a value to quote in a notice.
type example struct {
	value string
	row   int
}

func (e *example) keep(value []byte, row int) {
	if e.row == 0 {
		*e = example{string(value), row}
	}
}

func (e example) String() string { return fmt.Sprintf("%s in row %d", tabular.Quote(e.value), e.row) }

// spellings holds the converters that the columns of one table share.
type spellings struct {
	nulls   []string
	numbers []*coltype.Converter
	marks   coltype.Unmarker
	moments []*moment
}

func newSpellings(nulls []string) *spellings {
	s := &spellings{moments: allMoments()}
	for _, null := range nulls {
		s.nulls = append(s.nulls, strings.TrimSpace(null))
	}
	for _, n := range notations {
		s.numbers = append(s.numbers, converter(coltype.Spec{Type: "double", DecimalSeparator: n.Decimal, ThousandsSeparator: n.Thousands}))
	}
	return s
}

// converter is for this package's own types and formats, which all exist.
func converter(spec coltype.Spec) *coltype.Converter {
	c, err := coltype.New(spec)
	if err != nil {
		panic(err)
	}
	return c
}

func (s *spellings) column(name string) *Column {
	return &Column{
		Name: name, Type: afs.Column{Type: "text"}, spellings: s, boolean: true, codes: coltype.NewCodes(name, ""),
		numbers: numbers{viable: 1<<len(notations) - 1}, moments: slices.Clone(s.moments),
	}
}

func (c *Column) add(cell grid.Cell, row int) {
	if text, ok := coltype.Unwrap(cell.Text); ok && cell.Kind == grid.Text {
		cell.Text, c.wrapped = text, true
	}
	if cell.Kind == grid.Text || cell.Kind == grid.Date || cell.Kind == grid.DateTime {
		c.order.Add(cell.Text, cell.Kind != grid.Text, row)
	}
	if c.stray.row > 0 {
		c.watch(cell.Text)
		return
	}
	value, native := bytes.TrimSpace(cell.Text), cell.Kind.IsNative()
	if len(value) == 0 || slices.Contains(c.spellings.nulls, string(value)) {
		return
	}
	if !native {
		c.first.keep(value, row)
	}
	c.boolean = c.boolean && (bytes.EqualFold(value, []byte("true")) || bytes.EqualFold(value, []byte("false")))
	if len(c.moments) > 0 {
		c.moments = slices.DeleteFunc(c.moments, func(m *moment) bool { return !m.reads(value, cell.Kind) })
	}
	if c.numbers.viable != 0 {
		c.numbers.add(value, native, row, c.spellings)
	}
	if cell.Currency.Stated() && cell.Currency != c.currency && string(value) != "0" {
		c.currency = cell.Currency
		c.numbers.marks.addUnit([]byte(c.currency.String()), fmt.Appendf(nil, "%s %s", value, c.currency), row)
	}
	// Whole numbers that are codes show by their zeros alone.
	if c.numbers.viable != 0 && !native && c.numbers.marked.row > 0 {
		c.codes.Add(value, row)
	}
	if !c.boolean && len(c.moments) == 0 && c.numbers.viable == 0 {
		c.giveUp(value, row, native)
		return
	}
	c.values++
}

// giveUp notes the value that leaves no type but text.
func (c *Column) giveUp(value []byte, row int, native bool) {
	const enough, watched = 2, 50
	c.stray.keep(value, row)
	// 01376-1830 among whole numbers shows that they are codes; n/a does not.
	isWord := !bytes.ContainsAny(value, "123456789")
	amongCodes := c.numbers.isCode() || c.numbers.sizes[0].whole > 0 && c.numbers.marked.row == 0 && !isWord && !native && c.first.row != row
	c.surprising = c.values >= enough && !amongCodes
	if c.values < enough && isWord {
		c.toWatch = watched
	}
}

var figure = lazy.Regexp(`^[-+]?[0-9][-0-9.,'/:T Z]*$`)

// watch looks at the values after an early word, such as a unit under the header.
// It is a surprise if they are all figures.
func (c *Column) watch(value []byte) {
	if c.toWatch == 0 || string(value) == c.stray.value {
		return
	}
	c.toWatch--
	if !figure().Match(value) {
		c.toWatch, c.values = 0, -1
	}
	c.values++
	c.surprising = c.values > 1
}

// settle returns the column's type under a notation, and why it stays text if that may surprise.
func (c *Column) settle(notation Notation, sure bool) (column afs.Column, class, reason string) {
	text := afs.Column{Type: "text", Unwrap: c.wrapped}
	switch {
	case c.surprising:
		return text, "mixed_column", fmt.Sprintf("%s is unlike its other numbers or dates; if it stands for no value, list it in `null_values` and give the type", c.stray)
	case c.stray.row > 0 || c.values == 0:
		return text, "", ""
	case c.boolean:
		return afs.Column{Type: "boolean"}, "", ""
	case len(c.moments) > 0:
		if reason := c.doubtfulMoment(); reason != "" {
			return text, "ambiguous_date", reason
		}
		return c.moments[0].Column, "", ""
	}
	kind, class, reason := c.numbers.settle(notation, sure)
	switch {
	case kind == "text":
		return text, class, reason
	case kind == "bigint" && c.wrapped: // The supplier has marked them as codes.
		return text, "", ""
	case kind == "bigint" && c.values == 1 && c.first.row > 0 && c.numbers.marks.unit != "":
		return text, "mixed_column", fmt.Sprintf("%s is its only value, and may be a label such as a price band; "+
			"if it is an amount, give the type and `unit: %q`", c.first, c.numbers.marks.unit)
	case c.numbers.marks.doubt() != "":
		return text, "mixed_column", c.numbers.marks.doubt()
	case c.codes.Found() && notation.Decimal == ".":
		return text, "codes", fmt.Sprintf("%s may be a code, whose zeros a number would lose; "+
			"if it is a measure, write {type: %q, padded: true}", example{c.codes.Padded.Value, c.codes.Padded.Row}, kind)
	}
	return c.numbers.marks.column(kind), "", ""
}

// Wrapped reports whether a value is written as ="00123".
func (c *Column) Wrapped() bool { return c.wrapped }

// Empty reports whether the column has no value.
func (c *Column) Empty() bool { return c.values == 0 && c.stray.row == 0 }

// Zeros quotes a number that was written with a leading zero, or is "".
func (c *Column) Zeros() string {
	if c.numbers.zeros.row == 0 {
		return ""
	}
	return c.numbers.zeros.String()
}
