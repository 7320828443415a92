package spreadsheetml

import (
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/format/markup"
	"github.com/git-jin/git-jin/internal/format/numfmt"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func (r *reader) value(valueType, text string, format numfmt.Format) grid.Cell {
	switch valueType {
	case "Number":
		return markup.Number(text, format, r.date1904)
	case "DateTime":
		return r.moment(strings.TrimSpace(text), format)
	case "Boolean":
		return markup.Bool(text)
	case "Error":
		return grid.Cell{Text: []byte(text), Kind: grid.Error}
	}
	return markup.Text(text)
}

// moment reads a date. Excel also writes a time or a duration as one, counted from its day 0.
func (r *reader) moment(text string, format numfmt.Format) grid.Cell {
	at, err := time.Parse("2006-01-02T15:04:05", text)
	if err != nil {
		return markup.Moment(text)
	}
	zero := time.Date(1899, time.December, 31, 0, 0, 0, 0, time.UTC)
	switch {
	case r.date1904:
		zero = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case at.Before(zero) || at.After(zero.AddDate(0, 0, 60)): // past Excel's 29 February 1900
		zero = zero.AddDate(0, 0, -1)
	}
	ms := at.UnixMilli() - zero.UnixMilli()
	switch {
	case format.Kind == grid.Duration:
		return grid.Cell{Text: numfmt.AppendClock(nil, ms), Kind: grid.Duration}
	case 0 <= ms && ms < (24*time.Hour).Milliseconds():
		return grid.Cell{Text: numfmt.AppendClock(nil, ms), Kind: grid.Time}
	}
	return markup.Moment(text)
}

var (
	formulaWord = lazy.Regexp(`"[^"]*"|'[^']*'|(?:[\w.]|\[-?\d+\])+`)
	r1c1        = lazy.Regexp(`^R(\d*|\[-?\d+\])C(\d*|\[-?\d+\])$`)
)

// inA1 respells =SUM(R[-2]C:R[-1]C) as SUM(B2:B3), for the cell at a column and a row that count from 1.
func inA1(formula string, column, row int) string {
	return formulaWord().ReplaceAllStringFunc(strings.TrimPrefix(formula, "="), func(word string) string {
		parts := r1c1().FindStringSubmatch(word)
		if parts == nil {
			return word
		}
		rowSign, toRow := coordinate(parts[1], row)
		columnSign, toColumn := coordinate(parts[2], column)
		return columnSign + grid.ColumnName(toColumn-1) + rowSign + strconv.Itoa(toRow)
	})
}

// coordinate resolves "", "[-2]" or "7". The sign is "$" for the last, which is fixed.
func coordinate(text string, own int) (sign string, place int) {
	number, _ := strconv.Atoi(strings.Trim(text, "[]")) // no digits mean the cell's own place
	if text == "" || text[0] == '[' {
		return "", own + number
	}
	return "$", number
}
