package desk

import (
	"cmp"
	"html/template"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	"github.com/git-jin/git-jin/internal/tenant"
)

// frame is what stands around every page: the tenant, the bell, the banner, bookmarks and recents.
type frame struct {
	Who    visitor
	Tenant string
	// Path is the page's own address.
	Path, Said string
	Now        time.Time
	Head       *tenant.Revision
	// Contract is nil if it has faults.
	Contract       *afs.Contract
	ContractFaults diag.List
	KLS            *build.Status
	pulse.Overview
	// Remote is true where there is one to push to, and the visitor may.
	Remote bool
	// Shared is true where the SIS is, and Follows where the desk keeps up by itself. Lagging says why it cannot.
	Shared, Follows bool
	Lagging         diag.List
}

// place is a bookmark or a recent visit. Path is empty for a target that is no page of the desk.
type place struct{ Title, Target, Path string }

func (v *visit) frame() (f *frame, err error) {
	const mostRecents = 6
	f = &frame{Who: v.who, Tenant: filepath.Base(v.t.Repo.Dir), Path: v.r.URL.RequestURI(), Now: v.t.Now()}
	if v.r.Method == http.MethodPost {
		f.Path = "/"
	}
	if f.Head, err = v.t.Head(); err != nil {
		return nil, err
	}
	if f.Contract, err = afs.Load(f.Head.Tree); err != nil {
		f.Contract, f.ContractFaults = nil, diag.All(err)
	} else {
		f.Tenant = f.Contract.Tenant
	}
	if f.KLS, err = build.StatusOf(v.t); err != nil {
		f.KLS = (&build.Status{})
		if f.Contract != nil {
			f.ContractFaults = diag.All(err)
		}
	}
	if v.follower != nil && v.Hosted() {
		f.withholdWholeKLS()
	}
	if now := f.Head.Commit + f.BuildID(); v.seen.Swap(now) != now {
		v.nudge()
	}
	f.Shared, f.Follows = v.t.SharedSIS(v.ctx) != "", v.follower != nil
	lagging := v.lagging.Load()
	if lagging != nil {
		f.Lagging = *lagging
	}
	f.Remote = v.who.Publishes && notes.UpstreamOf(v.ctx, v.t.Repo).Remote != ""
	f.Overview, err = pulse.ReadOverview(v.ctx, v.t, v.who.Editor, mostRecents)
	return f, err
}

// Bookmarks lists the team's.
func (f *frame) Bookmarks() (places []place) {
	for _, b := range f.View.Bookmarks {
		places = append(places, place{cmp.Or(b.Title, b.Target), b.Target, f.pathOf(b.Target)})
	}
	return places
}

// Visited lists the visitor's recent pages, but for notes that have been deleted since.
func (f *frame) Visited() (places []place) {
	for _, visit := range f.Recents {
		places = append(places, place{cmp.Or(visit.Title, visit.Target), visit.Target, f.pathOf(visit.Target)})
	}
	return slices.DeleteFunc(places, f.IsGone)
}

// pathOf finds the page of a target, as the desk or `git jin bookmark add` names it.
func (f *frame) pathOf(target string) string {
	const findingIDLength = 16
	switch {
	case isLocal(target):
		return target
	case f.Build() != nil && f.Build().Table(target) != nil:
		return tablePath(target)
	case slices.ContainsFunc(f.View.Notes, func(n notes.Note) bool { return n.ID == target }):
		return subjectPath(notes.Subject{Note: target})
	case len(target) == findingIDLength && strings.Trim(target, "0123456789abcdef") == "":
		return "/findings/" + target
	}
	return ""
}

// Build is the manifest of the KLS, or nil if there is no sound one.
func (f *frame) Build() *kls.Manifest { return f.KLS.Manifest }

// BuildID changes with each new KLS.
func (f *frame) BuildID() string {
	if f.Build() == nil {
		return ""
	}
	return f.Build().RunID
}

// Bookmarked reports whether a target has a bookmark.
func (f *frame) Bookmarked(target string) bool {
	return slices.ContainsFunc(f.View.Bookmarks, func(b notes.Bookmark) bool { return b.Target == target })
}

// Waited is how long the oldest of a tally has, or "" while that is too short to mention.
func (f *frame) Waited(tally notes.Tally) string {
	if age := f.Now.Sub(tally.Since); age >= time.Hour {
		return ui.Age(age)
	}
	return ""
}

// Ago spells a time by its age, and in full for the pointer.
func (f *frame) Ago(at time.Time) template.HTML {
	if at.IsZero() {
		return ""
	}
	words := ui.Age(f.Now.Sub(at)) + " ago"
	if f.Now.Sub(at) < time.Minute {
		words = "just now"
	}
	at = at.UTC()
	return template.HTML(`<time datetime="` + at.Format(time.RFC3339) + `" title="` + at.Format("2 Jan 2006, 15:04 UTC") + `">` + template.HTMLEscapeString(words) + `</time>`)
}

// status answers the page's script with the parts of the frame that change while a page is open.
func (v *visit) status() error {
	const freshFor = 5 * time.Second
	if time.Since(time.Unix(0, v.pulsedAt.Load())) > freshFor {
		v.takePulse(v.ctx, pulse.Options{Offline: true})
	}
	f, err := v.frame()
	if err != nil {
		return err
	}
	f.Path = localPath(v.param("from"))
	return v.write(http.StatusOK, "fault", "status", page{frame: f})
}
