package draft

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// AsText is the spelling that keeps a doubtful column as text.
const AsText = "text"

// Settle takes a person's word for the columns that the draft left as text. Each spelling is a date's format or AsText.
func (t *Table) Settle(spellings map[string]string) {
	for _, c := range t.Columns {
		spelling, isSettled := spellings[c.Name]
		at := slices.IndexFunc(c.moments, func(m *moment) bool { return m.Format == spelling })
		if !isSettled || c.doubt == "" || at < 0 && spelling != AsText {
			continue
		}
		if at >= 0 {
			c.Type = afs.Column{Type: c.moments[at].Type, Format: spelling}
		}
		c.doubt, c.doubtClass = "", ""
		t.dropDoubt(c)
	}
}

// dropDoubt takes back the notice that a column stays text.
func (t *Table) dropDoubt(c *Column) {
	staysText := "column " + tabular.Quote(c.Name) + " stays text: "
	t.Notices = slices.DeleteFunc(t.Notices, func(n diag.Notice) bool {
		return strings.HasPrefix(n.Message, staysText)
	})
}

// Doubts has a question for each column that stays text only because its dates or numbers read in two ways.
func (t *Table) Doubts() error {
	var faults diag.List
	for _, c := range t.Columns {
		if c.Type.Type != "text" {
			continue
		}
		fault := diag.Errorf(diag.SchemaMismatch, "column %s has values such as %s, which can be read in two ways",
			tabular.Quote(c.Name), cmp.Or(c.Ambiguous(), c.first.String()))
		if len(c.ask(fault).Question.Choices) > 0 {
			faults.Add(fault.Offer("Neither: keep the column as text", diag.Set("spelling", AsText).For(c.Name)))
		}
	}
	return faults.Err()
}

// ask puts the column's doubt as a question, if a person can settle it.
func (c *Column) ask(fault *diag.Error) *diag.Error {
	switch {
	case c.doubtClass == "ambiguous_date":
		_ = fault.Ask("Which day is %s?", c.first)
		for _, m := range c.moments {
			_ = fault.Offer(m.spell(c.first.value), diag.Set("spelling", m.Format).For(c.Name))
		}
	case c.doubtClass == "ambiguous_number" && c.numbers.isAmbiguous():
		return AskDecimal(fault)
	}
	return fault
}

// spell writes a value's day with the name of its month.
func (m *moment) spell(value string) string {
	converted, _ := m.converter.Convert([]byte(value), false) // all values of the column have passed
	day, err := time.Parse(time.DateOnly, string(converted[:min(len(converted), len(time.DateOnly))]))
	if err != nil {
		return m.Format
	}
	return day.Format("2 January 2006")
}

// AskDecimal asks which mark stands before the decimals of a file.
func AskDecimal(fault *diag.Error) *diag.Error {
	return fault.Ask("Which mark stands before the decimals in this file?").
		Offer("A point, as in 1,234.50", diag.Set("decimal-separator", ".")).
		Offer("A comma, as in 1.234,50", diag.Set("decimal-separator", ","))
}
