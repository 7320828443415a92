package draft

import (
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/tabular"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/shape"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// Retype gives a drafted table the types of a shape, and keeps how the file spells its values.
// It refuses a column whose values can be read in two ways.
func (t *Table) Retype(wanted shape.File) error {
	var faults diag.List
	required, optional := rule.FoldedSet(wanted.Required), rule.FoldedSet(wanted.Optional)
	for _, c := range t.Columns {
		c.Optional = optional[rule.Fold(c.Name)] || c.Optional && !required[rule.Fold(c.Name)]
		column, typed := wanted.Column(c.Name)
		if !typed {
			continue
		}
		t.dropDoubt(c)
		faults.Add(c.retype(column))
		c.doubtClass = ""
	}
	return faults.Err()
}

func (c *Column) retype(wanted shape.Column) error {
	doubt := func() *diag.Error {
		name := tabular.Quote(c.Name)
		return c.ask(diag.Errorf(diag.SchemaMismatch, "column %s must be %s, but %s", name, wanted.Type, c.doubt))
	}
	drafted := c.Type
	c.Type = afs.Column{Type: wanted.Type, Unwrap: c.wrapped}
	switch {
	case rule.HoldsNumbers(wanted.Type):
		if c.doubtClass == "ambiguous_number" || c.doubtClass == "shortened_number" && wanted.Type != "double" {
			return doubt().WithHint("pin again with --decimal-separator, or ask for a new export")
		}
		c.Type = c.numbers.marks.column(wanted.Type)
		c.Type.Unwrap = c.wrapped
		c.Type.Padded = c.codes.Found() && !rule.HoldsWholes(wanted.Type)
	case wanted.Type == "date" || strings.HasPrefix(wanted.Type, "time"):
		c.Type.Format, c.Type.DateCells = drafted.Format, drafted.DateCells
		if drafted.Type == "text" {
			c.Type.Format = wanted.Format
		}
		if c.doubtClass == "ambiguous_date" && wanted.Format == "" {
			return doubt().WithHint("give the column its `format` in %s/, and pin again", shape.Folder)
		}
	}
	return nil
}
