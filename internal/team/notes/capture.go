package notes

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Editor is who types. Stamps hold the Email.
type Editor struct{ Name, Email string }

// Me is git's identity in a tenant. Its Email is empty where git has none.
func Me(ctx context.Context, t *tenant.Tenant) Editor {
	name, email := t.Repo.Identity(ctx)
	return Editor{name, email}
}

func (e Editor) check() error {
	if e.Email == "" {
		return diag.Errorf(diag.InputMissing, "git has no email address for you, and every edit is stamped with one").
			WithHint("run `git config --global user.email ADDRESS`, then this again")
	}
	if strings.ContainsFunc(e.Name+e.Email, func(r rune) bool { return unicode.IsControl(r) || r == '<' || r == '>' }) {
		return diag.Errorf(diag.Usage, "%q cannot be a commit's author", e.Name+" "+e.Email).WithHint("leave out <, > and line breaks")
	}
	return nil
}

// Value is a new value for one field.
type Value struct {
	Field notebook.Field
	To    string
	// Saw is the value that the editor started from. If the field has changed
	// since, both values are kept as a conflict. Nil means whatever it is now.
	Saw *string
}

// Saved is the outcome of a capture. Once it is returned, the edit is on disk.
type Saved struct {
	// Changed is false if the edit was there already.
	Changed bool `json:"changed"`
	// Conflict is true if what was edited now has two values.
	Conflict bool    `json:"conflict"`
	Backlog  Backlog `json:"backlog"`
}

// SetCell changes fields of a cell. Repeating it changes nothing. It creates the note and the cell where they are
// missing, unless the editor saw the cell: then the values are in conflict with its deletion, and those whose To
// equals their Saw tell what else the cell held.
func SetCell(ctx context.Context, t *tenant.Tenant, by Editor, note, cell string, values ...Value) (*Saved, error) {
	values, err := checkCell(note, cell, values)
	if err != nil {
		return nil, err
	}
	return Set(ctx, t, by, notebook.NotePath(note), cell, values...)
}

// Set is SetCell for an item in a file of any layout. Its caller has checked the values.
func Set(ctx context.Context, t *tenant.Tenant, by Editor, file, key string, values ...Value) (*Saved, error) {
	return capture(ctx, t, by, func(d *editing) error { return d.amend(ctx, file, key, values) })
}

// AddCell creates a cell, and brings its note back if that was deleted meanwhile. A late repeat undoes neither
// an edit to the cell nor its deletion.
func AddCell(ctx context.Context, t *tenant.Tenant, by Editor, note, cell string, values ...Value) (*Saved, error) {
	values, err := checkCell(note, cell, values)
	if err != nil {
		return nil, err
	}
	file := notebook.NotePath(note)
	return capture(ctx, t, by, func(d *editing) error {
		for i, v := range values {
			values[i].Saw = new("")
			own := d.ownEdits(sis.Edit{File: file, Item: cell, Field: string(notebook.Text)})
			if v.Field == notebook.Text && slices.ContainsFunc(own, func(e sis.Edit) bool { return e.Value == v.To }) {
				return nil
			}
		}
		if !d.overlay(file).Shown.Present() {
			header, err := d.lastKnown(ctx, file, "")
			if err != nil {
				return err
			}
			d.set(file, "", []Value{{Field: notebook.Title, To: header.Title}})
		}
		d.setInFile(file, cell, values)
		return nil
	})
}

// checkCell returns a copy of the values, spelt as they are stored.
func checkCell(note, cell string, values []Value) ([]Value, error) {
	var faults diag.List
	faults.Add(checkID("note", note))
	faults.Add(checkID("cell", cell))
	values = slices.Clone(values)
	for i := range values {
		faults.Add(values[i].normalize(notebook.Kind, notebook.Text, notebook.Status, notebook.Result, notebook.FindingID))
	}
	return values, faults.Err()
}

// SetTitle changes a note's title, creating the note if it is missing. Saw is as in Value.
func SetTitle(ctx context.Context, t *tenant.Tenant, by Editor, note, title string, saw *string) (*Saved, error) {
	value := Value{notebook.Title, title, saw}
	if err := errors.Join(checkID("note", note), value.normalize(notebook.Title)); err != nil {
		return nil, err
	}
	return Set(ctx, t, by, notebook.NotePath(note), "", value)
}

// RemoveCell deletes a cell. Saw, unless it is "", is the Version that the
// editor saw; a cell that has changed since is not deleted, and the error is a CONFLICT.
func RemoveCell(ctx context.Context, t *tenant.Tenant, by Editor, note, cell, saw string) (*Saved, error) {
	if err := errors.Join(checkID("note", note), checkID("cell", cell)); err != nil {
		return nil, err
	}
	return capture(ctx, t, by, func(d *editing) error {
		s := d.overlay(notebook.NotePath(note))
		item := s.Shown.Item(cell)
		if saw != "" && item.Present() && saw != version(item) {
			return diag.Errorf(diag.Conflict, "%s has changed since you saw it", notebook.Name(s.path(), cell)).WithHint("read it again, then delete it")
		}
		return d.remove(ctx, s, item)
	})
}

