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
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// moment is one spelling of dates or times.
type moment struct {
	afs.Column
	converter *coltype.Converter
}

var (
	dayFormats = []string{
		"%d.%m.%Y", "%m.%d.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d",
		"%d %b %Y", "%d-%b-%Y", "%d. %b %Y", "%b %d, %Y", "%b %d %Y",
		"%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y",
	}
	timeFormats = []string{"%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"}
	swap        = strings.NewReplacer("%d", "%m", "%m", "%d")
)

// allMoments lists the spellings, the plainest first.
func allMoments() []*moment {
	var all []*moment
	add := func(kind, format string) {
		all = append(all, &moment{afs.Column{Type: kind, Format: format}, converter(coltype.Spec{Type: kind, Format: format})})
	}
	for _, kind := range []string{"date", "timestamptz", "timestamp", "time"} {
		add(kind, "")
	}
	for _, day := range dayFormats {
		add("date", day)
		for _, clock := range timeFormats {
			add("timestamp", day+" "+clock)
		}
	}
	add("time", "%I:%M %p")
	add("time", "%I:%M:%S %p")
	return all
}

func (m *moment) reads(value []byte, kind grid.Kind) bool {
	// A column that spells out midnight will hold other times next month.
	if kind == grid.Duration || m.Type == "date" && bytes.IndexByte(value, ':') >= 0 {
		return false
	}
	// A workbook's own date needs no format, so it fits them all, or none. Only 1900-02-29 is no day.
	if m.Format != "" && (kind == grid.Date || kind == grid.DateTime) {
		return m.Type != "time" && !bytes.HasPrefix(value, []byte("1900-02-29"))
	}
	// Times with and without a zone cannot share a type.
	if m.Type == "timestamp" && m.Format == "" && hasZone(value) {
		return false
	}
	_, err := m.converter.Convert(value, kind > grid.Text)
	return err == nil
}

func hasZone(value []byte) bool {
	return bytes.ContainsAny(value[min(len(value), len("2026-01-02T")):], "+-ZzUuGg")
}

func (c *Column) readsAs(format string) bool {
	return slices.ContainsFunc(c.moments, func(m *moment) bool { return m.Format == format })
}

// doubtfulMoment says why the first spelling that fits would be a guess, or is "".
func (c *Column) doubtfulMoment() string {
	m := c.moments[0]
	advice := fmt.Sprintf("if it is %[2]s, write {type: %[1]s, format: \"%[2]s\"}", m.Type, m.Format)
	switch swapped := swap.Replace(m.Format); {
	case swapped != m.Format && c.readsAs(swapped):
		return fmt.Sprintf("day and month could be swapped in every date, as in %s; %s", c.first, advice)
	case strings.Contains(m.Format, "%y") && !c.HalfConverted(): // Date cells show the century.
		return fmt.Sprintf("its dates are ambiguous without a century, as in %s; %s", c.first, advice)
	}
	return ""
}

// HalfConverted reports whether date cells with days up to 12 stand beside dates in text with days above 12.
func (c *Column) HalfConverted() bool {
	_, ok := c.order.HalfConverted()
	return ok
}

// MaySwap reports whether the column has date cells, and all of them would be dates with day and month swapped.
func (c *Column) MaySwap() bool { return c.order.Swappable.Row > 0 && c.order.Sure.Row == 0 }

// CheckOrder refuses a column of dates in which some have the day first and others the month.
func (c *Column) CheckOrder() error {
	if !c.order.BothOrders() {
		return nil
	}
	day, month := c.order.DayFirst, c.order.MonthFirst
	e := diag.Errorf(diag.SchemaMismatch, "column %s has dates in both orders: %s has the day first, and %s the month",
		tabular.Quote(c.Name), example{day.Value, day.Row}, example{month.Value, month.Row})
	e.Row, e.Column = max(day.Row, month.Row), c.Name
	return e.WithDetail("so in a date such as 01/02, day and month may be swapped").
		WithHint("ask for an export in one order, or keep the dates as text: pin a new file with --text").
		Offer("It is a new table: keep all its columns as text", diag.Set("text", true))
}

// Format returns the format in which the column reads as a stated date or time type:
// the first of stated that fits, or else the only one that does. With neither, it is stated[0].
func (c *Column) Format(kind string, stated ...string) string {
	if c.values == 0 || len(c.moments) == 0 {
		return stated[0]
	}
	for _, format := range stated {
		isOurs := slices.ContainsFunc(c.spellings.moments, func(m *moment) bool { return m.Format == format })
		if !isOurs || c.readsAs(format) {
			return format
		}
	}
	found := c.moments[0]
	if c.doubtfulMoment() == "" && (found.Type == kind || found.Type == "date" && kind == "timestamp") {
		return found.Format
	}
	return stated[0]
}
