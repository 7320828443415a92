package inventory

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// calendar numbers periods of one kind, so that each is one more than the one before.
type calendar struct {
	// number is false for a period of another kind.
	number func(period string) (int, bool)
	spell  func(n int) string
}

func (c calendar) read(period string) (int, bool) {
	return c.number(strings.ToUpper(strings.TrimSpace(period)))
}

// numbers returns the sorted numbers of the periods that are of the calendar's kind.
func (c calendar) numbers(periods []string) []int {
	var numbers []int
	for _, period := range periods {
		if n, ok := c.read(period); ok {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// calendarOf finds the calendar that a series follows, and the numbers of its
// periods. It returns no numbers where the periods keep no rhythm.
func calendarOf(periods []string) (calendar, []int) {
	// A file that became a series without a date has the period 0000.
	periods = slices.DeleteFunc(slices.Clone(periods), func(period string) bool { return period == "0000" })
	if len(periods) == 0 {
		return calendar{}, nil
	}
	candidates := []calendar{months, quarters, weeks, years}
	if first, ok := dayOf(periods[0]); ok {
		candidates = []calendar{dayOfMonth(31), dayOfMonth(first.Day()), dayOfWeek(first)}
	}
	for _, c := range candidates {
		if numbers := c.numbers(periods); len(numbers) == len(periods) {
			return c, numbers
		}
	}
	for _, c := range []calendar{workingDays, days} {
		if numbers := c.numbers(periods); len(numbers) == len(periods) && mostlyConsecutive(numbers) {
			return c, numbers
		}
	}
	return calendar{}, nil
}

func mostlyConsecutive(numbers []int) bool {
	following := 0
	for i := 1; i < len(numbers); i++ {
		if numbers[i] == numbers[i-1]+1 {
			following++
		}
	}
	return 2*following >= len(numbers)-1
}

const yearPattern = `^((?:19|20)\d\d)`

var (
	yearSpelling    = lazy.Regexp(yearPattern + `$`)
	quarterSpelling = lazy.Regexp(yearPattern + `[-_./ ]?Q(\d)$`)
	monthSpelling   = lazy.Regexp(yearPattern + `[-_./ ]?(\d\d?)$`)
	weekSpelling    = lazy.Regexp(yearPattern + `[-_./ ]?K?W(\d\d?)$`)
	daySpelling     = lazy.Regexp(yearPattern + `[-_./ ]?(\d\d)[-_./ ]?(\d\d)$`)
)

// partsOf returns the numbers in a period, or nil if it has another spelling.
func partsOf(spelling *regexp.Regexp, period string) []int {
	var parts []int
	for i, digits := range spelling.FindStringSubmatch(period) {
		if i > 0 {
			n, _ := strconv.Atoi(digits) // the patterns capture only digits
			parts = append(parts, n)
		}
	}
	return parts
}

var (
	months   = partsOfYear(12, monthSpelling(), "%d-%02d")
	quarters = partsOfYear(4, quarterSpelling(), "%d-Q%d")
	years    = calendar{
		number: func(period string) (int, bool) {
			year, err := strconv.Atoi(period)
			return year, err == nil && yearSpelling().MatchString(period)
		},
		spell: strconv.Itoa,
	}
)

func partsOfYear(count int, spelling *regexp.Regexp, format string) calendar {
	return calendar{
		number: func(period string) (int, bool) {
			parts := partsOf(spelling, period)
			if parts == nil || parts[1] < 1 || parts[1] > count {
				return 0, false
			}
			return parts[0]*count + parts[1] - 1, true
		},
		spell: func(n int) string { return fmt.Sprintf(format, n/count, n%count+1) },
	}
}

// firstMonday is the day from which days and weeks are counted.
var firstMonday = time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)

func dayNumber(day time.Time) int { return int(day.Sub(firstMonday) / (24 * time.Hour)) }

func spellDay(n int) string { return firstMonday.AddDate(0, 0, n).Format(time.DateOnly) }

func dayOf(period string) (time.Time, bool) {
	parts := partsOf(daySpelling(), period)
	if parts == nil {
		return time.Time{}, false
	}
	day := time.Date(parts[0], time.Month(parts[1]), parts[2], 0, 0, 0, 0, time.UTC)
	return day, int(day.Month()) == parts[1]
}

// weeks are those of ISO 8601, in which 4 January always lies in week 1.
var weeks = calendar{
	number: func(period string) (int, bool) {
		parts := partsOf(weekSpelling(), period)
		if parts == nil {
			return 0, false
		}
		return dayNumber(time.Date(parts[0], time.January, 4, 0, 0, 0, 0, time.UTC))/7 + parts[1] - 1, true
	},
	spell: func(n int) string {
		year, week := firstMonday.AddDate(0, 0, 7*n).ISOWeek()
		return fmt.Sprintf("%d-W%02d", year, week)
	},
}

var days = calendar{
	number: func(period string) (int, bool) {
		day, ok := dayOf(period)
		return dayNumber(day), ok
	},
	spell: spellDay,
}

var workingDays = calendar{
	number: func(period string) (int, bool) {
		n, ok := days.number(period)
		return n/7*5 + n%7, ok && n%7 < 5
	},
	spell: func(n int) string { return spellDay(n/5*7 + n%5) },
}

// dayOfWeek has one day of each week, on the weekday of an example.
func dayOfWeek(example time.Time) calendar {
	weekday := dayNumber(example) % 7
	return calendar{
		number: func(period string) (int, bool) {
			n, ok := days.number(period)
			return n / 7, ok && n%7 == weekday
		},
		spell: func(n int) string { return spellDay(7*n + weekday) },
	}
}

// dayOfMonth has one day of each month, which is the last in a month that is too short for it.
func dayOfMonth(wanted int) calendar {
	in := func(n int) time.Time {
		last := time.Date(n/12, time.Month(n%12+2), 0, 0, 0, 0, 0, time.UTC)
		return last.AddDate(0, 0, min(0, wanted-last.Day()))
	}
	return calendar{
		number: func(period string) (int, bool) {
			day, ok := dayOf(period)
			n := day.Year()*12 + int(day.Month()) - 1
			return n, ok && day.Equal(in(n))
		},
		spell: func(n int) string { return in(n).Format(time.DateOnly) },
	}
}
