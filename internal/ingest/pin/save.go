package pin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/git-jin/git-jin/dlz"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant"
)

// save lands the files first: a run that is killed in between leaves files in the
// DLZ that the next run finds there, and never a pin without its bytes.
func (r *run) save(ctx context.Context) error {
	if len(r.arrivals) == 0 {
		return r.write(ctx)
	}
	head := r.zone.Head()
	undo, err := r.zone.Land(ctx, r.message(), r.arrivals)
	if err != nil {
		return err
	}
	if err = r.verifyLanded(ctx); err == nil {
		err = r.write(ctx)
	}
	if err != nil {
		return errors.Join(err, undo())
	}
	if r.zone.Head() != head {
		r.result.DLZCommit = r.zone.Head()
	}
	return nil
}

// verifyLanded catches a file that was still being written when it was read.
func (r *run) verifyLanded(ctx context.Context) error {
	for _, p := range r.result.Pins {
		if p.Action == Unchanged {
			continue
		}
		blob, err := r.zone.Find(ctx, dlz.Want{Path: p.Path, SHA256: p.SHA256, Size: p.SizeBytes})
		if err == nil {
			err = blob.Verify(ctx)
		}
		if err != nil {
			return err
		}
		if warning := blob.SizeWarning(); warning != "" {
			r.t.UI.Notify("large_file", "%s", warning)
		}
	}
	return nil
}

func (r *run) write(ctx context.Context) error {
	if err := ctx.Err(); err != nil || !r.result.Edited {
		return err
	}
	file := filepath.Join(r.dir, r.path)
	if now, err := os.ReadFile(file); err != nil || !bytes.Equal(now, r.saved) {
		return diag.Errorf(diag.Conflict, "%s was changed while the files were being read", r.path).At(r.path, 0).WithHint("run this again")
	}
	return r.t.Write(file, r.result.After)
}

func (r *run) message() string {
	names, body := make([]string, len(r.arrivals)), ""
	for i, arrival := range r.arrivals {
		names[i], body = filepath.Base(arrival.Path), body+arrival.Path+"\n"
	}
	return fmt.Sprintf("Land %s\n\n%s", ui.Some(names, 2), body)
}

// Journal records a run on an AFS commit that was made in a copy of the tenant.
func (r *Result) Journal(ctx context.Context, t *tenant.Tenant, commit string) {
	_ = r.journal(ctx, t, journal.Start(t, "pin", commit), nil) // it returns only the run's own failure
}

// journal records the run, and returns its failure. A run that has failed records no pin.
func (r *Result) journal(ctx context.Context, t *tenant.Tenant, record *journal.Run, failure error) error {
	pins := []Record{}
	if failure == nil {
		for _, p := range r.Pins {
			pins = append(pins, p.Record)
		}
	}
	record.Add(journal.Extract, struct {
		Pins      []Record `json:"pins"`
		DLZCommit string   `json:"dlz_commit,omitempty"`
	}{pins, r.DLZCommit})
	if err := record.Finish(ctx, failure); failure == nil && err != nil {
		t.UI.Notify("journal", "the pins are saved, but the journal has no record of them: %v", err)
	}
	return failure
}
