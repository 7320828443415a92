package upload

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/pin"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/sync"
	"github.com/git-jin/git-jin/internal/tenant"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

// trailer marks the AFS's commit with the preview that was confirmed.
const trailer = "Jin-Upload"

// trial is an upload in scratch clones, which start at what the remotes have now.
type trial struct {
	*Upload
	dir      string
	afs, dlz *clone
	// realDLZ is the tenant's own.
	realDLZ *git.Repo
	// scratch is the tenant that the two clones make.
	scratch *tenant.Tenant
	// mark tells this preview from all others.
	mark   string
	pinned *pin.Result
}

// clone is a scratch clone with the work that was done in it.
type clone struct {
	*git.Scratch
	// name is AFS or DLZ. remote is empty where the work goes to the tenant's own repository.
	name, remote string
	changes      []git.Entry
}

// startTrial sets up the clones. The caller closes the trial, also after an error.
func (u *Upload) startTrial(ctx context.Context) (t *trial, err error) {
	t = &trial{Upload: u, dir: filepath.Join(u.slot.dir, "trial"), mark: strings.ToLower(rand.Text())}
	if len(u.names) == 0 {
		return t, diag.Errorf(diag.Usage, "no file was chosen").WithHint("choose one, and send it again")
	}
	if t.realDLZ, err = sync.OpenDLZ(ctx, u.t); err != nil {
		return t, err
	}
	if t.realDLZ == nil {
		return t, diag.Errorf(diag.InputMissing, "this desk has no landing zone (DLZ), so it cannot take deliveries").
			WithHint("use a desk that has one, or ask this one’s owner to add it")
	}
	// pin's own commit needs a name, and is then made anew under the uploader's.
	t.dlz, err = t.newClone(ctx, "DLZ", t.realDLZ, true,
		git.Setting{Key: "user.name", Value: u.by.Name}, git.Setting{Key: "user.email", Value: u.by.Email})
	if err != nil {
		return t, err
	}
	t.afs, err = t.newClone(ctx, "AFS", u.t.Repo, false, git.Setting{Key: "jin.dlz", Value: t.dlz.Dir})
	if err != nil {
		return t, err
	}
	if err := errors.Join(t.afs.start(ctx), t.dlz.start(ctx)); err != nil {
		return t, err
	}
	if t.scratch, err = tenant.New(ctx, t.afs.Repo, ui.NewReporter(io.Discard)); err != nil {
		return t, err
	}
	t.scratch.Now = u.t.Now
	return t, nil
}

func (t *trial) close() {
	for _, c := range []*clone{t.afs, t.dlz} {
		if c != nil {
			c.Close()
		}
	}
	if t.realDLZ != nil {
		t.realDLZ.Close()
	}
	_ = os.RemoveAll(t.dir) // closing the upload tries again
}

func (t *trial) newClone(
	ctx context.Context, name string, of *git.Repo, bare bool, own ...git.Setting,
) (*clone, error) {
	u := notes.UpstreamOf(ctx, of)
	target := git.Target{Remote: u.Remote, Branch: u.Branch}
	if u.Remote == "" {
		target.Branch = u.Local
	}
	if err := refuseSideBranch(ctx, name, of, target); err != nil {
		return nil, err
	}
	scratch, err := of.NewScratch(ctx, filepath.Join(t.dir, name+".scratch"), bare, target, own...)
	if err != nil {
		return nil, err
	}
	return &clone{Scratch: scratch, name: name, remote: u.Remote}, nil
}

// refuseSideBranch keeps a delivery from going where no build and no colleague would find it.
func refuseSideBranch(ctx context.Context, name string, repo *git.Repo, target git.Target) error {
	const hint = "ask the desk’s owner to %s, and send the file again"
	if operation := repo.UnderWay(); operation != "" {
		return diag.Errorf(diag.Conflict, "this desk’s %s is in the middle of a %s", name, operation).
			WithHint(hint, "finish it")
	}
	if repo.Branch(ctx) == "" {
		return diag.Errorf(diag.Conflict, "this desk’s %s is on no branch", name).
			WithHint(hint, "switch to the main one")
	}
	main := repo.MainBranch(ctx, target.Remote)
	if main != target.Branch {
		return diag.Errorf(diag.Conflict, "this desk’s %s is on the side branch %s, and deliveries belong on %s",
			name, target.Branch, main).WithHint(hint, "switch to "+main)
	}
	return nil
}

