package atelier

import (
	"context"
	"fmt"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

// Save commits a form that Fill has accepted, if roles.yml lets the editor and
// the result passes `git jin check`. It builds nothing. With no change, the commit is "".
func (f *Form) Save(ctx context.Context, t *tenant.Tenant, by notes.Editor, reason string) (commit string, err error) {
	listed, err := afs.LoadRoles(f.head.Tree)
	if err != nil {
		return "", err
	}
	if err := roles.Permit(listed, roles.Identity{Email: by.Email}, f.file); err != nil || !f.changed() {
		return "", err
	}
	if err := f.Obstacle(ctx, t); err != nil {
		return "", err
	}
	edited, err := f.edited(ctx, t)
	if err != nil {
		return "", err
	}
	if _, err := build.Check(ctx, t, edited); err != nil {
		return "", f.blame(f.withoutCells(err))
	}
	return notes.CommitFile(ctx, t, by, f.head.Commit, git.File{Path: f.file, Content: f.doc.Bytes()}, f.message(reason))
}

// withoutCells keeps the faults of deliveries from quoting a cell to a rule's author, who may see only the build.
func (f *Form) withoutCells(err error) error {
	faults := diag.All(err)
	for i, fault := range faults {
		if f.Kind != Channel && fault.Delivery != "" {
			faults[i] = release.Withhold(fault, "this is no fault of the form; ask an operator to mend the delivery")
		}
	}
	return faults.Err()
}

func (f *Form) changed() bool { return len(f.Changes()) > 0 || f.Type != f.WasType }

// edited is the revision that a save would make.
func (f *Form) edited(ctx context.Context, t *tenant.Tenant) (*tenant.Revision, error) {
	tree, err := t.Repo.TreeWith(ctx, f.head.Commit, f.file, f.doc.Bytes())
	return &tenant.Revision{Name: "the form", Commit: f.head.Commit, Tree: tree, Uncommitted: true}, err
}

// Obstacle is what would stop any save of the form for now, and only the desk's owner can remove. It is nil as a rule.
func (f *Form) Obstacle(ctx context.Context, t *tenant.Tenant) error {
	const kept = "; what you typed stays in the form"
	if t.Repo.Branch(ctx) == "" {
		return diag.Errorf(diag.Conflict, "the desk is on no branch (a detached HEAD), where a change would get lost").
			WithHint("ask the desk’s owner to switch back to a branch, then save" + kept)
	}
	edited, err := t.Repo.Uncommitted(ctx, f.file)
	if len(edited) > 0 {
		return diag.Errorf(diag.Conflict, "saving would overwrite uncommitted edits in %s", f.file).
			WithHint("ask the desk’s owner to commit them, then save" + kept)
	}
	return err
}

func (f *Form) message(reason string) string {
	var b strings.Builder
	action := "Edit"
	if f.New {
		action = "Add"
	}
	fmt.Fprintf(&b, "%s the %s %s\n\n", action, f.Kind, f.ID)
	reason = strings.TrimSpace(reason)
	if reason != "" {
		b.WriteString(reason + "\n\n")
	}
	if f.Type != f.WasType {
		fmt.Fprintf(&b, "- make it a signal of the type %s\n", f.Type)
	}
	for _, field := range f.Changes() {
		verb := "set"
		if field.Value == "" {
			verb = "remove"
		}
		fmt.Fprintf(&b, "- %s %s\n", verb, field.Name)
	}
	return b.String()
}
