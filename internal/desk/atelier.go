package desk

import (
	"net/http"
	"net/url"

	"github.com/git-jin/git-jin/internal/desk/atelier"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// dryRun is that of the commit which last saved a channel.
type dryRun struct {
	channel string
	*atelier.DryRun
}

type formView struct {
	*atelier.Form
	Reason string
	// Refused is true where the page answers a save that was not made.
	Refused bool
	// Obstacles would stop any save.
	Obstacles diag.List
	// DryRun is nil unless the form shows this channel's save, which is the newest commit and is not built yet.
	DryRun *atelier.DryRun
}

func (v *visit) atelier() error {
	f, err := v.frame()
	if err != nil {
		return err
	}
	p := page{frame: f, Template: "atelier", Section: "Atelier", Title: "Atelier"}
	view := &struct {
		Signals, Theses []atelier.Rule
		Types           []string
		Commits         []commit
	}{Types: atelier.SignalTypes()}
	p.Data = view
	if view.Signals, err = atelier.Rules(f.Head, atelier.Signal); err != nil {
		return err
	}
	if view.Theses, err = atelier.Rules(f.Head, atelier.Thesis); err != nil {
		return err
	}
	if f.Contract != nil {
		view.Commits, err = v.commits(f.Contract.Path, atelier.Signal.Folder(), atelier.Thesis.Folder())
		if err != nil {
			return err
		}
	}
	return v.show(p)
}

func (v *visit) form() (*atelier.Form, error) {
	head, err := v.t.Head()
	if err != nil {
		return nil, err
	}
	return atelier.Open(head, v.r.PathValue("channel"))
}

func (v *visit) channel() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	return v.showChannel(form, nil)
}

func (v *visit) showChannel(form *atelier.Form, refusal error) error {
	f, err := v.frame()
	if err != nil {
		return err
	}
	view := formView{Form: form, Reason: v.field("reason"), Refused: refusal != nil}
	if !view.Refused {
		view.Obstacles = diag.All(form.Obstacle(v.ctx, v.t))
		run := v.dryRun.Load()
		if run != nil && run.Commit == f.Head.Commit && run.channel == form.ID && !f.KLS.Current {
			view.DryRun = run.DryRun
		}
	}
	f.Path = channelPath(form.ID)
	return v.show(page{frame: f, Template: "channel", Section: "Atelier", Title: "Channel " + form.ID, Data: view, Faults: diag.All(refusal)})
}

func channelPath(id string) string { return "/atelier/" + url.PathEscape(id) }

// checkChannel answers the page's script with the schema's verdict on what is typed so far.
func (v *visit) checkChannel() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	faults := diag.All(form.Fill(v.field("version"), v.r.PostForm))
	return v.write(http.StatusOK, "channel", "atelier-verdict", page{Data: formView{Form: form}, Faults: faults})
}

func (v *visit) saveChannel() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	if err := form.Fill(v.field("version"), v.r.PostForm); err != nil {
		return v.showChannel(form, err)
	}
	commit, err := v.save(form)
	if err != nil {
		return v.showChannel(form, err)
	}
	if commit == "" {
		return v.done(channelPath(form.ID), "Nothing was changed.")
	}
	if v.follower != nil {
		return v.done(channelPath(form.ID), "Saved in commit "+git.Short(commit)+". It takes effect with the next build.")
	}
	v.dryRun.Store(&dryRun{form.ID, atelier.TryBuild(v.ctx, v.t)})
	return v.done(channelPath(form.ID), "Saved in commit "+git.Short(commit)+". Nothing was built.")
}
