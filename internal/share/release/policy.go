// Package release decides what of a KLS may leave, writes that as the files of
// a release, publishes them to a Place, and fetches them into store/.
package release

import (
	"path"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// All is the value of release.tables that lets every table leave.
const All = "all"

// Policy says which tables may be shown to whoever reads the AFS. The zero value allows none.
type Policy struct {
	names []string
	file  string
	line  int
}

// PolicyOf reads a contract's release, for a repository that is public or not.
// With a NotPermitted it returns the policy that allows nothing.
func PolicyOf(c *afs.Contract, public bool) (Policy, error) {
	i := slices.IndexFunc(c.Channels, func(channel *afs.Channel) bool { return channel.Origin == afs.World })
	switch {
	case c.Release == nil && i < 0:
		return Policy{names: []string{All}}, nil
	case c.Release == nil:
		return Policy{}, diag.Errorf(diag.NotPermitted, "the channel %s holds world data, and the contract does not say what may be released", c.Channels[i].ID).
			At(c.Path, c.Channels[i].Line).
			WithHint("whoever reads this repository reads its releases; add `release: {tables: [gold]}` with tables and model folders, or `release: {tables: all}`")
	case public && i >= 0 && !c.Release.Public:
		return Policy{}, diag.Errorf(diag.NotPermitted, "this repository is public, and the channel %s holds world data", c.Channels[i].ID).
			At(c.Path, c.Release.Line).
			WithHint("make the repository private; or, if anyone may have these tables, add `public: true` to release")
	}
	return Policy{c.Release.Tables, c.Path, c.Release.Line}, nil
}

// HoldsBackAny reports whether a contract has a rule that keeps some tables from leaving.
func HoldsBackAny(c *afs.Contract) bool {
	return c.Release != nil && !Policy{names: c.Release.Tables}.AllowsAll()
}

// AllowsAll reports whether nothing is held back.
func (p Policy) AllowsAll() bool { return slices.Equal(p.names, []string{All}) }

// Allows reports whether a table's values may leave.
func (p Policy) Allows(t *kls.Table) bool {
	return p.AllowsAll() || slices.ContainsFunc(p.names, func(name string) bool { return covers(name, t) })
}

// covers reports whether name is the table's, or that of a folder above its model.
func covers(name string, t *kls.Table) bool {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == strings.ToLower(t.Name) || name == strings.ToLower(t.Schema+"."+t.Table) {
		return true
	}
	folder := "models/" + strings.TrimPrefix(path.Clean(name)+"/", "models/")
	return strings.HasPrefix(strings.ToLower(t.Path), folder)
}

// Check refuses a name that covers none of the tables: a release without what it was meant to hold would be silently wrong.
func (p Policy) Check(tables []*kls.Table) error {
	if p.AllowsAll() {
		return nil
	}
	var known []string
	for _, t := range tables {
		known = append(known, t.Name)
		if folder, ok := strings.CutPrefix(path.Dir(t.Path), "models/"); ok {
			known = append(known, folder)
		}
	}
	var faults diag.List
	for _, name := range p.names {
		if slices.ContainsFunc(tables, func(t *kls.Table) bool { return covers(name, t) }) {
			continue
		}
		fault := diag.Errorf(diag.ContractInvalid, "release.tables names %q, which is no table and no folder with models", name).At(p.file, p.line).
			WithHint("`git jin query` lists the tables; write a source table as CHANNEL.FILE")
		if near := diag.Nearest(name, known); near != "" {
			fault = fault.WithHint("did you mean %s?", near)
		}
		faults.Add(fault)
	}
	return faults.Err()
}

// Narrow returns the manifest of the file that holds only the allowed tables, views as tables.
func (p Policy) Narrow(full *kls.Manifest) *kls.Manifest {
	if p.AllowsAll() {
		return full.Flat()
	}
	return full.Only(p.Allows)
}
