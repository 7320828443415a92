package tabular

import (
	"bytes"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// class is what a cell looks like to someone who tells a header from data.
type class uint8

const (
	blank   class = iota
	missing       // stands for no value: n/a, -, ..
	word          // could be a column's name
	year
	whole
	amount // any other number, also with a unit
	moment // a date or a time in digits
	classes
)

func (c class) isNumber() bool { return c == year || c == whole || c == amount }

func (c class) isFigure() bool { return c >= year }

var (
	thousands  = lazy.Regexp(`^\(?(\p{Sc} ?['’]?|['’])000s?\)?$`)
	yearText   = lazy.Regexp(`^(18|19|20)[0-9]{2}$`)
	wholeText  = lazy.Regexp(`^[0-9]+$`)
	momentText = lazy.Regexp(`^([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|(19|20)[0-9]{2}[-/][0-9]{2,4}|` +
		`[0-9]{1,2}[- ]\pL{3}[- ][0-9]{2,4}|[0-9]{1,2}:[0-9]{2})([T :][-+0-9:. APMZ]*)?$`)
	amountText = lazy.Regexp(`^[-+−(']{0,2}(\p{Sc}|CHF|EUR|USD)?[- \x{a0}]*[.,]?[0-9][0-9.,'\x{a0}\x{202f} ]*` +
		`([eE][-+]?[0-9]+)?(\p{Sc}|%|CHF|EUR|USD)?[-)]?$`)
	missingText = lazy.Regexp(`^(?i:n[/.]? ?[ad]\.?|nan|null|none|nil|unknown|missing|pending|tb[acd]|-?inf|` +
		`k\.? ?a\.?|n\.?p\.?|not (available|applicable|known)|no data|suppressed|\[[a-z]\]|#.*[!?]|#n/a|[-–—.:*?…/]+)$`)
)

func classOf(cell grid.Cell) class {
	const longestFigure = 40
	text := bytes.TrimSpace(cell.Text)
	switch {
	case cell.Kind == grid.Uncached || cell.Kind == grid.Error:
		return missing
	case len(text) == 0:
		return blank
	case cell.Kind >= grid.Date && cell.Kind <= grid.Duration:
		return moment
	case len(text) > longestFigure && cell.Kind != grid.Number:
		return word
	case thousands().Match(text):
		return word
	case yearText().Match(text):
		return year
	case wholeText().Match(text):
		return whole
	case momentText().Match(text):
		return moment
	case cell.Kind == grid.Number || amountText().Match(text):
		return amount
	case missingText().Match(text):
		return missing
	}
	return word
}
