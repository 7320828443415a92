package desk

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/gofrs/flock"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/team/notes"
)

const (
	monthEnd    = "/notebook/month_end"
	newCellText = "#compose textarea"
	lastCell    = ".cell:not(:has(~ .cell))"
	answerField = `#cell-catalogue [name="result"]`
)

// stayOnNote opens the note, and returns a check that it was not loaded again and that the focus is on a selector.
func (b tab) stayOnNote() (stayedAt func(selector string)) {
	b.Helper()
	b.open(monthEnd)
	b.eval("window.stayed = true")
	return func(selector string) {
		b.Helper()
		equal(b, "the mark on the page", b.eval("window.stayed"), "true")
		equal(b, "the focus on "+selector, b.eval("document.activeElement.matches("+jsText(selector)+")"), "true")
	}
}

// keys types wherever the focus is.
func (b tab) keys(text string) {
	b.Helper()
	b.do(chromedp.KeyEvent(text))
}

func (b tab) controlEnter() {
	b.eval(`document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", ctrlKey: true, bubbles: true}))`)
}

func (b tab) comeBack() { b.eval(`document.dispatchEvent(new Event("visibilitychange"))`) }

func (b tab) waitUntilGone(selector string) {
	b.Helper()
	eventually(b, selector+" to go", func() bool { return b.count(selector) == "0" })
}

func TestBrowserTypesOnAfterAdding(t *testing.T) {
	b := newTab(t, Options{})
	stayedAt := b.stayOnNote()
	b.typeIn(newCellText, "First")
	b.controlEnter()
	b.keys("And the next thought")
	b.see(lastCell+" [name=text]", "First")
	b.keys(" goes on")
	equal(t, "the draft", b.text(newCellText), "And the next thought goes on")
	stayedAt(newCellText)
	b.waitUntilGone(".waiting")

	// The cell that came in saves itself like any other, and Publish takes the draft from any page.
	b.typeIn(lastCell+" [name=text]", " of all")
	b.see(lastCell+" output", "Saved")
	b.open("/inlets")
	b.follow("#publish")
	holds(t, b.git("show", "HEAD:notebook/month_end.yaml"), "First of all", "And the next thought goes on")
	b.open(monthEnd)
	equal(t, "the draft after Publish", b.text(newCellText), "")
}

func TestBrowserTypesOnWhilePublishing(t *testing.T) {
	b := newTab(t, Options{})
	b.setText("month_end", "new", "Who signs?")
	stayedAt := b.stayOnNote()
	lock := flock.New(notes.SISPath(b.tenant) + ".lock")
	must(t, lock.Lock())
	defer lock.Close()
	b.press("#publish")
	b.typeIn(newCellText, "Mean")
	must(t, lock.Unlock())
	b.see("#said", "Published")
	b.keys("while")
	stayedAt(newCellText)
	equal(t, "the draft", b.text(newCellText), "Meanwhile")
	b.waitUntilGone("#publish")

	// A publish that is refused leads to the page that says why.
	b.replace("notebook/month_end.yaml", "Who signs?", "Who signs it?")
	b.setText("month_end", "new", "Who pays?")
	b.comeBack()
	b.follow("#publish")
	b.see(".faults", "uncommitted")
}

func TestBrowserShowsCellsWhileTheDeskIsAway(t *testing.T) {
	b := newTab(t, Options{})
	b.do(chromedp.EmulateViewport(390, 800))
	defer b.do(chromedp.ResetViewport())
	stayedAt := b.stayOnNote()
	port := b.Port()
	b.stop()
	for _, text := range []string{"One", "Two", "Three", "Four"} {
		b.typeIn(newCellText, text)
		b.controlEnter()
	}
	b.see("#unsent", "does not answer")
	equal(t, "cells that wait", b.count(".waiting"), "4")
	equal(t, "the bar is low", b.eval(`document.getElementById("unsent").offsetHeight < 80`), "true")
	b.press("#bookmark")
	b.see("#marker", "this was not done")

	b.typeIn(answerField, "In mid")
	b.start(Options{Port: &port})
	b.waitUntilGone(".waiting")
	b.keys("-sentence")
	stayedAt(answerField)
	equal(t, "cells", b.count(".cell"), "7")
	equal(t, "the last cell", b.text(lastCell+" [name=text]"), "Four")
	eventually(t, "the answer", func() bool { return b.cell("catalogue").Result == "In mid-sentence" })

	// A desk that hangs is one that waits for the SIS.
	lock := flock.New(notes.SISPath(b.tenant) + ".lock")
	must(t, lock.Lock())
	defer lock.Close()
	b.typeIn(newCellText, "Five")
	b.controlEnter()
	b.see(".waiting", "Five", "Kept in this browser")
	must(t, lock.Unlock())
	b.see(lastCell+" [name=text]", "Five")
	equal(t, "conflicts", len(b.view().Conflicts), 0)
}

