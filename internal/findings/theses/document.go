package theses

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-jin/git-jin/internal/model/dbt"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// document is one YAML file on its way to a query, with the faults found in it.
type document struct {
	file, noun string
	content    []byte
	places     *yamldoc.Places
	faults     diag.List
	query      dbt.Query
}

// decode fills a struct, and reports whether its values are worth checking. After a misspelt key they are not.
func (d *document) decode(into any) bool {
	root, err := yamldoc.Parse(d.file, d.content)
	d.faults.Add(err)
	if root == nil {
		return false
	}
	if err := yamldoc.CheckVersion(d.file, root); err != nil {
		d.faults.Add(err)
		return false
	}
	d.places, err = yamldoc.DecodePlaces(d.file, root, into)
	d.faults.Add(err)
	return len(d.faults) == 0
}

func (d *document) refuse(line int, format string, args ...any) *diag.Error {
	fault := diag.Errorf(diag.ContractInvalid, format, args...).At(d.file, max(line, 1))
	d.faults = append(d.faults, fault)
	return fault
}

// require trims a text, and refuses an empty one.
func (d *document) require(field *string, key, example string) {
	*field = strings.TrimSpace(*field)
	if *field == "" {
		d.refuse(d.places.Line(field), "the %s has no %s", d.noun, key).WithHint("add `%s: %s`", key, example)
	}
}

// refer reports whether id is that of a signal or a thesis, as noun says, and refuses it otherwise.
func (d *document) refer(line int, noun, id string, known []string) bool {
	if slices.Contains(known, id) {
		return true
	}
	choices := "there is no " + noun + " yet; write one first"
	if len(known) > 0 {
		choices = "choose from " + ui.Some(known, 8)
	}
	if id == "" {
		d.refuse(line, "the key %s is missing", noun).WithHint("%s", choices)
	} else {
		d.refuse(line, "there is no %s %q", noun, yamldoc.Clip(id)).WithHint("%s", diag.Suggest(id, known, choices))
	}
	return false
}

// span is the values that a number may have.
type span struct {
	least, most float64
	words       string
}

var (
	share     = span{0, 1, "a number from 0 to 1"}
	weight    = span{0, 1e6, "a number from 0 to 1000000"}
	anyAmount = span{-1e15, 1e15, "a number"}

	decimal = lazy.Regexp(`^[-+]?(\d{1,15}(\.\d{0,6})?|\.\d{1,6})$`)
)

// number checks a field that holds a decimal, and fills an empty one with fallback. The field stays text, so that
// it reaches SQL with no rounding. The result is for comparisons between fields.
func (d *document) number(field *string, key, fallback string, within span) float64 {
	if *field == "" {
		*field = fallback
	}
	value, _ := strconv.ParseFloat(*field, 64) // the pattern decides what is a number
	if *field != "" && (!decimal().MatchString(*field) || value < within.least || value > within.most) {
		d.refuse(d.places.Line(field), "%s is %s, not %q", key, within.words, yamldoc.Clip(*field)).
			WithHint("write digits with a point and at most six decimals, such as 0.75")
	}
	return value
}

// write adds SQL to the query on lines of its own, which count as coming from one line of the file.
func (d *document) write(line int, format string, args ...any) {
	sql := fmt.Sprintf(format, args...)
	d.include(dbt.Query{SQL: sql, Lines: slices.Repeat([]int{max(line, 1)}, strings.Count(sql, "\n")+1)})
}

// include adds a query that knows its lines.
func (d *document) include(part dbt.Query) {
	if len(d.query.Lines) > 0 {
		d.query.SQL += "\n"
	}
	d.query.File = d.file
	d.query.SQL += part.SQL
	for i := range strings.Count(part.SQL, "\n") + 1 {
		d.query.Lines = append(d.query.Lines, part.Lines[min(i, len(part.Lines)-1)])
	}
}
