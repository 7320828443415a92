package pulse

import (
	"context"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// countFindings sets OpenHigh. A KLS that is missing or cannot be read counts none: the build's beat tells of that.
func (r *reading) countFindings(ctx context.Context) error {
	status, _ := build.StatusOf(r.t)
	if status == nil || status.Manifest == nil {
		return nil
	}
	table := status.Manifest.Table(findings.Table)
	if table == nil || table.Rows == 0 {
		return nil
	}
	reader, err := kls.Open(ctx, status.Path, "")
	if err != nil {
		return ctx.Err()
	}
	defer reader.Close()
	later, err := notes.DecisionsFor(ctx, r.t, reader.Build)
	if err != nil {
		return err
	}
	filter := findings.Filter{Severity: "high", Status: findings.Open, Later: later}
	r.OpenHigh, err = findings.Count(ctx, reader.Conn, filter)
	return err
}
