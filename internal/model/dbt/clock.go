package dbt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// asOfVar is the var that stands in for the clock.
const asOfVar = "as_of"

const asOfHint = "a build depends on the commit alone; put the date under vars in pipeline.yml, as `as_of: 2026-01-31`"

func (r *rendering) hasAsOf() bool {
	_, ok := r.contract.Vars[asOfVar]
	return ok || r.variable(asOfVar).yaml != nil
}

// now is the time that as_of gives, in UTC.
func (r *rendering) now() (time.Time, error) {
	if !r.hasAsOf() {
		return time.Time{}, failure("the clock can differ between runs").WithHint(asOfHint)
	}
	v, inContract := r.contract.Vars[asOfVar]
	written := r.variable(asOfVar)
	if inContract {
		written = r.written().get("vars", asOfVar)
	} else {
		var err error
		v, err = r.expandVar(asOfVar, written)
		if err != nil {
			return time.Time{}, err
		}
	}
	t, ok := jinja.ParseTime(strings.TrimSpace(fmt.Sprint(v)))
	if !ok {
		return t, failure("the var as_of is %.80q, which is not a date", fmt.Sprint(v)).At(written.file, written.line).
			WithHint("write 2026-01-31, or 2026-01-31 18:00:00 for a time in UTC")
	}
	return t.UTC(), nil
}

func (r *rendering) runStartedAt(name string) jinja.Value {
	if !r.hasAsOf() {
		return jinja.Undefined{Name: name + " without the var as_of", Hint: asOfHint, Unsupported: true}
	}
	t, err := r.now()
	if err != nil {
		return jinja.Undefined{Name: name, Hint: err.Error()}
	}
	return jinja.Instant(t)
}

// clockReading is the type of one of DuckDB's ways to read the clock, and the layout of a value of that type.
type clockReading struct{ sqlType, layout string }

var (
	instantReading   = clockReading{"timestamptz", "2006-01-02 15:04:05.999999-07"}
	timestampReading = clockReading{"timestamp", "2006-01-02 15:04:05.999999"}
	dateReading      = clockReading{"date", time.DateOnly}
	zonedTimeReading = clockReading{"timetz", "15:04:05.999999-07"}
	timeReading      = clockReading{"time", "15:04:05.999999"}
)

var clockReadings = map[string]clockReading{
	"now()": instantReading, "current_timestamp": instantReading,
	"get_current_timestamp()": instantReading, "transaction_timestamp()": instantReading,
	"localtimestamp": timestampReading, "current_localtimestamp()": timestampReading,
	"current_date": dateReading, "current_date()": dateReading, "today()": dateReading,
	"current_time": zonedTimeReading, "get_current_time()": zonedTimeReading,
	"localtime": timeReading, "current_localtime()": timeReading,
}

func (c clockReading) at(t time.Time) string {
	return "cast('" + t.Format(c.layout) + "' as " + c.sqlType + ")"
}

// clockMacro is a macro that gives the time. Without as_of its SQL is refused, but only where it is used.
func (r *rendering) clockMacro(name string, reading clockReading) *jinja.Func {
	return jinja.NewFunc(name, "", func(*jinja.Call) (jinja.Value, error) {
		if !r.hasAsOf() {
			return "now()", nil
		}
		t, err := r.now()
		return reading.at(t), err
	})
}

var (
	clockWords = []string{"now", "today", "current_", "localtime", "transaction_timestamp"}
	// sqlToken is a comment, a string, a quoted name, a word with any empty brackets after it, or another character.
	sqlToken = lazy.Regexp(`(?s)^(?:--[^\n]*|/\*.*?(?:\*/|$)|[eE]'(?:\\.|''|[^'\\])*'?|'[^']*'?|"[^"]*"?|\$\w*\$|` +
		`[\pL_][\pL\pN_$]*(?:[ \t]*\([ \t]*\))?|\s+|.)`)
	// afterColumns are the words that end a select list.
	afterColumns = strings.Fields("from where group having order limit qualify window union except intersect")
)

// token is a part of some SQL that is neither space nor a comment. Its word is in lower case, without spaces.
type token struct {
	word       string
	start, end int
}

func tokens(sql string) (all []token) {
	for start, end := 0, 0; start < len(sql); start = end {
		text := sqlToken().FindString(sql[start:])
		end = start + len(text)
		if len(text) > 1 && text[0] == '$' {
			body, _, _ := strings.Cut(sql[end:], text)
			end = min(len(sql), end+len(body)+len(text))
		}
		word := strings.ToLower(strings.Join(strings.Fields(text), ""))
		if word != "" && !strings.HasPrefix(word, "--") && !strings.HasPrefix(word, "/*") {
			all = append(all, token{word, start, end})
		}
	}
	return all
}

// mayReadClock spares most SQL the time of being split into tokens.
func mayReadClock(sql string) bool {
	lower := strings.ToLower(sql)
	return slices.ContainsFunc(clockWords, func(word string) bool { return strings.Contains(lower, word) })
}

// stopClock puts as_of wherever a dbt project's SQL reads the clock, and keeps the lines as they are.
// Whatever it leaves is refused with all other SQL that can differ between runs.
func (r *rendering) stopClock(sql string) (string, error) {
	if r.own.yaml == nil || !r.hasAsOf() || !mayReadClock(sql) {
		return sql, nil
	}
	all := slices.Concat([]token{{}}, tokens(sql), []token{{word: ";"}})
	// selecting says, for each open bracket, whether a select list is being read.
	selecting := []bool{false}
	var out strings.Builder
	copied := 0
	for i := 1; i < len(all)-1; i++ {
		before, t, after := all[i-1].word, all[i], all[i+1].word
		depth := len(selecting) - 1
		switch {
		case t.word == "(" || t.word == "[" || t.word == "{":
			selecting = append(selecting, false)
		case depth > 0 && (t.word == ")" || t.word == "]" || t.word == "}"):
			selecting = selecting[:depth]
		case t.word == "select" || slices.Contains(afterColumns, t.word) && before != "distinct":
			selecting[depth] = t.word == "select"
		}
		reading, ok := clockReadings[t.word]
		if !ok || before == "." || before == "as" || after == "." || after == "(" {
			continue
		}
		now, err := r.now()
		if err != nil {
			return sql, err
		}
		out.WriteString(sql[copied:t.start] + reading.at(now))
		copied = t.end
		startsColumn := before == "select" || before == "distinct" || before == ","
		endsColumn := after == "," || after == ")" || after == ";" || slices.Contains(afterColumns, after)
		if selecting[depth] && startsColumn && endsColumn {
			out.WriteString(` as "` + t.word + `"`) // the name that DuckDB would give the column
		}
	}
	return out.String() + sql[copied:], nil
}

// renderSQL is render for a text that is SQL.
func (r *rendering) renderSQL(file string, line int, text string) (Query, error) {
	query, err := r.render(file, line, text)
	if err == nil {
		query.SQL, err = r.stopClock(query.SQL)
	}
	return query, err
}
