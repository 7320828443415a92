package notes_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// guest is another person on the same clone, as the holder of a pass is.
func (u *user) guest(name string) *user {
	guest := *u
	guest.Editor = notes.Editor{name, name + "@example.org"}
	return &guest
}

func typed(field notebook.Field, saw, to string) notes.Value { return notes.Value{field, to, &saw} }

func (u *user) settle(keep notes.Keep) {
	u.t.Helper()
	_, err := notes.Settle(u.t.Context(), u.tenant, u.Editor, u.view().Conflicts[0].ID, keep, "")
	u.check(err)
}

func (u *user) onRecord() string {
	u.t.Helper()
	settlements, err := notes.Settlements(u.t.Context(), u.tenant)
	u.check(err)
	return fmt.Sprint(settlements)
}

func TestDeletingACellWithTwoAnswersKeepsBoth(t *testing.T) {
	t.Parallel()
	for deleter, survivor := range map[string]string{"ada": "No", "ben": "Yes"} {
		ada := alone(t)
		ada.set("q", text("Q"))
		ada.publish(false)
		ada.set("q", typed(notebook.Result, "", "Yes"))
		ada.guest("ben").set("q", typed(notebook.Result, "", "No"))
		ada.guest(deleter).remove("q")
		ada.sees("q=Q(conflict) | q: text: Q\nresult: " + survivor + " vs ")
		if c := ada.view().Conflicts[0]; c.Theirs.Editor != deleter+"@example.org" || c.Ours.Editor == c.Theirs.Editor {
			t.Errorf("the conflict is that %s", c.Summary())
		}
		ada.settle(notes.KeepTheirs)
		ada.publish(false)
		ada.sees("")
		if kept := ada.onRecord(); !strings.Contains(kept, "Yes") || !strings.Contains(kept, "No") {
			t.Errorf("on record: %s", kept)
		}
	}
}

func TestAnsweringADeletedCellIsAConflict(t *testing.T) {
	t.Parallel()
	for _, published := range []string{"nothing", "the cell", "the cell and its deletion"} {
		ada := alone(t)
		ada.set("q", text("Q"))
		if published != "nothing" {
			ada.publish(false)
		}
		ada.remove("q")
		if strings.HasSuffix(published, "deletion") {
			ada.publish(false)
		}
		if !ada.guest("ben").set("q", typed(notebook.Result, "", "Yes")).Conflict {
			t.Errorf("with %s published, there is no conflict", published)
		}
		ada.sees("q=Q(conflict) | q: text: Q\nresult: Yes vs ")
		ada.settle(notes.KeepOurs)
		ada.publish(false)
		ada.sees("q=Q")
	}
}

func TestAChoiceThatWasMadeBeforeIsNoRepeat(t *testing.T) {
	t.Parallel()
	ada := alone(t)
	ada.set("a", text("A"))
	ada.set("a", typed(notebook.Status, "", "done"), typed(notebook.Result, "", "Yes"))
	ada.set("a", typed(notebook.Status, "done", "open"), typed(notebook.Result, "Yes", "No"))
	ada.set("a", typed(notebook.Status, "", "done"))
	if v := ada.view(); v.Notes[0].Cells[0].Status != "done" || len(v.Conflicts) > 0 {
		t.Errorf("got %+v", v)
	}
	ada.set("a", typed(notebook.Result, "", "Yes"))
	ada.sees("a=A(conflict) | a: Yes vs No")
}

func TestACellThatIsAddedToADeletedNoteBringsItsTitleBack(t *testing.T) {
	t.Parallel()
	ada := alone(t)
	_, err := notes.SetTitle(t.Context(), ada.tenant, ada.Editor, "call", "Call with billing", nil)
	ada.check(err)
	ada.publish(false)
	seen := ada.view().Notes[0].Version
	ada.set("a", text("A"))
	if _, err := notes.RemoveNote(t.Context(), ada.tenant, ada.Editor, "call", seen); !diag.Is(err, diag.Conflict) {
		t.Errorf("deleting a note that has changed: %v", err)
	}
	_, err = notes.RemoveNote(t.Context(), ada.tenant, ada.Editor, "call", ada.view().Notes[0].Version)
	ada.check(err)
	_, err = notes.AddCell(t.Context(), ada.tenant, ada.Editor, "call", "b", text("B"))
	ada.check(err)
	ada.sees("b=B(unpublished)")
	if title := ada.view().Notes[0].Title; title != "Call with billing" {
		t.Errorf("the title is %q", title)
	}
}

// window is a page of the desk, which shows what its person last loaded or typed.
type window struct {
	*user
	cells map[string]notes.Cell
}

// office is several windows on one clone. Every text that is typed is unique, so its fate can be told.
type office struct {
	*testing.T
	random *rand.Rand
	// owed are the acknowledged texts that nobody has typed over, or deleted after a publish or as their author.
	owed    map[string]notes.Editor
	written int
}

