// Package report runs a report's blocks on the tables of one revision. The result is a Document, which holds only
// what the report shows, so that whatever renders it cannot let anything else out.
package report

import (
	"strconv"

	"github.com/git-jin/git-jin/internal/sys/duck"
)

// Document is a report with its figures and its proof. All its text is plain, except Part.Markdown.
type Document struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Locale is a BCP 47 tag, such as de-CH.
	Locale string `json:"locale"`
	// Parts are the body, in order. The title is not among them.
	Parts []Part `json:"parts"`
	Proof Proof  `json:"proof"`
}

// Part is either prose or one block.
type Part struct {
	// Markdown is the author's prose. Placeholder(i) stands in it where Values[i] belongs.
	Markdown string   `json:"markdown,omitempty"`
	Values   []*Block `json:"values,omitempty"`
	Block    *Block   `json:"block,omitempty"`
}

// The characters around the number in a Placeholder. They are for private use, and a report's file cannot hold them.
const (
	PlaceholderStart = "\uE000"
	PlaceholderEnd   = "\uE001"
)

// Placeholder stands for a value in prose. Markdown takes it for plain text, so it is replaced after rendering.
func Placeholder(index int) string {
	return PlaceholderStart + strconv.Itoa(index) + PlaceholderEnd
}

// Kind says how a block is shown.
type Kind string

// The kinds of block. A Value has one row, and each of its columns is a figure. The first column of a Bar or a Line
// has the labels, and each other column is a series of numbers.
const (
	Table Kind = "table"
	Value Kind = "value"
	Bar   Kind = "bar"
	Line  Kind = "line"
)

// Block is the result of one query.
type Block struct {
	// Number counts the blocks and the values in sentences from 1, in the order of the report.
	Number int  `json:"number"`
	Kind   Kind `json:"kind"`
	// Inline is true for a Value in a sentence, which has one column.
	Inline  bool     `json:"inline,omitempty"`
	Caption string   `json:"caption,omitempty"`
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// Change is nil unless the report is compared with an earlier revision.
	Change *Change `json:"change,omitempty"`

	// SQL is the query, and Reads names the tables in it.
	SQL   string   `json:"sql"`
	Reads []string `json:"reads"`
	// Sources are the deliveries behind the block.
	Sources []Source `json:"sources"`
	// Inexact says why Sources may count too many rows. It is empty for an exact trace.
	Inexact string `json:"inexact,omitempty"`
	// HeldBack is true in a release that lacks some of the tables behind the block, and so their deliveries.
	HeldBack bool `json:"held_back,omitempty"`
}

// Name is the block's caption, or else its number.
func (b *Block) Name() string {
	if b.Caption != "" {
		return b.Caption
	}
	return "Figure " + strconv.Itoa(b.Number)
}

// Column is a column of a result.
type Column struct {
	duck.Column
	// Label is the heading to show.
	Label string `json:"label"`
	// Key is true for the columns that tell the rows apart. Their numbers, such as years, are shown as they are.
	Key bool `json:"key,omitempty"`
	// Decimals is how many decimals of a number to show, after it is multiplied by 100 if Percent is set.
	Decimals int  `json:"decimals"`
	Percent  bool `json:"percent,omitempty"`
	// Unit, such as CHF, goes with each number.
	Unit string `json:"unit,omitempty"`
}

// Row is one row of a result.
type Row struct {
	// Cells are spelt as DuckDB spells them, with all their digits. A nil is NULL.
	Cells []*string `json:"cells"`
	// Was is the row at the earlier revision. It is set only if the row was there, and differed.
	Was []*string `json:"was,omitempty"`
	// New is true for a row that the earlier revision did not have.
	New bool `json:"new,omitempty"`
}

// Moved reports whether a cell was different at the earlier revision.
func (r Row) Moved(column int) bool {
	return r.Was != nil && !sameCell(r.Was[column], r.Cells[column])
}

func sameCell(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// Change is how a block differs from what its query gives at the earlier revision.
type Change struct {
	// Moved is true if any row is new, gone or different.
	Moved bool `json:"moved"`
	// Gone are the rows that only the earlier revision has.
	Gone []Row `json:"gone,omitempty"`
	// Pins and Models are what changed among all that a moved block reads, as in "erp.movements 2026-03 (added)".
	Pins   []string `json:"pins,omitempty"`
	Models []string `json:"models,omitempty"`
	// Unavailable says why the query has no result at the earlier revision.
	Unavailable string `json:"unavailable,omitempty"`
}

// Source is the rows of one delivered file, or of one sheet of it, that a block comes from.
type Source struct {
	Table    string `json:"table"`
	Path     string `json:"path"`
	Sheet    string `json:"sheet,omitempty"`
	Delivery string `json:"delivery"`
	Period   string `json:"period,omitempty"`
	SHA256   string `json:"sha256"`
	// Rows counts the traced rows.
	Rows       int            `json:"rows"`
	Reconciles Reconciliation `json:"reconciles"`
}

// Reconciliation says whether the rows that were loaded from a delivery add up to the supplier's totals.
type Reconciliation string

// The outcomes, in the words that a report shows.
const (
	Reconciled Reconciliation = "reconciles"
	KnownSlip  Reconciliation = "differs, by a known slip"
	NoTotals   Reconciliation = "no totals stated"
)

// Proof says what the report was made from. Each block has its own SQL and sources.
type Proof struct {
	// Subset is true where the report ran on a release that holds only some tables. Digest covers only those.
	Subset bool `json:"subset,omitempty"`

	Tenant string `json:"tenant"`
	Commit string `json:"commit"`
	// Uncommitted is true if the report or its tables come from files that the commit does not have.
	Uncommitted bool   `json:"uncommitted,omitempty"`
	Digest      string `json:"digest"`
	// Since is the commit with which the figures are compared, or "".
	Since string `json:"since,omitempty"`
	// Checks say how to check the report.
	Checks []Check `json:"checks"`
	// Delivered has the delivered rows behind the blocks, as a Table for each file, if they were asked for.
	Delivered []*Block `json:"delivered,omitempty"`
}

// Check is a command, with a sentence on what it shows.
type Check struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// Blocks lists the blocks and the values in sentences, by their numbers.
func (d *Document) Blocks() []*Block {
	var blocks []*Block
	for _, part := range d.Parts {
		blocks = append(blocks, part.Values...)
		if part.Block != nil {
			blocks = append(blocks, part.Block)
		}
	}
	return blocks
}
