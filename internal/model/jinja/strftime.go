package jinja

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

var timeDirective = lazy.Regexp(`%-?.?`)

// layouts are the directives of strftime that Go can spell.
var layouts = map[string]string{
	"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%j": "002", "%H": "15", "%I": "03", "%M": "04", "%S": "05",
	"%p": "PM", "%b": "Jan", "%B": "January", "%a": "Mon", "%A": "Monday", "%z": "-0700", "%Z": "MST",
	"%F": time.DateOnly, "%T": time.TimeOnly, "%e": "_2",
}

func (r *run) strftime(m moment, format string) string {
	r.spend(len(format), 10)
	return timeDirective().ReplaceAllStringFunc(format, func(directive string) string {
		text := r.timePart(m, strings.Replace(directive, "-", "", 1))
		if strings.HasPrefix(directive, "%-") {
			return cmp.Or(strings.TrimLeft(text, "0 "), "0")
		}
		return text
	})
}

func (r *run) timePart(m moment, directive string) string {
	year, week := m.ISOWeek()
	sunday, monday := int(m.Weekday()), (int(m.Weekday())+6)%7
	if m.kind != aware && (directive == "%z" || directive == "%Z") {
		return ""
	}
	if layouts[directive] != "" {
		return m.Format(layouts[directive])
	}
	switch directive {
	case "%%":
		return "%"
	case "%f":
		return fmt.Sprintf("%06d", m.Nanosecond()/1000)
	case "%w":
		return strconv.Itoa(sunday)
	case "%u":
		return strconv.Itoa(monday + 1)
	case "%G":
		return strconv.Itoa(year)
	case "%V":
		return fmt.Sprintf("%02d", week)
	case "%U":
		return fmt.Sprintf("%02d", (m.YearDay()+6-sunday)/7)
	case "%W":
		return fmt.Sprintf("%02d", (m.YearDay()+6-monday)/7)
	}
	panic(r.unknownDirective(directive))
}

func (r *run) unknownDirective(directive string) error {
	return r.fault("the date format %s is not supported", directive).WithHint("spell it out, as in %%Y-%%m-%%d %%H:%%M:%%S")
}

// readings say what text strptime takes for a directive, and Go's layout for that text.
var readings = map[string]struct{ pattern, layout string }{
	"%Y": {`\d{4}`, "2006"}, "%y": {`\d\d`, "06"}, "%m": {`1[0-2]|0?[1-9]`, "1"}, "%d": {`3[01]|[12]\d|0?[1-9]`, "2"},
	"%H": {`2[0-3]|[01]?\d`, "15"}, "%I": {`1[0-2]|0?[1-9]`, "3"}, "%M": {`[0-5]?\d`, "4"}, "%S": {`[0-5]?\d`, "5"},
	"%j": {`\d{3}`, "002"}, "%p": {`[AP]M`, "PM"}, "%b": {`[a-z]{3}`, "Jan"}, "%B": {`[a-z]+`, "January"},
	"%a": {`[a-z]{3}`, "Mon"}, "%A": {`[a-z]+`, "Monday"}, "%z": {`Z|[-+]\d\d:?\d\d`, "Z0700"}, "%f": {`\d{1,6}`, ".999999"},
}

// strptime picks the parts out first, since Go would take a format's own text for parts of a layout.
func strptime(c *Call) Value {
	text, format := c.str(c.Args[0]), c.str(c.Args[1])
	c.spend(len(format), 1000)
	var directives []string
	pattern := timeDirective().ReplaceAllStringFunc(regexp.QuoteMeta(format), func(directive string) string {
		if directive == "%%" {
			return "%"
		} else if readings[directive].pattern == "" {
			panic(c.unknownDirective(directive))
		}
		directives = append(directives, directive)
		return "(" + readings[directive].pattern + ")"
	})
	mismatch := c.fault("%.80s is not a date of the format %.80s", c.repr(text), c.repr(format))
	compiled, err := regexp.Compile("(?i)^" + pattern + "$")
	if err != nil || !compiled.MatchString(text) {
		panic(mismatch)
	}
	layout, value, kind := "2006", "1900", naive
	for i, part := range compiled.FindStringSubmatch(text)[1:] {
		switch directives[i] {
		case "%f":
			part = "." + part
		case "%z":
			part, kind = strings.Replace(part, ":", "", 1), aware
		}
		layout += "|" + readings[directives[i]].layout
		value += "|" + strings.ToUpper(part)
	}
	t, err := time.ParseInLocation(layout, value, time.UTC)
	if err != nil {
		panic(mismatch)
	}
	return moment{t, kind}.object()
}
