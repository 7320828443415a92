// Package numfmt spells a workbook's numbers, dates and durations, the same for every kind of workbook.
package numfmt

import (
	"strings"

	"github.com/git-jin/git-jin/internal/format/coltype"
	"github.com/git-jin/git-jin/internal/format/grid"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Format is as much of a number format as bears on a cell's text.
type Format struct {
	Kind     grid.Kind // DateTime or Duration if the number stands for one
	Zeros    uint8     // the width of a format of zeros only
	Currency grid.Currency
}

// Append appends a finite number as a cell of this format gives it.
func (f Format) Append(dst []byte, value float64, date1904 bool) ([]byte, grid.Kind) {
	if f.Kind != grid.Empty {
		text, kind := appendDays(dst, value, f.Kind, date1904)
		if kind != grid.Text {
			return text, kind
		}
	}
	return padZeros(appendFloat(dst, value), len(dst), int(f.Zeros)), grid.Number
}

// BuiltIn follows ECMA-376 part 1, 18.8.30. Ids from 27 to 36 and from 50
// to 58 are East Asian dates, and those from 71 to 81 are Thai.
func BuiltIn(id int) Format {
	switch {
	case id == 46, id == 79:
		return Format{Kind: grid.Duration}
	case 14 <= id && id <= 22, 27 <= id && id <= 36, id == 45, id == 47, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return Format{Kind: grid.DateTime}
	}
	return Format{}
}

// labelSections matches leading sections that only label some values, as in [=0]"none";yyyy-mm-dd.
var labelSections = lazy.Regexp(`^(?:\[[<=>][^\]]*\](?:"[^"]*"|\\.|[ -])*;)+`)

// Parse classifies a format code by its first section, the one for positive numbers.
func Parse(code string) Format {
	symbols, elapsed := formatSymbols(strings.ToLower(code[len(labelSections().FindString(code)):]))
	symbols = strings.ReplaceAll(symbols, "standard", "#") // German for "General"
	// Letters beside digit places are a unit that lacks its quotes, as in "0.0 m".
	// The one digit place that a time has is the fraction of its seconds.
	digits := strings.ContainsAny(symbols, "0#?") && !strings.Contains(symbols, "s.0") && !strings.Contains(symbols, "s,0")
	switch {
	case elapsed:
		return Format{Kind: grid.Duration}
	case strings.ContainsAny(symbols, "dmyhs") && (!digits || strings.Contains(symbols, "yy") || strings.Contains(symbols, "h:m")):
		return Format{Kind: grid.DateTime}
	case strings.Trim(symbols, "0") == "":
		return Format{Zeros: uint8(min(len(symbols), 255))}
	}
	return Format{Currency: grid.CurrencyOf(currencyIn(code))}
}

var (
	// taggedCurrency matches [$€-407] and [$CHF]. A tag with no sign, such as [$-409], names only a language.
	taggedCurrency = lazy.Regexp(`\[\$([^\]-]+)`)
	// unshown matches tags, fillers, the room that _€ leaves, and what marks text as literal.
	unshown     = lazy.Regexp(`\[[^\]]*\]|[_*].|["\\]`)
	literalWord = lazy.Regexp(`[\pL\p{Sc}]+\.?`)
)

// currencyIn finds the currency that a format code shows beside a positive number, or is "".
func currencyIn(code string) string {
	code, _, _ = strings.Cut(code, ";")
	if tag := taggedCurrency().FindStringSubmatch(code); tag != nil {
		return strings.TrimSpace(tag[1])
	}
	for _, word := range literalWord().FindAllString(unshown().ReplaceAllString(code, ""), -1) {
		if coltype.IsCurrency(word) {
			return word
		}
	}
	return ""
}

// formatSymbols reduces a code's first section to the symbols that format the
// value, with a quote for each literal. Elapsed is set by [h], [mm] or the like.
func formatSymbols(code string) (symbols string, elapsed bool) {
	var kept strings.Builder
	for code != "" && code[0] != ';' {
		c := code[0]
		code = code[1:]
		switch c {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
			kept.WriteByte('"')
		case '\\', '_', '*': // a literal, a space as wide as a character, a filler
			code = code[min(1, len(code)):]
			kept.WriteByte('"')
		case '[':
			var inside string
			inside, code, _ = strings.Cut(code, "]")
			if inside != "" && strings.Contains("hms", inside[:1]) && strings.Trim(inside, inside[:1]) == "" {
				elapsed = true
			}
		default:
			kept.WriteByte(c)
		}
	}
	return kept.String(), elapsed
}
