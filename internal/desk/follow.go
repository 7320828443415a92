package desk

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/git-jin/git-jin/internal/desk/atelier"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	"github.com/git-jin/git-jin/internal/team/sync"
)

// follow keeps up with the remote and its releases until the desk stops. What keeps it from that is on every page,
// and is told once on the terminal.
func (s *Server) follow() {
	const longestPull, longestPause = 30 * time.Minute, time.Minute
	data := &sync.Data{Tenant: s.t, Scripts: script.Policy{Run: s.scripts, Restore: true}, ForOthers: s.Hosted()}
	told := ""
	pause := s.followEvery
	for {
		pulling, stop := context.WithTimeout(s.life, longestPull)
		err := s.follower.Pull(pulling)
		stop()
		pause = min(2*pause, longestPause)
		if err == nil {
			pause = s.followEvery
		}
		sisErr := notes.CheckSIS(s.life, s.t)
		s.shutOut.Store(sisErr != nil)
		// A release of the present HEAD may come although the remote does not answer.
		faults := diag.All(errors.Join(err, sisErr, data.Refresh(s.life)))
		if s.life.Err() != nil {
			return
		}
		s.lagging.Store(&faults)
		if faults.Error() != told {
			told = faults.Error()
			s.terminal.Faults(faults.Err())
			s.takePulse(s.life, pulse.Options{ForceFetch: true}) // or its beat of sync would go by an older fetch
		}
		select {
		case <-s.life.Done():
			return
		case <-time.After(pause):
		}
	}
}

// catchUp takes in what the remotes have, and brings the data up to date. A desk that follows gets its data later.
func (s *Server) catchUp(ctx context.Context) error {
	if s.follower != nil {
		return s.follower.Pull(ctx)
	}
	synced, pullErr := sync.Pull(ctx, s.t)
	return errors.Join(pullErr, s.afterPull(ctx, synced.Options(pullErr)))
}

// afterPull builds or downloads, and says why the data is not up to date if it is not.
func (s *Server) afterPull(ctx context.Context, pulled sync.Options) error {
	pulled.Scripts.Run = s.scripts
	caughtUp, err := sync.CatchUp(ctx, s.t, pulled)
	return cmp.Or(err, caughtUp.NoRelease)
}

// save commits a form of the Atelier. A desk that follows pushes the commit too, or else takes it back.
func (v *visit) save(form *atelier.Form) (commit string, err error) {
	save := func() (err error) {
		commit, err = form.Save(v.ctx, v.t, v.who.Editor, v.field("reason"))
		return err
	}
	if v.follower == nil {
		err = save()
	} else {
		err = v.follower.Send(v.ctx, save)
	}
	return commit, err
}
