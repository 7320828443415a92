package notes

import (
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/team/notebook"
)

// set makes the edits that give an item some values, creating it if need be.
func (d *editing) set(file, key string, values []Value) {
	d.touched = append(d.touched, subjectOf(file, key))
	s := d.overlay(file)
	// before is the item as the editor knew it, which may not be as it is shown.
	before := s.Shown.Item(key)
	after := before
	after.Exists = notebook.NewItem(key).Exists
	for _, v := range values {
		edit := sis.Edit{File: file, Item: key, Field: string(v.Field), Base: before.Get(v.Field)}
		edit.Value = notebook.Stored(file, key, v.Field, v.To)
		if v.Saw != nil {
			edit.Base = notebook.Stored(file, key, v.Field, *v.Saw)
			versions := s.versions(key, v.Field)
			if edit.Value == edit.Base || d.hasArrived(edit, versions) {
				continue
			}
			edit.Base = d.startOf(edit, versions)
		}
		before.Set(v.Field, edit.Base)
		after.Set(v.Field, edit.Value)
	}
	d.change(file, before, after)
}

// versions lists the values that a field has now: one, or more while it is in conflict.
func (s *overlay) versions(key string, field notebook.Field) []string {
	versions := []string{s.Shown.Item(key).Get(field)}
	for _, clash := range s.clashes() {
		if clash.Ours.Key == key && clash.Field == field {
			versions = append(versions, clash.Ours.Get(field), clash.Theirs.Get(field))
		}
	}
	return versions
}

// hasArrived reports whether an edit from an outdated value would add nothing: the field has its value, or it
// is a late repeat of a save from which its editor has typed on.
func (d *editing) hasArrived(edit sis.Edit, versions []string) bool {
	if slices.Contains(versions, edit.Base) {
		return false
	}
	if slices.Contains(versions, edit.Value) {
		return true
	}
	typedOn := slices.ContainsFunc(versions, func(version string) bool { return extends(version, edit.Value) })
	return typedOn && slices.ContainsFunc(d.ownEdits(edit), func(e sis.Edit) bool {
		return e.Base == edit.Base && e.Value == edit.Value
	})
}

// startOf returns the value from which an edit starts. That is the one that its editor saw, unless they have
// themselves replaced it by one that the edit may overwrite with no loss.
func (d *editing) startOf(edit sis.Edit, versions []string) string {
	if slices.Contains(versions, edit.Base) {
		return edit.Base
	}
	isChoice := Words[notebook.Field(edit.Field)] != nil
	for _, e := range slices.Backward(d.ownEdits(edit)) {
		if slices.Contains(versions, e.Value) && (isChoice || extends(edit.Value, e.Value)) {
			return e.Value
		}
	}
	return edit.Base
}

func extends(text, start string) bool { return start != "" && strings.HasPrefix(text, start) }

// ownEdits are those that the editor has made to the field of an edit.
func (d *editing) ownEdits(to sis.Edit) []sis.Edit {
	all := slices.Concat(editsOf(d.published, to.File, to.Item), editsOf(d.pending, to.File, to.Item))
	return slices.DeleteFunc(all, func(e sis.Edit) bool { return e.Field != to.Field || e.EditorEmail != d.by.Email })
}

func editsOf(all []sis.Edit, file, key string) (edits []sis.Edit) {
	for i := range all {
		if all[i].Item == key && all[i].File == file {
			edits = append(edits, all[i])
		}
	}
	return edits
}

// change stamps an item, and makes the edits between its two states.
func (d *editing) change(file string, before, after notebook.Item) {
	if after.Present() && after.Key != "" {
		after.ModifiedAt, after.ModifiedBy = d.now.Format(time.RFC3339), d.by.Email
		if !before.Present() && after.CreatedAt == "" {
			after.CreatedAt, after.CreatedBy = after.ModifiedAt, after.ModifiedBy
		}
	}
	for _, e := range notebook.Changes(file, before, after) {
		e.EditorName, e.EditorEmail = d.by.Name, d.by.Email
		e.At, e.Head = d.now, d.head.Commit
		d.add(e)
	}
}

// bookmarked returns the files that bookmark a target.
func (l *ledger) bookmarked(target string) ([]*overlay, error) {
	overlays, err := l.all()
	return slices.DeleteFunc(overlays, func(s *overlay) bool {
		return target == "" || notebook.LayoutOf(s.path()).Dir != notebook.BookmarksDir || !s.Shown.Item(target).Present()
	}), err
}
