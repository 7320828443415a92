package release

import (
	"context"

	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// Publication is a release to be.
type Publication struct {
	Tenant, Commit string
	// Trunk decides whether the release becomes the latest.
	Trunk Trunk
	// Assemble is called only if the commit has no release yet. partSize is the place's limit for a file, or 0.
	Assemble func(partSize int64) (*Bundle, error)
	// Record is filled in as the work goes, so that after a failure it says where a part may be left.
	Record *Record
	// UI may be nil.
	UI *ui.Reporter
}

// once returns the release that a place has of the commit, and else has put send the files.
func (p *Publication) once(
	ctx context.Context, place Place, partSize int64, put func(*Bundle) (*Release, error),
) (*Release, error) {
	r, err := place.Find(ctx, p.Commit)
	if err != nil {
		return nil, err
	}
	p.Record.Unchanged = r != nil
	if r == nil {
		b, err := p.Assemble(partSize)
		if err != nil {
			return nil, err
		}
		defer b.Close()
		p.Record.describe(b.Manifest)
		r, err = put(b)
		if err != nil {
			return nil, err
		}
	}
	p.Record.URL = r.URL
	_, _, err = r.contents(p.Tenant)
	return r, err
}

// notLatest tells why the latest release stays as it is.
func (p *Publication) notLatest() {
	p.UI.Notify("release", "%s is not the newest commit of %s, so its release does not become the latest",
		git.Short(p.Commit), p.Trunk)
}