func TestBrowserKeepsFocusAfterRunDeleteAndBookmark(t *testing.T) {
	b := newTab(t, Options{})
	stayedAt := b.stayOnNote()
	b.typeIn("#cell-by_ward [name=text]", " limit 1")
	b.controlEnter()
	b.see("#cell-by_ward footer", "1 row ")
	stayedAt("#cell-by_ward [name=text]")

	b.press("#bookmark")
	b.see("#bookmarks", "Month-end review")
	stayedAt(`#bookmark[aria-pressed="true"]`)

	b.press("#cell-returns summary")
	b.press("#cell-returns .danger")
	b.see("#said", "Deleted the cell")
	stayedAt("#cell-catalogue [name=text]")
	equal(t, "the deleted cell", b.count("#cell-returns")+b.cell("returns").ID, "0")
}

func TestBrowserKeepsBothAnswersThroughADeletion(t *testing.T) {
	b := newTab(t, Options{})
	colleague := b.enter(b.pass(pass.Author))
	answer := func(saw, to string) {
		colleague.post(http.StatusOK, monthEnd+"/cells/catalogue", "result", to, "saw_result", jsText(saw))
	}
	stayedAt := b.stayOnNote()
	b.typeIn(answerField, "Asked")
	b.see("#cell-catalogue output", "Saved")
	answer("", "Not needed")

	// Each types on in their own version, also after a reload.
	b.keys(" today")
	b.see(".conflict h2", "Ask purchasing for a catalogue")
	stayedAt(answerField)
	b.open(monthEnd)
	b.typeIn(answerField, " by mail")
	answer("Not needed", "Not needed now")
	b.keys(".")
	b.see(".conflict", "Asked today by mail.", "Not needed now")
	equal(t, "cards", b.count(".conflict"), "1")

	b.press("#cell-catalogue summary")
	b.press("#cell-catalogue .danger")
	b.see(".conflict", "author@example.org changed this cell, but "+b.owner.Email+" deleted it", "Not needed now")
	b.press(`button[value="theirs"]`)
	b.waitUntilGone("#cell-catalogue")
	b.press("#record summary")
	b.see("#record", "Asked today by mail.", "Not needed now")
}

func TestBrowserAnswersADeletedCell(t *testing.T) {
	b := newTab(t, Options{})
	b.setText("month_end", "new", "Who signs?")
	stayedAt := b.stayOnNote()
	b.enter(b.pass(pass.Author)).post(http.StatusOK, monthEnd+"/cells/new/delete")
	_, err := notes.PruneRedundant(t.Context(), b.tenant) // now only the page knows the question
	must(t, err)
	b.eval(`(kind => (kind.value = "question", kind.dispatchEvent(new Event("input", {bubbles: true}))))(
		document.querySelector("#cell-new [name=kind]"))`)
	b.typeIn("#cell-new [name=result]", "The ward")
	b.see("#cell-new output", "in conflict")
	b.see(".conflict", "Who signs?", "The ward", "Deleted")
	stayedAt("#cell-new [name=result]")
	b.press(`button[value="ours"]`)
	b.see("#said", "Settled")
	stayedAt("main")
	equal(t, "the cell", b.cell("new").Text+" "+b.cell("new").Result, "Who signs? The ward")
}

