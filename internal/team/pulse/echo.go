package pulse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

const (
	// echoCursor holds the commits up to which the notebook has been read.
	echoCursor = "echo"
	// echoDepth bounds the commits that one pulse reads.
	echoDepth = 300
	// echoAge keeps a new clone from raising notices for the whole history.
	echoAge = 30 * 24 * time.Hour
)

// echoes are the changes to notes since the last pulse.
type echoes struct {
	changes []notes.Change
	cursor  string
	wanted  bool
	// since is the time of the oldest change that may raise a notice.
	since, now time.Time
}

func wantsEchoes(ctx context.Context, t *tenant.Tenant) bool {
	return t.Repo.ConfigBool(ctx, "jin.echo", true)
}

// readEchoes reads what is new at the tips, of which an absent one is "".
func readEchoes(ctx context.Context, t *tenant.Tenant, tips ...string) (*echoes, error) {
	e := &echoes{cursor: strings.Join(tips, " "), wanted: wantsEchoes(ctx, t), now: t.Now()}
	var read string
	err := notes.WithSIS(ctx, t, func(store *sis.Store) error {
		cursors, err := store.Cursors(ctx)
		read = cursors[echoCursor]
		if store.Shared() { // it reads for all its clones, which agree only on the trunk
			e.wanted, e.cursor = true, cursors[notes.TrunkCursor]
		}
		return err
	})
	if err != nil || read == e.cursor || e.cursor == "" {
		e.cursor = ""
		return e, err
	}
	if read == "" {
		e.since = e.now.Add(-echoAge)
	}
	walk := git.Walk{From: strings.Fields(e.cursor), Not: strings.Fields(read), Limit: echoDepth}
	e.changes, err = notes.Changes(ctx, t.Repo, notebook.NotesDir, walk)
	return e, err
}

// addTo adds a notice for everyone who has written in a cell, of each change that someone else made to it.
func (e *echoes) addTo(ctx context.Context, batch *sis.Batch, store *sis.Store, stored []sis.Notice) error {
	if e.cursor == "" {
		return nil
	}
	known, err := store.Writers(ctx)
	if err != nil {
		return err
	}
	type cell struct{ file, id string }
	writers := map[cell][]string{}
	for _, w := range known {
		writers[cell{w.File, w.Item}] = append(writers[cell{w.File, w.Item}], w.Email)
	}
	raised := map[string]bool{}
	for _, n := range stored {
		raised[n.Key] = true
	}
	for _, c := range slices.DeleteFunc(e.changes, func(c notes.Change) bool { return c.After.Key == "" }) {
		at := cell{c.File, c.After.Key}
		for _, email := range []string{c.Before.CreatedBy, c.Before.ModifiedBy, c.After.CreatedBy, c.Editor} {
			email = strings.ToLower(email)
			if email != "" && !slices.Contains(writers[at], email) {
				writers[at] = append(writers[at], email)
				batch.Writers = append(batch.Writers, sis.Writer{File: at.file, Item: at.id, Email: email})
			}
		}
		for _, writer := range writers[at] {
			n := e.notice(c, writer)
			if e.wanted && !strings.EqualFold(writer, c.Editor) && !c.At.Before(e.since) && !raised[n.Key] {
				raised[n.Key] = true
				batch.Notices = append(batch.Notices, n)
			}
		}
	}
	batch.Cursors = map[string]string{echoCursor: e.cursor}
	return nil
}

func (e *echoes) notice(c notes.Change, writer string) sis.Notice {
	// The key leaves out the commit, so that a change is not told again after a rebase.
	key := Echo + ":" + files.Key(writer, c.File, c.After.Snapshot(), c.At.String())
	message := fmt.Sprintf("%s %s %s, which you wrote in (%s)",
		c.Editor, action(c), notebook.Name(c.File, c.After.Key), git.Short(c.Commit))
	return sis.Notice{Key: key, Class: Echo, Message: message, Recipient: writer, At: e.now}
}

func action(c notes.Change) string {
	switch {
	case !c.After.Present():
		return "deleted"
	case !c.Before.Present():
		return "wrote"
	}
	var fields []string
	for _, edit := range notebook.Changes(c.File, c.Before, c.After) {
		fields = append(fields, edit.Field)
	}
	return "changed the " + strings.Join(fields, " and ") + " of"
}
