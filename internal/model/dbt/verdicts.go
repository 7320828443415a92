package dbt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// verdict says when the rows of a test count against it: when a figure computed from them meets a condition.
type verdict struct {
	figure, condition, limit string
}

const (
	countRows = "count(*)"
	notZero   = "!=0"
)

var (
	lowerBound = lazy.Regexp(`^(?:(>=?) *(\d{1,15})|(?:!=|<>) *0)$`)
	// anyCondition is the start of what can follow a number in SQL.
	anyCondition = lazy.Regexp(`(?i)^([<>=!%*/+-]|(not|between|in|is)\b)`)
)

// verdictOf reads fail_calc, limit, and the condition under a key.
func (l *loader) verdictOf(all settings, key string) verdict {
	v := verdict{
		figure:    cmp.Or(l.textOf(all.last("fail_calc")), countRows),
		condition: cmp.Or(l.textOf(all.last(key)), notZero),
		limit:     l.textOf(all.last("limit")),
	}
	if !anyCondition().MatchString(v.condition) {
		l.report(all.last(key).failure("%s: %q is no condition", key, v.condition).WithHint(`write it as in ">10"`))
		v.condition = notZero
	}
	if _, err := strconv.ParseUint(cmp.Or(v.limit, "0"), 10, 63); err != nil {
		l.report(all.last("limit").failure("the limit of a test is a number of rows").
			WithHint("write it as in `limit: 100`"))
		v.limit = ""
	}
	return v
}

// tolerated is how many rows the verdict lets pass, if that is all there is to it.
func (v verdict) tolerated() (int, bool) {
	m := lowerBound().FindStringSubmatch(v.condition)
	if m == nil || !strings.EqualFold(v.figure, countRows) {
		return 0, false
	}
	n, _ := strconv.Atoi(m[2]) // != 0 has no number
	if m[1] == ">=" {
		n--
	}
	limit, err := strconv.Atoi(v.limit)
	return n, n >= 0 && (err != nil || limit > n) // a limit may keep the count below the bound
}

// implies reports whether the other verdict is sure to hold whenever this one does.
func (v verdict) implies(other verdict) bool {
	mine, simple := v.tolerated()
	theirs, alsoSimple := other.tolerated()
	return v == other || simple && alsoSimple && mine >= theirs
}

// registerJudged adds a test, and beside one that can fail the warning for what it lets pass.
func (l *loader) registerJudged(test Test, all settings) {
	warn, fail := l.verdictOf(all, "warn_if"), l.verdictOf(all, "error_if")
	if !test.Warn {
		l.registerUnder(test, fail)
		if warn.implies(fail) {
			return
		}
		test.ID, test.Warn = test.ID+"_warn", true
	}
	l.registerUnder(test, warn)
}

// registerUnder adds a test whose query gives rows only where the verdict holds, and then at least one.
func (l *loader) registerUnder(test Test, v verdict) {
	if tolerated, simple := v.tolerated(); simple {
		l.register(test, tolerated)
		return
	}
	test.Query = test.Query.Changed(func(q Query) Query {
		const judged = "with _found as (select * from (%s\n) limit %s) " +
			"select * from (select %s\n as failures from _found) as _verdict " +
			"left join _found on true where _verdict.failures %s\n"
		found := strings.TrimRight(q.SQL, "; \t\n")
		q.SQL = fmt.Sprintf(judged, found, cmp.Or(v.limit, "all"), v.figure, v.condition)
		own := min(strings.Count(found, "\n")+1, len(q.Lines))
		q.Lines = slices.Concat(q.Lines[:own], q.Lines[:min(1, own)])
		return q
	})
	test.Filtered = true
	test.Condition = strings.Join(strings.Fields(v.figure+" "+v.condition), " ")
	l.register(test, 0)
}