func TestBrowserCombinesTwoAnswersInPlace(t *testing.T) {
	b := newTab(t, Options{})
	stayedAt := b.stayOnNote()
	colleague := b.enter(b.pass(pass.Author))
	colleague.post(http.StatusOK, monthEnd+"/cells/catalogue", "result", "Not needed", "saw_result", jsText(""))
	b.typeIn(answerField, "Asked")
	b.see(".conflict", "Asked", "Not needed")
	b.press(".conflict summary")
	b.fill(".conflict textarea", "Asked, but not needed")
	b.controlEnter()
	b.see(answerField, "Asked, but not needed")
	equal(t, "cards", b.count(".conflict"), "0")
	stayedAt("main")

	b.typeIn(answerField, " now")
	eventually(t, "the answer", func() bool { return b.cell("catalogue").Result == "Asked, but not needed now" })
	equal(t, "conflicts", len(b.view().Conflicts), 0)
}

func TestBrowserSetsDoneFromASecondTab(t *testing.T) {
	b := newTab(t, Options{})
	b.open(monthEnd)
	firstTab := b.enter(b.token)
	firstTab.post(http.StatusOK, monthEnd+"/cells/catalogue", "status", "done", "saw_status", `"open"`)
	firstTab.post(http.StatusOK, monthEnd+"/cells/catalogue", "status", "open", "saw_status", `"done"`)
	b.typeIn("#cell-catalogue [name=status]", "D")
	b.see("#cell-catalogue output", "Saved")
	equal(t, "the status", b.cell("catalogue").Status, "done")

	firstTab.post(http.StatusOK, monthEnd+"/cells/catalogue", "status", "", "saw_status", `"open"`)
	b.comeBack()
	eventually(t, "the other tab's choice", func() bool { return b.text("#cell-catalogue [name=status]") == "" })
	equal(t, "conflicts", len(b.view().Conflicts), 0)
}

func TestBrowserDeletesNoteAndItsBookmark(t *testing.T) {
	b := newTab(t, Options{})
	b.open(monthEnd)
	b.press("#bookmark")
	b.see("#bookmarks", "Month-end review")
	b.enter(b.token).post(http.StatusConflict, monthEnd+"/delete", "version", "outdated")
	b.typeIn(answerField, "Asked")
	b.press("#delete-note summary")
	eventually(t, "the note's version", func() bool {
		return b.eval(`document.querySelector("[name=version]").value`) == b.view().Notes[0].Version &&
			b.cell("catalogue").Result == "Asked"
	})
	b.follow("#delete-note button")
	b.see("main", "Deleted the note", "No notes yet")
	b.see("#bookmarks del", "Month-end review")
	equal(t, "links to the deleted note", b.count(`.places a[href="`+monthEnd+`"]`), "0")
	b.press("#bookmarks button")
	b.see("#bookmarks", "Bookmark a table")
	equal(t, "bookmarks", len(b.view().Bookmarks), 0)
}

func TestBrowserBookmarksFilterAndOrder(t *testing.T) {
	b := newTab(t, Options{})
	b.open("/tables/erp.master__wards?sort=Beds&order=desc&column=Name&test=contains&value=surgery")
	rows := b.text("tbody")
	b.press("#bookmark")
	b.see("#bookmarks", "surgery", "by Beds")
	b.open("/tables/erp.master__wards")
	equal(t, "marks on the whole table", b.count(`#bookmark[aria-pressed="true"]`), "0")
	b.follow("#bookmarks a")
	b.see(".pager", "of 2")
	equal(t, "the rows", b.text("tbody"), rows)
	equal(t, "marks on the selection", b.count(`#bookmark[aria-pressed="true"]`), "1")
}

func TestNotesOfTwoClonesStayApart(t *testing.T) {
	t.Parallel()
	here, there := newSite(t, Options{}), newSite(t, Options{})
	for s, titles := range map[*site][]string{here: {"Call", "Звонок"}, there: {"Call", "会议"}} {
		c := s.enter(s.token)
		for _, title := range titles {
			c.post(http.StatusOK, "/notebook", "title", title)
		}
		c.post(http.StatusOK, "/system/publish")
	}
	here.git("pull", "--quiet", "--no-edit", "--no-rebase", there.tenant.Repo.Dir, "main")
	var titles []string
	for _, note := range here.view().Notes {
		titles = append(titles, note.Title)
	}
	holds(t, strings.Join(titles, ","), "Call,Call,", "Звонок", "会议")
}
