package desk

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/draw"
	"github.com/git-jin/git-jin/internal/ingest/inventory"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	"github.com/git-jin/git-jin/internal/team/sync"
)

func (v *visit) pulse() error {
	const mostBuilds, mostPins = 30, 25
	taken, err := pulse.Take(v.ctx, v.t, v.who.Editor, pulse.Options{Offline: true})
	if err != nil {
		return err
	}
	records, err := journal.Newest[build.Record](v.ctx, v.t, journal.Build, mostBuilds)
	if err != nil {
		return err
	}
	commits, err := v.commits()
	if err != nil {
		return err
	}
	pins := slices.Clone(taken.Pins)
	slices.SortStableFunc(pins, func(a, b *inventory.Pin) int { return soundness(a) - soundness(b) })
	return v.show(page{Template: "pulse", Section: "Pulse", Title: "Pulse", Data: struct {
		*pulse.Pulse
		Shown   []*inventory.Pin
		Builds  *draw.Builds
		Commits []commit
	}{taken, pins[:min(mostPins, len(pins))], draw.BuildsOf(records), commits}})
}

func soundness(pin *inventory.Pin) int {
	if pin.Fault != nil {
		return 0
	}
	return 1
}

// commit is a line of the AFS's history.
type commit struct {
	ID, Subject, Author string
	At                  time.Time
}

// commits lists the last few commits, or those that changed some paths.
func (v *visit) commits(paths ...string) ([]commit, error) {
	ids, err := v.t.Repo.Commits(v.ctx, git.Walk{From: []string{"HEAD"}, Paths: paths, Limit: 5})
	var commits []commit
	for _, id := range ids {
		c, err := v.t.Repo.Commit(id)
		if err != nil {
			return nil, err
		}
		subject, _, _ := strings.Cut(c.Message, "\n")
		commits = append(commits, commit{id, subject, c.Author.Email, c.Author.When})
	}
	return commits, err
}

func (v *visit) inlets() error {
	f, err := v.frame()
	if err != nil {
		return err
	}
	p := page{frame: f, Template: "inlets", Section: "Inlets", Title: "Inlets"}
	if f.Contract != nil {
		inv, err := inventory.Take(v.ctx, v.t, f.Contract, inventory.Options{Hashes: true})
		if err != nil {
			return err
		}
		f.hideHeldBackTotals(inv)
		p.Data = struct {
			*inventory.Inventory
			Timeline *draw.Timeline
		}{inv, draw.TimelineOf(inv)}
	}
	return v.show(p)
}

func (v *visit) bell() error {
	v.takePulse(v.ctx, pulse.Options{Offline: true})
	return v.show(page{Template: "bell", Title: "Notices"})
}

func (v *visit) markSeen() error {
	var ids []int64
	for _, text := range v.r.PostForm["id"] {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return diag.Errorf(diag.Usage, "%q is not the id of a notice", text).WithHint("reload the page")
		}
		ids = append(ids, id)
	}
	if err := pulse.MarkSeen(v.ctx, v.t, v.who.Editor, ids); err != nil {
		return err
	}
	return v.done("/system/bell", "")
}

func (v *visit) publish() error {
	if !v.who.Publishes {
		return diag.Errorf(diag.NotPermitted, "your pass does not allow publishing").
			WithHint("your edits are saved, and go out with the next publish")
	}
	if v.follower != nil {
		round, err := v.follower.Publish(v.ctx)
		return v.tellPublished(nil, round, err)
	}
	push := v.field("push") != ""
	round, err := notes.Publish(v.ctx, v.t, notes.PublishOptions{Push: push})
	if err != nil && push {
		v.askRemotes()
	}
	return v.tellPublished(nil, round, err)
}

// sync does what `git jin sync` does, for someone who has no terminal at hand.
func (v *visit) sync() error {
	switch {
	case !v.who.Publishes:
		return diag.Errorf(diag.NotPermitted, "your pass does not allow syncing").
			WithHint("ask the desk's owner to press Sync on the page Pulse")
	case v.follower != nil && v.field("push") != "":
		return v.publish()
	case v.follower != nil:
		if err := v.catchUp(v.ctx); err != nil {
			return err
		}
		return v.done(v.field("back"), "Synced.")
	}
	synced, pullErr := sync.Pull(v.ctx, v.t)
	// Publishing makes a commit, so it comes before the build, which would otherwise be behind at once.
	var round *notes.Round
	var err error
	if pullErr == nil && v.field("push") != "" {
		round, err = notes.Publish(v.ctx, v.t, notes.PublishOptions{Push: true})
	}
	unbuilt := v.afterPull(v.ctx, synced.Options(pullErr))
	v.askRemotes()
	said := "Synced: " + diag.Count(synced.AFS.Commits, "commit") + " came in."
	switch {
	case pullErr != nil:
		return errors.Join(pullErr, unbuilt)
	case err == nil && unbuilt != nil && v.scripted():
		return unbuilt
	case err == nil && unbuilt != nil:
		return v.show(page{Template: "fault", Title: "Synced, but the data is not up to date", Faults: diag.All(unbuilt)})
	case v.field("push") == "":
		return v.done(v.field("back"), said)
	}
	return v.tellPublished([]string{said}, round, err)
}

// askRemotes fetches now, so that the page Pulse agrees with what the visitor has just been told.
func (v *visit) askRemotes() { v.takePulse(v.ctx, pulse.Options{ForceFetch: true}) }

// tellPublished tells how publishing went, after what has been said already.
func (v *visit) tellPublished(said []string, round *notes.Round, err error) error {
	if errors.Is(err, notes.ErrBehind) && v.follower == nil {
		return v.showRefusedPush(err)
	}
	for _, c := range round.Commits {
		said = append(said, "Published "+diag.Count(len(c.Edits), "edit")+" in commit "+git.Short(c.ID)+".")
	}
	if round.PushedTo != "" && (v.follower == nil || len(round.Commits) > 0) {
		said = append(said, "Pushed to "+round.PushedTo+".")
	}
	faults := diag.All(err)
	switch {
	case len(faults) > round.Conflicts:
		return err
	case round.Conflicts > 0:
		return v.done("/notebook", strings.Join(append(said, "What is in conflict was held back."), " "))
	case len(said) == 0:
		said = []string{"There was nothing to publish."}
	}
	return v.done(v.field("back"), strings.Join(said, " "))
}

func (v *visit) addBookmark() error {
	if _, err := notes.AddBookmark(v.ctx, v.t, v.who.Editor, v.field("target"), v.field("title")); err != nil {
		return err
	}
	return v.done(v.field("back"), "")
}

func (v *visit) deleteBookmark() error {
	if _, err := notes.RemoveBookmark(v.ctx, v.t, v.who.Editor, v.field("target")); err != nil {
		return err
	}
	return v.done(v.field("back"), "")
}

func (v *visit) showRefusedPush(err error) error {
	if v.scripted() {
		return err
	}
	return v.show(page{Template: "refused", Title: "Not pushed yet", Data: localPath(v.field("back")), Faults: diag.All(err)})
}

// addRecent is called by a page's script, since a GET must change nothing.
func (v *visit) addRecent() error {
	const longest = 2000
	target, title := v.field("target"), excerpt(v.field("title"))
	if target == "" || len(target) > longest {
		return diag.Errorf(diag.Usage, "a visit needs a target of at most %d bytes", longest).WithHint("send a page's path or a table's name")
	}
	if err := pulse.Visit(v.ctx, v.t, v.who.Editor, target, title); err != nil {
		return err
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}