// RemoveNote deletes a note with the cells that it has now. Saw is as in RemoveCell.
func RemoveNote(ctx context.Context, t *tenant.Tenant, by Editor, note, saw string) (*Saved, error) {
	if err := checkID("note", note); err != nil {
		return nil, err
	}
	return capture(ctx, t, by, func(d *editing) error {
		s := d.overlay(notebook.NotePath(note))
		if saw != "" && s.Shown.Present() && saw != noteVersion(s.Shown) {
			return diag.Errorf(diag.Conflict, "the note has changed since you saw it, so it was not deleted").
				WithHint("read it again, then delete it")
		}
		return d.remove(ctx, s, s.Shown.Items...)
	})
}

// teamBookmarks is the file that new bookmarks go to.
const teamBookmarks = notebook.BookmarksDir + "/team.yaml"

// AddBookmark bookmarks a target. An empty title leaves the one that it has.
func AddBookmark(ctx context.Context, t *tenant.Tenant, by Editor, target, title string) (*Saved, error) {
	if strings.TrimSpace(target) == "" || !utf8.ValidString(target) || strings.ContainsFunc(target, unicode.IsControl) {
		return nil, diag.Errorf(diag.Usage, "%q cannot be bookmarked", target).WithHint("name a table, a finding or a page on one line, such as gold.revenue")
	}
	var values []Value
	if title != "" {
		values = []Value{{Field: notebook.Title, To: title}}
		if err := values[0].normalize(notebook.Title); err != nil {
			return nil, err
		}
	}
	return capture(ctx, t, by, func(d *editing) error {
		holders, err := d.bookmarked(target)
		if err != nil {
			return err
		}
		file := teamBookmarks
		if len(holders) > 0 {
			file = holders[0].path()
		}
		d.set(file, target, values)
		return nil
	})
}

// RemoveBookmark deletes a target's bookmark.
func RemoveBookmark(ctx context.Context, t *tenant.Tenant, by Editor, target string) (*Saved, error) {
	return capture(ctx, t, by, func(d *editing) error {
		holders, err := d.bookmarked(target)
		for _, s := range holders {
			if err := d.remove(ctx, s, s.Shown.Item(target)); err != nil {
				return err
			}
		}
		return err
	})
}

// longestID leaves room for the extension in a file's name.
const longestID = 200

var notInID = lazy.Regexp(`[^a-z0-9_-]+`)

func checkID(what, id string) error {
	if id != "" && len(id) <= longestID && !notInID().MatchString(id) {
		return nil
	}
	fault := diag.Errorf(diag.Usage, "%q cannot be the id of a %s", id, what).WithHint("use 1 to %d of a-z, 0-9, _ and -", longestID)
	if near := strings.Trim(notInID().ReplaceAllString(strings.ToLower(id), "-"), "-"); near != "" && len(near) <= longestID {
		fault.Hint += ", such as " + near
	}
	return fault
}

// Words lists the values of the fields that have only a few. Either may also be empty.
var Words = map[notebook.Field][]string{notebook.Kind: {"text", "question", "action", "sql"}, notebook.Status: {"open", "done"}}

// normalize spells a value as it is stored, and refuses one that is not allowed.
func (v *Value) normalize(allowed ...notebook.Field) error {
	words := Words[v.Field]
	if words != nil {
		v.To = strings.ToLower(v.To)
	}
	switch {
	case !slices.Contains(allowed, v.Field):
		return diag.Errorf(diag.Usage, "there is no field %q to set here", v.Field).WithHint("the fields are %v", allowed)
	case words != nil && v.To != "" && !slices.Contains(words, v.To):
		return diag.Errorf(diag.Usage, "%q is not a %s of cell", v.To, v.Field).WithHint("use one of: %s", strings.Join(words, ", "))
	case !utf8.ValidString(v.To):
		return diag.Errorf(diag.Usage, "the %s is not UTF-8", v.Field).WithHint("convert it, for example with `iconv -f windows-1252 -t utf-8`")
	}
	return nil
}

// editing is one editor's changes within an operation.
type editing struct {
	*ledger
	by  Editor
	now time.Time
	// touched are the items that the editor meant to change, also where that took no edit.
	touched []Subject
}

func capture(ctx context.Context, t *tenant.Tenant, by Editor, change func(*editing) error) (*Saved, error) {
	if err := by.check(); err != nil {
		return nil, err
	}
	return fromLedger(ctx, t, func(l *ledger) (*Saved, error) {
		d := &editing{ledger: l, by: by, now: t.Now().UTC()}
		if err := change(d); err != nil {
			return nil, err
		}
		saved := &Saved{Changed: len(l.batch.Edits) > 0}
		for _, e := range l.batch.Edits {
			if err := l.overlay(e.File).checkSize(); err != nil {
				return nil, err
			}
			d.touched = append(d.touched, subjectOf(e.File, e.Item))
		}
		if err := l.save(ctx); err != nil {
			return nil, err
		}
		for _, s := range l.edited() {
			saved.Conflict = saved.Conflict || slices.ContainsFunc(s.clashes(), func(c notebook.Clash) bool {
				return slices.Contains(d.touched, subjectOf(s.path(), c.Ours.Key))
			})
		}
		saved.Backlog = l.backlog()
		return saved, nil
	})
}

// checkSize refuses an edit that could never be published.
func (s *overlay) checkSize() error {
	size := 0
	for _, item := range s.Shown.Items {
		size += len(item.Text) + len(item.Result) + len(item.Title) + len(item.FindingID)
	}
	if size > diag.MaxText {
		return diag.Errorf(diag.LimitExceeded, "with this edit, %s would be larger than 16 MiB", s.path()).WithHint("start another note; data belongs in the DLZ")
	}
	return nil
}
