package desk

import (
	"cmp"
	"context"
	"errors"

	"github.com/git-jin/git-jin/internal/team/sync"
)

// catchUp takes in what the remotes have, and brings the data up to date.
func (s *Server) catchUp(ctx context.Context) error {
	synced, pullErr := sync.Pull(ctx, s.t)
	caughtUp, err := sync.CatchUp(ctx, s.t, synced.Options(pullErr))
	return errors.Join(pullErr, cmp.Or(err, caughtUp.NoRelease))
}
