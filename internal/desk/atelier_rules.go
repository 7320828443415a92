package desk

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/git-jin/git-jin/internal/desk/atelier"
	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
)

// ruleView is the form of a signal or a thesis.
type ruleView struct {
	formView
	// Path is the form's address, and Query holds a type that the file does not have yet.
	Path, Query string
	Types       []string
	// Sent is true where the page answers a form, and shows what was typed into that.
	Sent    bool
	Preview *atelier.Preview
}

func rulePath(kind atelier.Kind, id string) string {
	return "/atelier/" + kind.Folder() + "/" + url.PathEscape(id)
}

func (v *visit) ruleKind() (atelier.Kind, error) {
	for _, kind := range []atelier.Kind{atelier.Signal, atelier.Thesis} {
		if kind.Folder() == v.r.PathValue("rules") {
			return kind, nil
		}
	}
	return "", missing("there is no such page").WithHint("the Atelier lists the signals and the theses")
}

func (v *visit) openRule(id string) (*ruleView, error) {
	kind, err := v.ruleKind()
	if err != nil {
		return nil, err
	}
	head, err := v.t.Head()
	if err != nil {
		return nil, err
	}
	form, err := atelier.OpenRule(head, kind, id, v.param("type"))
	if err != nil {
		return nil, err
	}
	view := &ruleView{formView: formView{Form: form, Reason: v.field("reason")}, Path: rulePath(kind, form.ID)}
	if kind == atelier.Signal {
		view.Types = atelier.SignalTypes()
	}
	if form.Type != form.WasType {
		view.Query = "?type=" + form.Type
	}
	return view, nil
}

// startRule leads to the empty form of a new id.
func (v *visit) startRule() error {
	view, err := v.openRule(strings.TrimSpace(v.param("id")))
	if err != nil {
		return err
	}
	if !view.New {
		return diag.Errorf(diag.Conflict, "there is already a %s %s", view.Kind, view.ID).
			WithHint("go back, and open it from the list or choose another id")
	}
	return v.redirect(view.Path + view.Query)
}

func (v *visit) rule() error {
	view, err := v.openRule(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.showRule(view, nil)
}

func (v *visit) showRule(view *ruleView, refusal error) error {
	f, err := v.frame()
	if err != nil {
		return err
	}
	if !view.Refused {
		view.Obstacles = diag.All(view.Obstacle(v.ctx, v.t))
	}
	f.Path = view.Path + view.Query
	title := string(view.Kind) + " " + view.ID
	return v.show(page{
		frame: f, Template: "rule", Section: "Atelier", Title: strings.ToUpper(title[:1]) + title[1:],
		Data: view, Faults: diag.All(refusal),
	})
}

// checkRule answers the page's script with the faults of what is typed so far. It runs no SQL.
func (v *visit) checkRule() error {
	view, err := v.openRule(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	err = view.Fill(v.field("version"), v.r.PostForm)
	if err == nil && len(view.Missing()) == 0 {
		_, err = view.Compile(v.ctx, v.t)
	}
	return v.write(http.StatusOK, "rule", "atelier-verdict", page{Data: view, Faults: diag.All(err)})
}

// saveRule previews or saves a form. A save too runs the rule first, so that one which would fail a build is refused.
func (v *visit) saveRule() error {
	view, err := v.openRule(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	view.Sent = true
	view.Refused = v.field("preview") == ""
	if err := view.Fill(v.field("version"), v.r.PostForm); err != nil {
		return v.showRule(view, err)
	}
	if err := view.Complete(); err != nil {
		return v.showRule(view, err)
	}
	saving := view.Refused // the page is shown only if the save fails
	if err := v.tryRule(view, saving); err != nil || !saving {
		return v.showRule(view, err)
	}
	commit, err := v.save(view.Form)
	if err != nil {
		return v.showRule(view, err)
	}
	if commit == "" {
		return v.done(view.Path, "Nothing was changed.")
	}
	return v.done(view.Path, "Saved in commit "+git.Short(commit)+". It takes effect with the next build.")
}

// tryRule makes the preview. A save goes without one where the build lacks what the rule reads: its check judges that.
func (v *visit) tryRule(view *ruleView, saving bool) error {
	compiled, err := view.Compile(v.ctx, v.t)
	if err != nil {
		return err
	}
	f, err := v.frame()
	if err != nil {
		return err
	}
	// A desk that follows pushes the rule with nobody's review. One that reads a table which the release holds back
	// would bring its rows out as findings, and nothing here can tell whether it fails the build.
	isUnseen := f.Follows && (f.Build() == nil || f.Subset())
	checkDecides := saving && (!isUnseen || v.who.Operates())
	if checkDecides && f.Build() == nil {
		return nil
	}
	return v.read(f, func(ctx context.Context, store *browse.Store) (err error) {
		if checkDecides {
			faults := diag.All(store.Bind(ctx, compiled))
			if len(faults) > 0 && faults[0].Type == diag.LimitExceeded {
				return faults.Err()
			}
			if len(faults) > 0 && (!f.KLS.Current || faults[0].Type == diag.ForbiddenIO) {
				return nil
			}
		}
		view.Preview, err = view.Try(ctx, store, compiled)
		return err
	})
}
