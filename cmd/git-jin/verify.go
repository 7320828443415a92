package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/build/diff"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/snapshot"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

func init() {
	register(&verb{
		name: "verify", group: groupCompare, args: "[FILE]",
		summary: "Prove that a KLS is what its commit gives, or that a publisher's snapshot is whole",
		about: `Rebuilds the commit that the file names, from the DLZ and with no cache, and compares
every row of its data and of its pins. FILE is by default the KLS in store/.
If FILE is a snapshot's manifest.json or its folder, each tile is held to the manifest. That needs no tenant.`,
		examples: []string{
			"git jin verify", "git jin verify ~/Downloads/riverside_kls.duckdb", "git jin verify /srv/www/costs/manifest.json",
		},
		flags: workbenchFlags(),
		run:   runVerify,
	})
}

func runVerify(c *call) error {
	path := c.arg(0)
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return verifySnapshot(c, filepath.Join(path, rule.SnapshotManifest))
	case filepath.Ext(path) == ".json":
		return verifySnapshot(c, path)
	}
	t, options, err := c.workbench()
	if err != nil {
		return err
	}
	if path == "" {
		status, err := build.StatusOf(t)
		if err != nil {
			return err
		}
		path = tenant.Shown(status.Path)
	}
	verified, err := diff.Verify(c.ctx, t, path, options)
	c.keys = verified
	if err != nil {
		return err
	}
	c.result(verified, func() {
		c.out.Styled(ui.Green, "%s is what commit %s gives: %s and %s match, and so do the pins",
			path, git.Short(verified.Commit), diag.Count(len(verified.Tables), "table"), diag.Count(verified.Rows, "row"))
		if verified.Subset {
			c.out.Line("It holds only some of the commit's tables: %s", ui.Some(verified.Tables, 10))
		}
	})
	return nil
}

func verifySnapshot(c *call, manifest string) error {
	if strings.Contains(manifest, "://") {
		return c.usage("verify reads files, and %s is an address", manifest).
			WithHint("download the manifest and its tiles, or run it on the server's folder")
	}
	m, err := snapshot.Verify(c.ctx, manifest)
	if err != nil {
		return err
	}
	c.result(struct {
		Snapshot            string `json:"snapshot"`
		ID                  string `json:"id"`
		RecordSchemaVersion string `json:"record_schema_version"`
		Rows                int64  `json:"rows"`
		Tiles               int    `json:"tiles"`
		Bytes               int64  `json:"bytes"`
	}{m.Name, m.ID, m.RecordSchemaVersion, m.Rows, len(m.Tiles), m.Bytes()}, func() {
		c.out.Styled(ui.Green, "%s is whole: snapshot %.12s, with %s in %s",
			manifest, m.ID, diag.Count(m.Rows, "row"), diag.Count(len(m.Tiles), "tile"))
	})
	return nil
}
