package report

import (
	"strings"

	"github.com/git-jin/git-jin/internal/model/reportfile"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/duck"
)

// SummaryID names the summary, unless the tenant has a report with that id.
const SummaryID = "summary"

// The sections of the summary. OWN stands for the schema in which the KLS describes itself.
const (
	subsetSection = `This release holds only some tables. The totals and tests below are those of the released ones.
Findings, theses and verdicts show only if they are released.

`
	deliveriesSection = `## Deliveries
~~~sql table caption="Loaded files" key=channel,file
SELECT channel_id AS channel, file_id AS file, count(*) AS deliveries,
  min(period) AS first_period, max(period) AS last_period
FROM OWN.pins WHERE loaded GROUP BY ALL ORDER BY ALL
~~~
`
	totalsSection = `~~~sql table caption="The suppliers' totals"
SELECT source_table, count(*) AS totals_stated, count(*) - count(known_slip) AS reconciled,
  count(known_slip) AS known_slips
FROM OWN.control_totals GROUP BY ALL ORDER BY ALL
~~~
`
	testsSection = `## Tests
~~~sql value caption="Data tests"
SELECT count(*) FILTER ("rows" = 0) AS passed, count(*) FILTER ("rows" > 0) AS with_warnings FROM OWN.tests
~~~
`
	warningsSection = `~~~sql table caption="Warnings"
SELECT name AS test, "rows" FROM OWN.tests WHERE "rows" > 0 ORDER BY ALL
~~~
`
	findingsSection = `## Findings
~~~sql table caption="Findings by signal"
SELECT signal_id AS signal, severity, status, count(*) AS findings, sum(amount) AS amount
FROM findings GROUP BY signal_id, severity, status
ORDER BY list_position(['high', 'medium', 'low'], severity), signal, status
~~~
`
)

// Summary is the report that every tenant has: its deliveries, tests, findings and theses.
func Summary(m *kls.Manifest) *reportfile.Report {
	text := deliveriesSection
	if m.IsSubset() {
		text = subsetSection + text
	}
	if len(m.ControlTotals) > 0 {
		text += totalsSection
	}
	text += testsSection
	for _, test := range m.Tests {
		if test.Rows > 0 {
			text += warningsSection
			break
		}
	}
	// A model may have one of these names where the tenant has no such files.
	has := func(name, column string) bool {
		table := m.Table(name)
		if table == nil || table.IsUnused() || strings.HasSuffix(table.Path, ".sql") {
			return false
		}
		_, found := duck.ColumnNamed(table.Columns, column)
		return found
	}
	if has("findings", "status") {
		text += findingsSection
	}
	if has("theses", "thesis_id") {
		text += "## Theses\n~~~theses\n~~~\n"
	}
	if has("verdicts", "verdict_id") {
		text += "~~~verdicts\n~~~\n"
	}
	summary, _ := reportfile.Parse(SummaryID, []byte(text)) // the text is fixed, and has no fault
	summary.Title = "Summary of " + m.Tenant
	for _, block := range summary.Blocks() {
		block.AboutBuild = strings.Contains(block.SQL, "OWN.")
		block.SQL = strings.ReplaceAll(block.SQL, "OWN.", duck.Ident(kls.Schema(m.Tenant))+".")
	}
	return summary
}
