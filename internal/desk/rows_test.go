package desk

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

func (s *site) addStays() {
	s.write("models/stays.sql", `from (values (1, timestamp '2023-03-31 18:00', 'ICU', '3', true),
		(2, timestamp '2023-04-01 00:00', 'Surgery', '250', false), (3, timestamp '2023-03-31 09:15', 'icu', 'n/a', true))
		t(id, start, ward, cost, urgent)`)
	s.commit("Add stays")
	s.make()
}

// choose gives a field a value, as its list or its calendar does.
func (b tab) choose(selector, value string) {
	b.Helper()
	set := `(e => (e.value = ` + jsText(value) + `, e.dispatchEvent(new Event("input", {bubbles: true})), e.value))`
	equal(b, "the value of "+selector, b.eval(set+`(document.querySelector(`+jsText(selector)+`))`), value)
}

func (b tab) firstColumn() string {
	return b.eval(`[...document.querySelectorAll("#rows td:first-child")].map(e => e.innerText).join("")`)
}

func TestBrowserFiltersEachTypeWithItsOwnInput(t *testing.T) {
	b := newTab(t, Options{})
	b.addStays()
	start := func(column, test string) {
		t.Helper()
		b.open("/tables/stays")
		b.choose("select[name=column]", column)
		b.choose("select[name=test]", test)
	}
	expect := func(ids string) {
		t.Helper()
		b.follow("#filter")
		equal(t, "the rows where "+b.text(".chips"), b.firstColumn(), ids)
	}
	start("start", "max")
	equal(t, "the input for a timestamp", b.count("#value[type=date]"), "1")
	b.choose("#value", "2023-03-31")
	expect("13")
	b.choose("select[name=column]", "start")
	b.choose("#value", "2023-03-31")
	b.choose("#clock", "09:15")
	expect("3")

	start("urgent", "is")
	b.choose("#truth", "false")
	expect("2")
	start("ward", "is")
	b.typeIn("#value", "icu ")
	expect("13")
	start("cost", "min")
	b.typeIn("#value", "100")
	expect("2")
	b.see(".remark", "1 row", "n/a")

	b.open("/tables/stays?column=start&test=is&value=15/03/26")
	b.see(".faults", "could be several dates")
}

// downloads has the browser save files in a fresh folder, and returns a function that waits for one and takes it.
func (b tab) downloads() func(name string) string {
	dir := b.TempDir()
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	must(b, err)
	return func(name string) (text string) {
		b.Helper()
		eventually(b, "the download "+name, func() bool {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			text = strings.TrimPrefix(string(content), "\ufeff")
			return text != ""
		})
		must(b, os.Remove(filepath.Join(dir, name)))
		return text
	}
}

func TestBrowserDownloadsWhatThePageShows(t *testing.T) {
	b := newTab(t, Options{})
	b.addStays()
	take := b.downloads()
	b.open("/tables/stays")
	b.choose("select[name=column]", "ward")
	b.typeIn("#value", "surgery")
	b.follow("#download")
	equal(t, "the file", take("stays.csv"), "id,start,ward,cost,urgent\n2,2023-04-01 00:00:00,Surgery,250,false\n")
	equal(t, "the rows on the page", b.firstColumn(), "2")

	b.replace("models/stays.sql", "'250'", "'260'")
	b.commit("Correct a cost")
	b.make()
	b.follow("#download")
	b.see(".faults", "nothing was downloaded")
	b.see("#rows", "260")
	b.press("#download")
	holds(t, take("stays.csv"), "260")

	b.open("/sql?q=" + url.QueryEscape("select id from stays"))
	b.typeIn("[name=q]", "\rwhere id = 3")
	b.follow("#download")
	equal(t, "the query's file", take("query.csv"), "id\n3\n")
	b.see(".card footer", "1 row")
	b.enter(b.token).expect(http.StatusConflict, http.MethodGet, "/sql/csv?q=from+stays&build=earlier", nil)
}

func TestBrowserFindsTheRowOfTheRightSheet(t *testing.T) {
	b := newTab(t, Options{})
	b.open("/tables/erp.master__wards")
	ward := b.text("#rows td:nth-child(3)")
	b.follow("td.origin a")
	b.see("#delivered", "erp.master__wards", ward)
	equal(t, "rows", b.count("#delivered tbody tr"), "1")

	// A link of release 0.1.0 names no table.
	link, err := url.Parse(b.eval("location.href"))
	must(t, err)
	b.open("/source?" + url.Values{"file": link.Query()["file"], "row": link.Query()["row"]}.Encode())
	b.see("#delivered", "nothing here tells which", "erp.master__articles", "erp.master__wards")
}

func TestBrowserShowsAFindingsOwnMonth(t *testing.T) {
	b := newTab(t, Options{})
	b.write("signals/busy.yaml", "description: Busy.\nseverity: low\nentity_type: ward\nsql: |\n"+
		"  select ward as entity_id, month as time_bucket from silver_movements where month = '2026-02' group by all\n")
	b.write("signals/other.yaml", "description: Other.\nseverity: low\nentity_type: ward\nsql: select ward as entity_id from controlling.cost_centres\n")
	b.commit("Add two signals")
	b.make()
	b.open("/findings?signal=busy")
	b.follow("#findings tbody a")
	b.see("#delivered", "movements_2026-02.csv")
	for _, other := range []string{"movements_2026-01", "movements_2026-03"} {
		if strings.Contains(b.text("#delivered"), other) {
			t.Errorf("%s is among:\n%s", other, b.text("#delivered"))
		}
	}
}

func TestBrowserKeepsItsPlaceInLongResults(t *testing.T) {
	b := newTab(t, Options{})
	b.do(chromedp.EmulateViewport(390, 800))
	const place = `[scrollY, rows.scrollLeft, rows.scrollTop]`
	b.open("/tables/erp.movements")
	b.typeIn("#rows th:nth-child(7) a", "")
	equal(t, "the place", b.eval(`(scrollTo(0, 250), rows.scrollTo(400, 90), `+place+`)`), "250,400,90")
	b.do(chromedp.KeyEvent("\r"))
	b.see("th[aria-sort]", "amount")
	equal(t, "the place after sorting", b.eval(place), "250,400,90")
	equal(t, "the focus", b.eval("document.activeElement.innerText"), "amount")

	const headerInSight = `(last => (last.scrollIntoView({block: "end"}), (({top}) => top >= 0 && top < innerHeight)` +
		`(document.querySelector("thead th").getBoundingClientRect())))(document.querySelector("tbody tr:last-child"))`
	for _, path := range []string{"/sql?q=from+range(500)", "/tables/erp.movements"} {
		b.open(path)
		equal(t, "the header above the last row of "+path, b.eval(headerInSight), "true")
	}
}

func TestBrowserExplainsQueriesThatFail(t *testing.T) {
	const giant = "select strlen(repeat(repeat('x', 1000), 1500000))"
	b := newTab(t, Options{})
	b.open("/sql?q=" + url.QueryEscape("select ward,\n  amuont from erp.movements"))
	b.see(".faults", "Line 2, character 3", "did you mean amount?")

	c := b.enter(b.token)
	c.post(http.StatusOK, "/cells", "note", "month_end", "cell", "after", "kind", "sql", "text", "select 6 * 7")
	b.setText("month_end", "by_ward", giant)
	b.open("/notebook/month_end")
	b.see("#cell-by_ward .faults", "of memory, and was stopped")
	b.see("#cell-after table", "42")
}
