package ods

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/format/markup"
	"github.com/git-jin/git-jin/internal/format/numfmt"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

func readValue(e *markup.Element, format numfmt.Format) (grid.Cell, error) {
	var shown paragraphs
	if err := e.Children(shown.add); err != nil {
		return grid.Cell{}, err
	}
	text := string(shown.text)
	// LibreOffice states the type twice, and only its own attribute can say "error".
	valueType := ""
	for _, attribute := range e.Attr {
		if attribute.Name.Local == "value-type" && (valueType == "" || attribute.Value == "error") {
			valueType = attribute.Value
		}
	}
	cell := markup.Text(text)
	switch valueType {
	case "float", "percentage", "currency":
		format.Kind = grid.Empty
		if valueType == "currency" && !format.Currency.Stated() {
			format.Currency = grid.CurrencyOf(e.Get("currency"))
		}
		cell = markup.AsShown(markup.Number(cmp.Or(e.Get("value"), text), format, false), text)
	case "date":
		cell = markup.Moment(cmp.Or(e.Get("date-value"), text))
	case "time":
		cell = clock(cmp.Or(e.Get("time-value"), text), format.Kind == grid.Duration)
	case "boolean":
		cell = markup.Bool(cmp.Or(e.Get("boolean-value"), text))
	case "error":
		cell.Kind = grid.Error
	case "string":
		cell = markup.Text(cmp.Or(e.Get("string-value"), text))
	}
	hasResult := len(cell.Text) > 0 || shown.count > 0 || valueType == "string"
	return markup.Computed(cell, excelFormula(e.Get("formula")), hasResult), nil
}

// paragraphs is the text that a cell shows, without its annotations and drawings.
type paragraphs struct {
	text  []byte
	count int
}

func (p *paragraphs) add(e *markup.Element) error {
	if e.Name.Local != "p" && e.Name.Local != "h" {
		return nil
	}
	if p.count > 0 {
		p.text = append(p.text, '\n')
	}
	p.count++
	return p.inline(e)
}

func (p *paragraphs) inline(e *markup.Element) error {
	switch e.Name.Local {
	case "s":
		count, err := e.Count("c", 0)
		if len(p.text)+count > diag.MaxText {
			return markup.PastLimit(diag.MaxText, "bytes in a cell")
		}
		p.text = append(p.text, bytes.Repeat([]byte(" "), max(count, 1))...)
		return err
	case "tab":
		p.text = append(p.text, '\t')
	case "line-break":
		p.text = append(p.text, '\n')
	case "annotation", "note", "ruby-text", "frame":
	default:
		return e.Walk(p.inline, func(part []byte) { p.text = append(p.text, part...) })
	}
	return nil
}

var duration = lazy.Regexp(
	`^(-?)P(?:0+Y)?(?:0+M)?(?:(\d{1,7})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,12}(?:\.\d+)?)S)?)?$`)

// clock reads a value such as PT13H29M16S, which is a time of day unless its style or its size says otherwise.
func clock(stored string, elapsed bool) grid.Cell {
	const day = 24 * 60 * 60
	parts := duration().FindStringSubmatch(stored)
	if parts == nil {
		return markup.Text(stored)
	}
	var ms int64
	for i, seconds := range []float64{day, 60 * 60, 60, 1} {
		count, _ := strconv.ParseFloat(parts[i+2], 64) // a part that is absent counts 0
		ms += int64(math.Round(count * seconds * 1000))
	}
	if parts[1] == "-" {
		ms = -ms
	}
	cell := grid.Cell{Text: numfmt.AppendClock(nil, ms), Kind: grid.Time}
	if elapsed || ms < 0 || ms >= day*1000 {
		cell.Kind = grid.Duration
	}
	return cell
}

var (
	formulaStart = lazy.Regexp(`^(?:\w+:)?=`)
	formulaPart  = lazy.Regexp(`"[^"]*"|\[[^\]]*\]|;`)
	sheetOfCell  = lazy.Regexp(`(?:\$?('(?:[^']|'')*'|[^.:']+))?\.`)
)

// excelFormula respells of:=SUM([.B2:.B9];[$Tax.A1]) as SUM(B2:B9,Tax!A1).
func excelFormula(stored string) string {
	if stored == "" {
		return ""
	}
	return formulaPart().ReplaceAllStringFunc(formulaStart().ReplaceAllString(stored, ""), func(part string) string {
		switch part[0] {
		case ';':
			return ","
		case '[':
			reference := sheetOfCell().ReplaceAllString(part[1:len(part)-1], "$1!")
			return strings.ReplaceAll(strings.TrimPrefix(reference, "!"), ":!", ":")
		}
		return part
	})
}
