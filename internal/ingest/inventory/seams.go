package inventory

import (
	"context"
	"errors"
	"slices"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/extract"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// NeedsDLZ reports whether any pin's bytes are in the DLZ.
func (inv *Inventory) NeedsDLZ() bool {
	return slices.ContainsFunc(inv.Pins(), func(pin *Pin) bool { return pin.Seam == "" })
}

// Holder names the repository that should have the pin's bytes, for a message.
func (p *Pin) Holder() string {
	if p.Seam == "" {
		return "the DLZ"
	}
	return "the repository of the read " + p.Seam
}

// addSeams finds what waits in each read's repository, and with hashes gives its pins their status.
func (inv *Inventory) addSeams(ctx context.Context, t *tenant.Tenant, c *afs.Contract, hashes bool) error {
	for _, channel := range inv.Channels {
		for _, file := range channel.Files {
			if source := c.Channel(channel.ID).File(file.ID).Source; source == nil || source.Seam == "" {
				continue
			}
			if err := inv.addSeam(ctx, t, c, c.Channel(channel.ID), file, hashes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (inv *Inventory) addSeam(ctx context.Context, t *tenant.Tenant, c *afs.Contract, channel *afs.Channel, file *File, hashes bool) error {
	source := channel.File(file.ID).Source
	read := c.Seams.Read(source.Seam)
	repo, err := upstream.Open(ctx, t, read, false)
	if errors.Is(err, upstream.ErrAbsent) {
		t.UI.Notify("seam", "%s, so %s.%s is unchecked", diag.All(err)[0].Message, channel.ID, file.ID)
		return nil
	} else if err != nil {
		return err
	}
	defer repo.Close()
	pinned, endpoints := map[string]string{}, map[*afs.Endpoint]bool{}
	for i, pin := range channel.Pins(channel.File(file.ID)) {
		endpoint, _ := read.Match(pin.Path)
		pinned[pin.Path], endpoints[endpoint] = pin.SHA256, true
		if !hashes {
			continue
		}
		_, blob, err := repo.Pinned(ctx, pin, false)
		if diag.Is(err, diag.SchemaVersionUnsupported) {
			file.Pins[i].Status, file.Pins[i].Fault = Changed, diag.All(err)[0]
		} else if err := file.Pins[i].settle(blob, err, c.Path); err != nil {
			return err
		}
	}
	offers, err := repo.Offers(ctx)
	if err != nil && ctx.Err() == nil {
		t.UI.Notify("seam", "%s has manifests that cannot be pinned; `git jin pin --channel %s --seam %s --dry-run` says why", read.Repo, channel.ID, read.ID)
	}
	before := len(inv.Waiting)
	for _, o := range offers {
		if (endpoints[o.Endpoint] || len(pinned) == 0) && pinned[o.Path] != o.SHA256 && !slices.Contains(source.Ignore, o.Path) {
			inv.Waiting = append(inv.Waiting, extract.Arrival{
				Channel: channel.ID, File: file.ID, Name: o.Path, Path: o.Path, Seam: read.ID, SHA256: o.SHA256,
			})
		}
	}
	switch {
	case read.Snapshot == "":
	case len(inv.Waiting) > before: // a snapshot is pinned as a whole, so one tile stands for all
		inv.Waiting = inv.Waiting[:before+1]
	case len(offers) > 0 && len(offers) < len(pinned): // it has only lost tiles
		name := offers[0].Manifest
		inv.Waiting = append(inv.Waiting, extract.Arrival{
			Channel: channel.ID, File: file.ID, Name: name, Path: name, Seam: read.ID,
		})
	}
	return ctx.Err()
}