// start moves the clone to its target's newest commit.
func (c *clone) start(ctx context.Context) error {
	tip, err := c.Tip(ctx)
	if err != nil {
		return c.explain(err, diag.Errorf(diag.StorageUnavailable, "the %s’s remote cannot be reached", c.name))
	}
	if tip == "" {
		return diag.Errorf(diag.Conflict, "the %s has no shared commit to add to yet", c.name).
			WithHint("ask the desk’s owner to push it once, and send the file again")
	}
	return c.StartAt(ctx, tip)
}

// refuseUnshared stops where this desk has edits of the contract that the trial lacks. The two would clash.
func (t *trial) refuseUnshared(ctx context.Context, contract string) error {
	edited, err := t.t.Repo.Uncommitted(ctx, contract)
	if err != nil {
		return err
	}
	if len(edited) > 0 {
		return diag.Errorf(diag.Conflict, "the contract has uncommitted edits on this desk, which are in the way").
			At(contract, 0).WithHint("ask the desk’s owner to commit them or set them aside, and send the file again")
	}
	head, err := t.t.Head()
	if err != nil || t.afs.remote == "" {
		return err
	}
	unpushed, err := t.afs.Commits(ctx, git.Walk{
		From: []string{head.Commit}, Not: []string{t.afs.Base}, Paths: []string{contract}, Limit: 1,
	})
	if len(unpushed) > 0 {
		return diag.Errorf(diag.Conflict, "the contract has changes on this desk that are not pushed yet").
			At(contract, 0).WithHint("ask the desk’s owner to push them, and send the file again")
	}
	return err
}

// permit holds the uploader to the roles.yml of the commit that the upload is to follow.
func (t *trial) permit(ctx context.Context) error {
	base, err := t.scratch.Head()
	if err != nil {
		return err
	}
	contract, pathErr := rule.ContractPath(base.Tree)
	listed, rolesErr := afs.LoadRoles(base.Tree)
	if err := errors.Join(pathErr, rolesErr); err != nil {
		return err
	}
	if err := roles.Permit(listed, roles.Identity{Email: t.by.Email}, "pipeline.yml"); err != nil {
		return err
	}
	return t.refuseUnshared(ctx, contract)
}

// pin pins the files, and commits in both clones.
func (t *trial) pin(ctx context.Context) (err error) {
	request := pin.Request{Uploaded: true, Answers: t.Answers}
	for _, name := range slices.Sorted(slices.Values(t.names)) {
		request.Paths = append(request.Paths, t.path(name))
	}
	if t.pinned, err = pin.Run(ctx, t.scratch, request); err != nil {
		return err
	}
	if t.dlz.changes, err = t.dlz.Changes(ctx); err != nil {
		return err
	}
	if t.afs.changes, err = t.afs.Changes(ctx, t.pinned.Contract); err != nil {
		return err
	}
	return errors.Join(t.record(ctx, t.dlz), t.record(ctx, t.afs))
}

// record commits a clone's changes under the uploader's name.
func (t *trial) record(ctx context.Context, c *clone) error {
	var names, lines []string
	for _, p := range t.pinned.Pins {
		if !slices.Contains(names, path.Base(p.Path)) {
			names = append(names, path.Base(p.Path))
		}
		lines = append(lines, fmt.Sprintf("%s.%s: %s %s", p.Channel, p.File, p.Action, p.Path))
	}
	verb := "Pin"
	if c == t.dlz {
		verb = "Land"
	}
	// The last word keeps a double click from making one commit twice, which both would take for their own.
	message := fmt.Sprintf("%s %s\n\n%s\n\n%s: %s %s\n", verb, ui.Some(names, 2), strings.Join(lines, "\n"),
		trailer, t.mark, strings.ToLower(rand.Text()[:8]))
	id, err := c.Record(ctx, c.changes, message, t.by.Name, t.by.Email)
	if c == t.dlz && len(c.changes) > 0 {
		t.pinned.DLZCommit = id
	}
	return err
}