// TestEditorsOnOneDesk holds, after each step, that every acknowledged text is in the note, a conflict or the
// settlements until someone knowingly replaces it, and that no cell is without its question.
func TestEditorsOnOneDesk(t *testing.T) {
	eachSeed(t, []string{inFiles, inOneDatabase}, func(t *testing.T, how string, seed uint64) {
		o := &office{T: t, random: rand.New(rand.NewPCG(seed, 16)), owed: map[string]notes.Editor{}}
		ada := alone(t)
		keepSIS(t, how, ada)
		windows := []*window{{user: ada}, {user: ada}, {user: ada.guest("ben")}, {user: ada.guest("cy")}}
		for range 40 {
			o.step(windows[o.random.IntN(len(windows))])
			o.judge(ada)
		}
		for o.settle(ada) {
			o.judge(ada)
		}
		ada.publish(false)
		o.judge(ada)
		b := ada.view().Backlog
		if b.Unpublished.Count+b.Conflicts.Count > 0 {
			t.Errorf("the desk is left with %+v", b)
		}
	})
}

func (o *office) newText() string {
	o.written++
	return fmt.Sprintf("<%d>", o.written)
}

func (o *office) step(w *window) {
	if len(w.cells) == 0 {
		w.load()
	}
	var cell notes.Cell
	for _, c := range w.cells {
		cell.ID = max(cell.ID, c.ID)
	}
	cell = w.cells[cell.ID]
	verb := strings.Fields("answer answer answer answer ask load delete delete drop publish settle")[o.random.IntN(11)]
	if cell.ID == "" {
		verb = "add"
	}
	o.Log(w.Name, verb, cell.ID, cell.Text, cell.Result)
	switch verb {
	case "add":
		question := o.newText()
		_, err := notes.AddCell(o.Context(), w.tenant, w.Editor, "call", fmt.Sprintf("c%03d", o.written), text(question))
		w.check(err)
		o.owed[question] = w.Editor
		w.load()
	case "answer":
		cell.Result = o.typeOver(w, cell.ID, notebook.Result, cell.Result, typed(notebook.Text, cell.Text, cell.Text))
		w.cells[cell.ID] = cell
	case "ask":
		cell.Text = o.typeOver(w, cell.ID, notebook.Text, cell.Text, typed(notebook.Result, cell.Result, cell.Result))
		w.cells[cell.ID] = cell
	case "load":
		w.load()
	case "delete", "drop":
		o.remove(w, cell.ID, verb == "drop")
	case "publish":
		round, err := notes.Publish(o.Context(), w.tenant, notes.PublishOptions{})
		if len(diag.All(err)) > round.Conflicts {
			o.Fatal(err)
		}
	case "settle":
		o.settle(w.user)
	}
}

func (w *window) load() {
	view := w.view()
	w.cells = map[string]notes.Cell{}
	for _, note := range view.Notes {
		for _, cell := range view.SeenBy(note, w.Email).Cells {
			w.cells[cell.ID] = cell
		}
	}
}

// typeOver saves a field as the page does, with the rest of the cell beside it.
func (o *office) typeOver(w *window, cell string, field notebook.Field, saw string, rest notes.Value) string {
	to := o.newText()
	o.Log(to)
	w.set(cell, typed(field, saw, to), rest)
	delete(o.owed, saw)
	o.owed[to] = w.Editor
	return to
}

// remove deletes a cell or the whole note, from a page that is up to date.
func (o *office) remove(w *window, id string, wholeNote bool) {
	w.load()
	committed, _ := gittest.Try(w.Dir, "show", "HEAD:notebook/call.yaml") // there may be none
	maps.DeleteFunc(o.owed, func(value string, author notes.Editor) bool {
		for _, cell := range w.cells {
			if (wholeNote || cell.ID == id) && (value == cell.Text || value == cell.Result) {
				return author == w.Editor || strings.Contains(committed, value)
			}
		}
		return false
	})
	if wholeNote {
		_, err := notes.RemoveNote(o.Context(), w.tenant, w.Editor, "call", "")
		w.check(err)
	} else {
		w.remove(id)
	}
	w.load()
}

func (o *office) settle(u *user) bool {
	conflicts := u.view().Conflicts
	if len(conflicts) == 0 {
		return false
	}
	c := conflicts[o.random.IntN(len(conflicts))]
	keep := []notes.Keep{notes.KeepOurs, notes.KeepTheirs}[o.random.IntN(2)]
	o.Logf("keeps %s of %s: %q vs %q", keep, c.Subject, c.Ours.Value, c.Theirs.Value)
	_, err := notes.Settle(o.Context(), u.tenant, u.Editor, c.ID, keep, "")
	u.check(err)
	return true
}

func (o *office) judge(u *user) {
	view := u.view()
	found := u.onRecord()
	for _, note := range view.Notes {
		for _, cell := range note.Cells {
			found += cell.Text + cell.Result
			if cell.Text == "" {
				o.Fatalf("%s has no question: %+v", cell.ID, cell)
			}
		}
	}
	for _, c := range view.Conflicts {
		found += c.Ours.Value + c.Theirs.Value
	}
	for value := range o.owed {
		if !strings.Contains(found, value) {
			o.Fatalf("%s is lost from %s", value, found)
		}
	}
}
