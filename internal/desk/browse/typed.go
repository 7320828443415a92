package browse

import (
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// This file reads the numbers, dates and times that people type into a filter.

// groupMarks are what stands between thousands, besides a comma or a point.
const groupMarks = "'’ \u00a0\u202f"

var (
	plainNumber   = lazy.Regexp(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	groupedNumber = lazy.Regexp(`^[-+]?[1-9]\d{0,2}([,` + groupMarks + `]\d{3})+(\.\d*)?$`)
	groupMark     = lazy.Regexp(`[,` + groupMarks + `]`)

	// withClock parts a date from its time of day and its zone.
	withClock = lazy.Regexp(`^(.*?)[T ,]*(\d\d?):(\d\d)(?::(\d\d)(\.\d{1,9})?)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?$`)
	yearLast  = lazy.Regexp(`^(\d\d?)([./-]) ?(\d\d?)[./-] ?(\d{4})$`)
	shortYear = lazy.Regexp(`^\d\d?[./-] ?\d\d?[./-] ?\d\d$`)
)

// numberOf reads a number as the page shows it, or without its separators, and spells it for SQL.
func numberOf(typed string) (number string, ok bool) {
	number = strings.Replace(strings.TrimSpace(typed), "−", "-", 1)
	if groupedNumber().MatchString(number) {
		number = groupMark().ReplaceAllString(number, "")
	}
	return number, plainNumber().MatchString(number)
}

// span is the time that a typed value stands for: all of its year, month, day, minute or second.
type span struct {
	// to is the first moment after it.
	from, to time.Time
}

func (s span) isDay() bool { return s.to.Equal(s.from.AddDate(0, 0, 1)) }

const dateHint = "pick the day from the calendar, or type it as 2026-03-31 or 31.03.2026"

// spanOf reads a date, with or without a time of day. It refuses one that could mean two days.
func spanOf(typed string) (span, error) {
	typed = strings.Join(strings.Fields(typed), " ")
	clock := withClock().FindStringSubmatch(typed)
	if clock == nil {
		return datesOf(typed)
	}
	day, err := datesOf(clock[1])
	if err != nil {
		return span{}, err
	}
	moment, ok := spanOn(day.from, clock)
	if !ok || !day.isDay() {
		return span{}, diag.Errorf(diag.Usage, "“%s” is no date with a time", typed).
			WithHint("type it as 2026-03-31 14:30")
	}
	return moment, nil
}

// clockOf reads a time of day, as a span on 1 January 1970.
func clockOf(typed string) (span, error) {
	clock := withClock().FindStringSubmatch(strings.TrimSpace(typed))
	if clock != nil && clock[1] == "" {
		if moment, ok := spanOn(time.Unix(0, 0).UTC(), clock); ok {
			return moment, nil
		}
	}
	return span{}, diag.Errorf(diag.Usage, "“%s” is no time of day", typed).WithHint("type it as 14:30 or 14:30:15")
}

// spanOn places a match of withClock on a day.
func spanOn(day time.Time, clock []string) (moment span, ok bool) {
	hour, minute, second, fraction, zone := clock[2], clock[3], clock[4], clock[5], clock[6]
	length := time.Second
	switch {
	case second == "":
		second = "00"
		length = time.Minute
	case fraction != "":
		length = time.Microsecond
	}
	if zone == "" || zone == "UTC" {
		zone = "Z"
	}
	zone = strings.ReplaceAll(zone, ":", "")
	text := day.Format(time.DateOnly) + " " + hour + ":" + minute + ":" + second + fraction + zone
	for _, layout := range []string{time.DateTime + "Z0700", time.DateTime + "Z07"} {
		if at, err := time.Parse(layout, text); err == nil {
			at = at.UTC().Truncate(time.Microsecond)
			return span{at, at.Add(length)}, true
		}
	}
	return span{}, false
}

// dateLayouts are the spellings that can mean only one thing, each with its length. With points, the day comes first.
var dateLayouts = []struct {
	years, months, days int
	layouts             []string
}{
	{days: 1, layouts: []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2. 1. 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}},
	{months: 1, layouts: []string{"2006-1", "1.2006", "1/2006", "Jan 2006", "January 2006"}},
	{years: 1, layouts: []string{"2006"}},
}

// datesOf reads a day, a month or a year.
func datesOf(typed string) (span, error) {
	for _, kind := range dateLayouts {
		for _, layout := range kind.layouts {
			if from, err := time.Parse(layout, typed); err == nil {
				return span{from, from.AddDate(kind.years, kind.months, kind.days)}, nil
			}
		}
	}
	if shortYear().MatchString(typed) {
		return span{}, diag.Errorf(diag.Usage, "“%s” could be several dates, since its year has only two digits", typed).
			WithHint(dateHint)
	}
	if parts := yearLast().FindStringSubmatch(typed); parts != nil && parts[2] != "." {
		dayFirst, dayErr := time.Parse("2 1 2006", parts[1]+" "+parts[3]+" "+parts[4])
		monthFirst, monthErr := time.Parse("1 2 2006", parts[1]+" "+parts[3]+" "+parts[4])
		switch {
		case dayErr == nil && monthErr == nil && !dayFirst.Equal(monthFirst):
			const words = "2 January 2006"
			either := dayFirst.Format(words) + " or " + monthFirst.Format(words)
			return span{}, diag.Errorf(diag.Usage, "“%s” could be %s", typed, either).WithHint(dateHint)
		case dayErr == nil:
			return span{dayFirst, dayFirst.AddDate(0, 0, 1)}, nil
		case monthErr == nil:
			return span{monthFirst, monthFirst.AddDate(0, 0, 1)}, nil
		}
	}
	return span{}, diag.Errorf(diag.Usage, "“%s” is no date", typed).WithHint(dateHint)
}

// truthOf reads yes or no.
func truthOf(typed string) (truth, ok bool) {
	word := strings.ToLower(strings.TrimSpace(typed))
	if word == "yes" || word == "no" {
		return word == "yes", true
	}
	truth, err := strconv.ParseBool(word)
	return truth, err == nil
}
