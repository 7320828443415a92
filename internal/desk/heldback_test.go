package desk

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// narrow builds HEAD, and then puts a release of some tables in the place of the KLS. The DLZ and source/ stay.
func (s *site) narrow(tables ...string) {
	s.Helper()
	s.make()
	status, err := build.StatusOf(s.tenant)
	must(s, err)
	policy, err := release.PolicyOf(&afs.Contract{Release: &afs.Release{Tables: tables}}, false)
	must(s, err)
	manifest := policy.Narrow(status.Manifest)
	manifest.RunID += "-released"
	packed, err := kls.Pack(s.Context(), kls.Packing{From: status.Path, Dir: s.TempDir(), Manifest: manifest})
	must(s, err)
	must(s, kls.Install(packed, status.Path, manifest))
}

func lacksAll(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q", what, part)
		}
	}
}

var findingLink = regexp.MustCompile(`href="/findings/([0-9a-f]{16})`)

func TestEveryPageIsRightOnASubset(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	c := s.enter(s.pass(pass.Author))
	finding := findingLink.FindStringSubmatch(c.get("/findings"))[1]
	total := regexp.MustCompile(`total of [\d.]+`).FindString(c.get("/inlets"))
	holds(t, total, "total")
	file := strings.Fields(c.get("/sql/csv?q=" + url.QueryEscape("select min(_source_file) from erp.movements")))[1]
	row := "/source?file=" + url.QueryEscape(file) + "&row=9"
	holds(t, c.get(row), "B010")

	s.narrow("gold")
	fill := strings.NewReplacer(
		"{$}", "", "{file}", "desk.js", "{table}", "gold_ward_costs", "{finding}", finding, "{report}", "summary",
		"{note}", "month_end", "{channel}", "erp", "new/{rules}", "new/signals?id=more&type=sql", "{rules}", "signals",
		"{id}", "many_returns",
	)
	queries := map[string]string{
		"/sql": "?q=from+gold_ward_costs", "/trace": "?table=gold_ward_costs&cell=0.3", "/source": row[len("/source"):],
	}
	// These give a file or lead on, and have nothing to give.
	refused := regexp.MustCompile(`^/(findings|trace)/(.*/)?(csv|xlsx|next|previous)$`)
	for _, route := range allRoutes() {
		pattern, isGet := strings.CutPrefix(route.pattern, "GET ")
		if !isGet || pattern == "/" {
			continue
		}
		path := fill.Replace(pattern)
		status := http.StatusOK
		if refused.MatchString(path) {
			status = http.StatusNotFound
		}
		page := c.expect(status, http.MethodGet, path+queries["/"+strings.Split(path, "/")[1]], nil)
		lacksAll(t, path, page, "does not exist", "No delivered row goes", "None that counts", "Nothing found",
			"No signals", `class="faults"`, "Too many tables", total, "B010")
		if !strings.HasSuffix(path, "/html") { // a report that is handed on keeps the commands that check it
			lacksAll(t, path, page, "<code>git ", "<pre>git ")
		}
		if status != http.StatusOK {
			holds(t, page, "not in this release")
		}
	}
	holds(t, c.get("/"), "The tables findings, theses, verdicts and perspectives are not in this release")
	holds(t, c.get("/findings"), "The table findings is not in this release")
	holds(t, c.get("/system/pulse"), "findings are not counted")
	holds(t, c.get("/reports"), "It cannot run here", "silver_movements")
	holds(t, c.get("/reports/monthly"), "silver_movements", "not in this release")
	c.expect(http.StatusUnprocessableEntity, http.MethodGet, "/reports/monthly/xlsx", nil)
	holds(t, c.get("/trace?table=gold_ward_costs&cell=0.3"), "stops here", "bronze_wards", "silver_movements")
	for _, path := range []string{"/sql?q=from+erp.movements", "/trace?sql=from+erp.movements", "/trace?table=erp.movements"} {
		holds(t, c.get(path), "The table erp.movements is not in this release")
	}
	holds(t, c.expect(http.StatusNotFound, http.MethodGet, "/tables/erp.movements/csv", nil), "not in this release")
	version := attribute(t, c.get("/atelier/signals/many_returns"), `name="version" value="`)
	preview := c.post(http.StatusOK, "/atelier/signals/many_returns/save", "version", html.UnescapeString(version), "preview", "yes")
	holds(t, preview, "There is no preview, because the table silver_movements is not in this release")

	// The trace goes as far as the released tables lead, in both directions.
	s.narrow("gold", "bronze", "erp.movements", "erp.master__wards", "verdicts")
	holds(t, c.get("/trace?table=gold_ward_costs&cell=0.3"), "are missing below", "erp.master__wards")
	lacksAll(t, "a whole trace", c.get("/trace?table=bronze_movements&cell=0.0"), "stops", "not exact")
	holds(t, c.get(row), "B010", "bronze_movements", "As far as the released tables show")
	holds(t, c.get("/inlets"), total)
	holds(t, c.get("/"), "confidence", "The tables findings, theses")
	holds(t, c.get("/reports/summary"), "holds only some tables")
}

func TestDecisionsCountWhereTheirTableIsHeldBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	signal := "description: Too much.\nseverity: high\nentity_type: ward\nsql: |\n" +
		"  select * from (values ('N', '01', 1), ('N', '02', 2)%s) as v(entity_id, time_bucket, amount)\n"
	s.write("signals/much.yaml", strings.Replace(signal, "%s", ", ('S', '01', 3)", 1))
	s.commit("Add a signal")
	s.make()
	c := s.enter(s.token)
	listed := c.get("/sql/csv?q=" + url.QueryEscape("select finding_id from findings where signal_id = 'much' order by amount"))
	ids := strings.Fields(listed)[1:]
	c.post(http.StatusOK, "/decisions", "finding", ids[0], "status", "dismissed", "text", "Known", "all_periods", "yes")
	c.post(http.StatusOK, "/decisions", "finding", ids[2], "status", "accepted")
	_, err := notes.Publish(s.Context(), s.tenant, notes.PublishOptions{})
	must(t, err)
	s.write("signals/much.yaml", strings.Replace(signal, "%s", "", 1))
	s.commit("Resolve a finding")
	s.narrow("findings")

	count := func(status string) int {
		return strings.Count(c.get("/findings/csv?signal=much&status="+status), "\n") - 1
	}
	equal(t, "the dismissed ones", count("dismissed"), 2)
	equal(t, "the resolved ones", count("resolved"), 1)
	page := c.get("/findings/" + ids[1])
	holds(t, page, "Dismissed by", "The trace stops short")
	lacksAll(t, "a finding's page", page, "No delivered row", "None that counts")
	lacksAll(t, "the overview", c.get("/"), "after a publish and a build", "After the next build")

	// A decision on one period must leave the other covered, and a reopening for all periods must find that cover.
	c.post(http.StatusOK, "/decisions", "finding", ids[1], "status", "accepted")
	equal(t, "the dismissed ones after an acceptance", count("dismissed"), 1)
	c.post(http.StatusOK, "/decisions", "finding", ids[1], "status", "open", "all_periods", "yes")
	equal(t, "the open ones", count("open"), 2)
}
