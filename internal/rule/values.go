package rule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// DeliveryDate is the day that a delivery id, YYYYMMDDSSSS, names.
func DeliveryDate(id string) (time.Time, error) {
	if len(id) == 12 && strings.Trim(id, "0123456789") == "" {
		if day, err := time.Parse("20060102", id[:8]); err == nil {
			return day, nil
		}
	}
	return time.Time{}, invalid("delivery %q is not a date followed by four digits", yamldoc.Clip(id)).
		WithHint("the first delivery of 17 February 2026 is 202602170000")
}

// SpanPattern is the spelling of expect_every.
const SpanPattern = `^([1-9][0-9]{0,3}) ?(h|d|w|mo|y)$`

var spanPattern = lazy.Regexp(SpanPattern)

// After is the time at which a span of expect_every has passed since start.
// A month after 31 January is the last day of February.
func After(start time.Time, span string) (time.Time, error) {
	parts := spanPattern().FindStringSubmatch(span)
	if parts == nil {
		return start, invalid("expect_every %q is not a span", yamldoc.Clip(span)).WithHint("write a number and h, d, w, mo or y, such as 7d or 1mo")
	}
	n, _ := strconv.Atoi(parts[1])
	switch parts[2] {
	case "h":
		return start.Add(time.Duration(n) * time.Hour), nil
	case "d":
		return start.AddDate(0, 0, n), nil
	case "w":
		return start.AddDate(0, 0, 7*n), nil
	case "y":
		n *= 12
	}
	end := start.AddDate(0, n, 0)
	if end.Day() != start.Day() {
		end = end.AddDate(0, 0, -end.Day())
	}
	return end, nil
}

// PlainTypes are the column types besides decimal(p,s).
var PlainTypes = []string{"text", "bigint", "integer", "double", "boolean", "date", "time", "timestamp", "timestamptz"}

// HoldsNumbers reports whether a column type is one of numbers.
func HoldsNumbers(kind string) bool {
	return HoldsWholes(kind) || kind == "double" || strings.HasPrefix(kind, "decimal")
}

// HoldsWholes reports whether a column type is one of whole numbers.
func HoldsWholes(kind string) bool { return kind == "bigint" || kind == "integer" }

// HoldsDates reports whether the values of a column type have a day.
func HoldsDates(kind string) bool { return kind == "date" || strings.HasPrefix(kind, "timestamp") }

var decimalType = lazy.Regexp(`^decimal\((\d{1,3}),(\d{1,3})\)$`)

// otherNames maps what other tools call a type to its name here.
var otherNames = map[string]string{
	"varchar": "text", "string": "text", "str": "text", "char": "text", "int": "bigint",
	"float": "double", "real": "double", "bool": "boolean", "datetime": "timestamp", "numeric": "decimal(18,2)", "number": "decimal(18,2)",
}

// ColumnType spells a column's type in lower case with no spaces.
func ColumnType(written string) (string, error) {
	name := strings.ToLower(strings.Join(strings.Fields(written), ""))
	if slices.Contains(PlainTypes, name) {
		return name, nil
	}
	fault := invalid("%q is not a column type", yamldoc.Clip(written))
	if parts := decimalType().FindStringSubmatch(name); parts != nil {
		digits, _ := strconv.Atoi(parts[1])
		decimals, _ := strconv.Atoi(parts[2])
		if digits < 1 || digits > 38 || decimals > digits {
			return "", fault.WithHint("decimal(p,s) has 1 to 38 digits, of which s are decimals")
		}
		return fmt.Sprintf("decimal(%d,%d)", digits, decimals), nil
	}
	stem, _, _ := strings.Cut(name, "(")
	if stem == "decimal" {
		return "", fault.WithHint(`state digits and decimals, and inside { } use quotes: "decimal(18,2)"`)
	}
	meant := otherNames[stem]
	if meant == "" {
		meant = diag.Nearest(name, PlainTypes)
	}
	if meant != "" {
		return "", fault.WithHint("did you mean %q?", meant)
	}
	return "", fault.WithHint("the types are %s and decimal(p,s)", strings.Join(PlainTypes, ", "))
}

// The values of the key `totals`.
const (
	// Reconcile leaves the supplier's totals out, and demands that they add up.
	Reconcile = "reconcile"
	// Keep reads them as data.
	Keep = "keep"
)
