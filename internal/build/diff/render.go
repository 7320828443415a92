package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Section is a heading with its lines and tables, in no format yet.
type Section struct {
	Title, Summary string
	Lines          []string
	Tables         []*ui.Table
}

// Summary is the report in one sentence.
func (r *Report) Summary() string {
	if len(r.Tables) == 0 {
		return fmt.Sprintf("No difference in the data between %s and %s.", r.From, r.To)
	}
	verb := "differ"
	if len(r.Tables) == 1 {
		verb = "differs"
	}
	return fmt.Sprintf("%s %s between %s and %s.", diag.Count(len(r.Tables), "table"), verb, r.From, r.To)
}

// Print writes the report for a terminal.
func (r *Report) Print(out *ui.Stream) {
	for _, s := range r.Sections() {
		fmt.Fprintln(out, strings.TrimSpace(out.Paint(ui.Bold, s.Title)+"  "+out.Text(s.Summary)))
		for _, line := range s.Lines {
			out.Line("  %s", line)
		}
		for i, table := range s.Tables {
			if i > 0 {
				out.Line("")
			}
			for line := range strings.SplitSeq(table.Within(out.Width-2), "\n") {
				switch {
				case line == "":
					out.Line("")
				case table.Header[0] == "" && strings.HasPrefix(line, "+"):
					out.Styled(ui.Green, "  %s", line)
				case table.Header[0] == "" && strings.HasPrefix(line, "-"):
					out.Styled(ui.Red, "  %s", line)
				default:
					out.Line("  %s", line)
				}
			}
		}
		out.Line("")
	}
	out.Line("%s", r.Summary())
}

// Markdown returns the report as blocks, each of which stands alone, so that a
// long one can be cut between them. text spells users' text.
func (r *Report) Markdown(text func(string) string) []string {
	blocks := []string{text(r.Summary()) + "\n"}
	for _, s := range r.Sections() {
		var b strings.Builder
		b.WriteString("### " + text(s.Title) + "\n")
		if s.Summary != "" {
			b.WriteString("\n" + s.Summary + "\n") // counts and our own words
		}
		for i, line := range s.Lines {
			if i == 0 {
				b.WriteString("\n")
			}
			b.WriteString("- " + text(line) + "\n")
		}
		for _, table := range s.Tables {
			b.WriteString("\n" + table.MarkdownWith(text))
		}
		blocks = append(blocks, b.String())
	}
	return blocks
}

// Sections are the parts of the report, in the order in which they are shown.
func (r *Report) Sections() []Section {
	var sections []Section
	if r.Theses.ChangedCount > 0 {
		sections = append(sections, r.Theses.section())
	}
	if len(r.Pins) > 0 {
		pins := &ui.Table{Header: []string{"pin", "change", "file", "sha256"}}
		for _, p := range r.Pins {
			switch p.Status {
			case Added:
				pins.Add(p.Name(), "added", p.New.Path, short(p.New))
			case Removed:
				pins.Add(p.Name(), "removed", p.Old.Path, short(p.Old))
			default:
				pins.Add(p.Name(), "replaced", p.New.Path, short(p.Old)+" → "+short(p.New))
			}
		}
		sections = append(sections, Section{Title: "Pins", Tables: []*ui.Table{pins}})
	}
	for _, t := range r.Tables {
		s := t.section()
		if t.Name == findings.Table {
			s.showFindings(r.Findings)
		}
		sections = append(sections, s)
	}
	return sections
}

func short(p *Pin) string { return p.SHA256[:min(8, len(p.SHA256))] }

func (t *Table) section() Section {
	s := Section{Title: t.Name}
	switch t.Status {
	case Added:
		s.Summary = "new, with " + diag.Count(t.RowsAfter, "row")
	case Removed:
		s.Summary = "dropped, with " + diag.Count(t.RowsBefore, "row")
	default:
		s.Summary = fmt.Sprintf("%s added, %s removed (%s → %s)", diag.Count(t.RowsAdded, "row"), diag.Number(t.RowsRemoved), diag.Number(t.RowsBefore), diag.Number(t.RowsAfter))
	}
	for _, c := range t.ColumnsAdded {
		s.Lines = append(s.Lines, fmt.Sprintf("column added: %s %s", c.Name, c.Type))
	}
	for _, c := range t.ColumnsDropped {
		s.Lines = append(s.Lines, fmt.Sprintf("column dropped: %s %s", c.Name, c.Type))
	}
	for _, c := range t.ColumnsRetyped {
		s.Lines = append(s.Lines, fmt.Sprintf("column retyped: %s %s → %s", c.Name, c.From, c.To))
	}
	sums := &ui.Table{Header: []string{"total of", "before", "after", "shift"}, Right: []int{1, 2, 3}}
	for _, total := range t.Totals {
		sums.Add(total.Column, total.Before, total.After, total.Shift)
	}
	cells := &ui.Table{Header: []string{t.Key + " (key)", "column", "before", "after"}}
	for _, c := range t.Cells {
		cells.Add(shown(&c.Key), c.Column, shown(c.Old), shown(c.New))
	}
	rows := &ui.Table{Header: append([]string{""}, t.Sample.Columns...)}
	for _, row := range t.Sample.Rows {
		line := []string{strings.TrimSuffix(fmt.Sprintf("%+d", row.Count), "1")}
		if len(line[0]) > 1 {
			line[0] = fmt.Sprintf("%+d×", row.Count)
		}
		for _, value := range row.Values {
			line = append(line, shown(value))
		}
		rows.Add(line...)
	}
	s.Tables = slices.DeleteFunc([]*ui.Table{sums, cells, rows}, func(t *ui.Table) bool { return len(t.Rows) == 0 })
	return s
}

// showFindings shows findings by what they are about, in place of the table's raw rows.
func (s *Section) showFindings(f findings.Changes) {
	var counts []string
	s.Tables = slices.DeleteFunc(s.Tables, func(t *ui.Table) bool { return t.Header[0] == "" })
	list := &ui.Table{Header: []string{"finding", "severity", "signal", "entity", "time", "amount"}, Right: []int{5}}
	for i, group := range []struct {
		state    string
		count    int64
		findings []findings.Finding
	}{
		{"new", f.NewCount, f.New},
		{"resolved", f.ResolvedCount, f.Resolved},
		{"dismissed", f.DismissedCount, f.Dismissed},
		{"accepted", f.AcceptedCount, f.Accepted},
		{"reopened", f.ReopenedCount, f.Reopened},
	} {
		if i < 2 || group.count > 0 {
			counts = append(counts, diag.Number(group.count)+" "+group.state)
		}
		for _, one := range group.findings {
			list.Add(group.state, one.Severity, one.Signal, shown(&one.EntityID), one.TimeBucket, one.Amount)
		}
	}
	s.Summary = strings.Join(counts, ", ")
	if len(list.Rows) > 0 {
		s.Tables = append(s.Tables, list)
	}
}

// shown cuts a long value. JSON has it whole.
func shown(value *string) string {
	const widest = 60
	if value == nil {
		return "NULL"
	}
	if runes := []rune(*value); len(runes) > widest {
		return string(runes[:widest-1]) + "…"
	}
	return *value
}
