package report

import (
	"math/big"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Locale is how a language writes numbers. The symbols are CLDR's; the digits never pass through a float.
type Locale struct {
	group, point, minus string
	// last is the size of the group before the point, and others that of the rest: 3 and 2 in India.
	last, others int
}

var plainNumber = lazy.Regexp(`^(-?)(\d+)(?:\.(\d+))?([eE][-+]?\d+)?$`)

// LocaleOf reads the symbols off a sample, since x/text does not export them.
func LocaleOf(name string) Locale {
	tag := language.Make(name)
	found := Locale{group: ",", point: ".", minus: "−", last: 3, others: 3}
	if tag.String() == "en-CH" { // x/text's tables have 1.234,5 for it, which a Swiss reader would misread
		tag = language.MustParse("de-CH")
	}
	latin, err := tag.SetTypeForKey("nu", "latn")
	if err != nil {
		return found
	}
	sample := message.NewPrinter(latin).Sprint(number.Decimal(1234567890.5))
	digits := strings.FieldsFunc(sample, func(r rune) bool { return !unicode.IsDigit(r) })
	symbols := strings.FieldsFunc(sample, unicode.IsDigit)
	if len(digits) < 2 || len(symbols) != len(digits)-1 {
		return found
	}
	found.point, found.group = symbols[len(symbols)-1], ""
	if len(digits) >= 4 {
		found.group = symbols[0]
		found.last, found.others = len(digits[len(digits)-2]), len(digits[len(digits)-3])
	}
	return found
}

// Number writes an exact number with the locale's symbols. Anything else, such as NaN, stays as it is.
func (l Locale) Number(exact string) string {
	parts := plainNumber().FindStringSubmatch(exact)
	if parts == nil {
		return exact
	}
	sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	var groups []string
	for size := l.last; len(whole) > size; size = l.others {
		groups = append(groups, whole[len(whole)-size:])
		whole = whole[:len(whole)-size]
	}
	groups = append(groups, whole)
	slices.Reverse(groups)
	written := strings.Join(groups, l.group)
	if sign != "" {
		written = l.minus + written
	}
	if fraction != "" {
		written += l.point + fraction
	}
	return written + exponent
}

// Rounded gives an exact number so many decimals, with halves away from zero as in a spreadsheet.
// It reports false for what is no number, such as NaN.
func Rounded(exact string, decimals int, asPercent bool) (string, bool) {
	if !plainNumber().MatchString(exact) {
		return exact, false
	}
	value, ok := new(big.Rat).SetString(exact)
	if !ok {
		return exact, false
	}
	if asPercent {
		value.Mul(value, big.NewRat(100, 1))
	}
	text := value.FloatString(max(decimals, 0))
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	return text, true
}
