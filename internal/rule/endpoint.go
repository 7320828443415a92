package rule

import (
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// Pattern is the path of a seam's files, with at most one slot: {date} for a
// day, * or {name} for any text within a name, or ** for text that may span folders.
type Pattern string

const dateSlot = "{date}"

var slot = lazy.Regexp(`\{\w+\}|\*\*?`)

func (p Pattern) cut() (before, hole, after string) {
	if at := slot().FindStringIndex(string(p)); at != nil {
		return string(p[:at[0]]), string(p[at[0]:at[1]]), string(p[at[1]:])
	}
	return string(p), "", ""
}

// HasSlot is false for the path of one file.
func (p Pattern) HasSlot() bool { return slot().MatchString(string(p)) }

// IsDaily reports whether there is a file for each day.
func (p Pattern) IsDaily() bool { return strings.Contains(string(p), dateSlot) }

// IsMemo reports whether each file is one row, as Markdown.
func (p Pattern) IsMemo() bool { return path.Ext(string(p)) == ".md" }

// Folder is the deepest one that holds all the files.
func (p Pattern) Folder() string {
	before, _, _ := p.cut()
	return path.Dir(before + "x")
}

// Fill puts a value in the slot, if there is one.
func (p Pattern) Fill(value string) string {
	before, hole, after := p.cut()
	if hole == "" {
		return before
	}
	return before + value + after
}

// Match returns what a path has in the slot.
func (p Pattern) Match(name string) (value string, ok bool) {
	before, hole, after := p.cut()
	rest, starts := strings.CutPrefix(name, before)
	value, ends := strings.CutSuffix(rest, after)
	switch {
	case !starts || !ends || (hole == "") != (value == ""):
		return "", false
	case hole == dateSlot:
		return value, IsDay(value)
	}
	return value, hole == "**" || !strings.Contains(value, "/")
}

// Check holds the pattern to the rules of SeamPath, and to one slot.
func (p Pattern) Check(what string) error {
	if err := SeamPath(what, string(p)); err != nil {
		return err
	}
	if strings.ContainsAny(p.Fill("x"), "{}*") {
		return invalid("%s %q has more than one slot, or a stray brace", what, yamldoc.Clip(string(p))).
			WithHint("write one {date}, {name} or * for the part that varies")
	}
	return nil
}

// IsDay reports whether text is a day, spelt YYYY-MM-DD.
func IsDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// MissingDays lists the days between the first and the last that are not among them.
func MissingDays(days []string) (missing []string) {
	days = slices.Sorted(slices.Values(days))
	for i := 1; i < len(days); i++ {
		day, _ := time.Parse(time.DateOnly, days[i-1]) // the caller has only days
		last, _ := time.Parse(time.DateOnly, days[i])
		for day = day.AddDate(0, 0, 1); day.Before(last); day = day.AddDate(0, 0, 1) {
			missing = append(missing, day.Format(time.DateOnly))
		}
	}
	return missing
}

// SeamPath refuses, as FORBIDDEN_IO, a path through which no seam may lead.
func SeamPath(what, name string) error {
	parts := strings.Split(strings.ToLower(name), "/")
	fault := func(problem string) error {
		return diag.Errorf(diag.ForbiddenIO, "%s %q %s", what, yamldoc.Clip(name), problem).
			WithHint("a seam's files stand in a folder of their own in the repository that writes them, as in exports/costs.parquet")
	}
	isScratch := func(folder string) bool { return folder == "staging" || folder == "tmp" }
	switch {
	case parts[0] == "" || parts[0] == "~" || slices.Contains(parts, ".."):
		return fault("leads outside the repository")
	case slices.Contains(parts, "") || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl):
		return fault("is not the plain path of a file")
	case slices.ContainsFunc(parts, func(part string) bool { return part[0] == '.' }):
		return fault("has a part that starts with a dot")
	case slices.Contains([]string{"source", "build", "store"}, parts[0]):
		return fault("lies in a folder that git ignores and git jin clears")
	case parts[0] == "raw" || slices.ContainsFunc(parts[:len(parts)-1], isScratch):
		return fault("lies among raw or scratch files")
	}
	return nil
}
