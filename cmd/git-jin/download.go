package main

import (
	"cmp"

	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "download", group: groupShare, args: "[REV]",
		summary: "Fetch a commit's released KLS from GitHub or the store, in place of building it",
		about: "Puts the KLS of REV, by default HEAD, into store/ once it matches its manifest. It needs no DLZ.\n" +
			"It comes from the bucket or the folder that jin.store or JIN_STORE names, and else from GitHub.\n\n" +
			"The token for github.com comes from GH_TOKEN or GITHUB_TOKEN, and that for the server in GH_HOST from\n" +
			"GH_ENTERPRISE_TOKEN; or else from git's credential helper. GITHUB_API_URL overrides the remote's host.",
		examples: []string{"git jin download", "git jin download v2026-q1"},
		run:      runDownload,
	})
}

func runDownload(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	rev, err := t.At(cmp.Or(c.arg(0), "HEAD"))
	if err != nil {
		return err
	}
	got, err := release.Download(c.ctx, t, rev, false)
	if err != nil {
		return err
	}
	c.result(got, func() { c.showDownloaded(got) })
	return nil
}

func (c *call) showDownloaded(got *release.Downloaded) {
	if got.Unchanged {
		c.out.Line("%s is the release of %s already.", tenant.Shown(got.KLS), git.Short(got.Commit))
	} else {
		c.out.Styled(ui.Green, "Downloaded %s, the release of %s.", tenant.Shown(got.KLS), git.Short(got.Commit))
	}
	if len(got.Selection) > 0 {
		c.out.Line("It holds only the released tables: %s.", ui.Some(got.Selection, 8))
	}
}
