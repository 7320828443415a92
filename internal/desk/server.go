// Package desk serves a tenant in a browser. It calls the functions that the
// verbs call, and keeps nothing of its own but who may come in.
package desk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/desk/upload"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/store/sis"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	teamsync "github.com/git-jin/git-jin/internal/team/sync"
	"github.com/git-jin/git-jin/internal/tenant"
)

// mostReaders bounds the requests that have the KLS open at once, and so their memory.
const mostReaders = 4

// Options say where a desk is reached.
type Options struct {
	// Port is nil for the port of the last run, or any if that is taken. 0 is any.
	Port *int
	// Listen is HOST:PORT, in place of a Port on loopback.
	Listen string
	// Follow makes the desk keep up with the remote by itself, asking every FollowEvery. The default is 5 s.
	Follow      bool
	FollowEvery time.Duration
	// Scripts says which of the tenant's scripts the desk's builds may run.
	Scripts script.Allowance
	// PublicURL is the address of a tunnel or proxy that leads to the port.
	PublicURL string
	// QueryTime bounds the reading of the KLS for one page. The default is 10 s.
	QueryTime time.Duration
}

// Server is a desk that listens.
type Server struct {
	t         *tenant.Tenant
	owner     notes.Editor
	listener  net.Listener
	public    *url.URL
	queryTime time.Duration
	scripts   script.Allowance
	// key tells this tenant from others that a browser meets at the same address.
	key string
	// token opens this run's link, and is exchanged for session, which outlives the run.
	token, session string

	// follower is nil unless the desk follows. lagging says why it could not keep up when it last tried.
	follower    *teamsync.Follower
	followEvery time.Duration
	lagging     atomic.Pointer[diag.List]
	terminal    *ui.Reporter
	// shutOut is true while a desk that follows cannot open its SIS.
	shutOut atomic.Bool

	readers chan struct{}
	nudges  chan struct{}
	// life ends when the desk stops; chores is the work that no request waits for.
	life   context.Context
	chores sync.WaitGroup

	news   atomic.Pointer[pendingNews]
	tally  atomic.Pointer[tally]
	dryRun atomic.Pointer[dryRun]
	// seen is the commit and the build that a page last showed.
	seen atomic.Value
	// pulsedAt is when the pulse was last taken, in Unix nanoseconds.
	pulsedAt atomic.Int64
}

// Listen opens the port. Requests wait until Serve is called.
func Listen(ctx context.Context, t *tenant.Tenant, o Options) (*Server, error) {
	public, err := parsePublic(o.PublicURL)
	if err != nil {
		return nil, err
	}
	socket, err := o.socket(public)
	if err != nil {
		return nil, err
	}
	s := &Server{
		// What the verbs would say on stderr is not for the terminal in which the desk runs.
		t: &tenant.Tenant{Repo: t.Repo, Now: t.Now}, terminal: t.UI,
		owner: notes.Me(ctx, t), public: public, token: rand.Text(), scripts: o.Scripts,
		queryTime: cmp.Or(o.QueryTime, 10*time.Second), followEvery: cmp.Or(o.FollowEvery, 5*time.Second),
		readers: make(chan struct{}, mostReaders), nudges: make(chan struct{}, 1),
	}
	if o.Follow {
		s.t.Repo = t.Repo.WithoutPrompts()
		if s.follower, err = teamsync.Follow(ctx, s.t); err != nil {
			return nil, err
		}
	}
	// This refuses a repository that is no AFS. Desks that share a SIS are one desk to a browser.
	err = notes.WithSIS(ctx, t, func(store *sis.Store) error {
		s.key = files.Key(cmp.Or(store.ID, t.Repo.Dir))[:12]
		return nil
	})
	if err != nil {
		return nil, err
	}
	book, err := pass.Read(ctx, t)
	if err != nil {
		return nil, err
	}
	if s.listener, err = listen(socket, book.Port); err != nil {
		return nil, err
	}
	if err := s.announce(ctx); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

// announce records where the desk runs, and opens its owner's session.
func (s *Server) announce(ctx context.Context) error {
	public := ""
	if s.public != nil {
		public = s.public.String()
	}
	err := pass.Announce(ctx, s.t, s.Port(), public)
	if err == nil && !s.Hosted() {
		s.session, err = pass.OpenSession(ctx, s.t, s.owner.Email)
	}
	return err
}

// Serve answers requests until ctx ends, and then lets the writes that are under way finish.
func (s *Server) Serve(ctx context.Context) error {
	life, stop := context.WithCancel(ctx)
	defer s.chores.Wait()
	defer stop()
	s.life = life
	s.chores.Go(s.watch)
	s.chores.Go(func() { upload.Sweep(s.t) })
	if s.follower != nil {
		s.chores.Go(s.follow)
	}
	var serving sync.RWMutex
	routes := s.routes()
	server := &http.Server{
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return life },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if life.Err() != nil {
				http.Error(w, "The desk is stopping.", http.StatusServiceUnavailable)
				return
			}
			s.guard(w, r, routes)
		}),
	}
	context.AfterFunc(life, func() { _ = server.Close() })
	err := server.Serve(s.listener)
	stop()
	serving.Lock()
	defer serving.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// takePulse brings the bell up to date.
func (s *Server) takePulse(ctx context.Context, options pulse.Options) {
	s.pulsedAt.Store(time.Now().UnixNano())
	_, _ = pulse.Take(ctx, s.t, s.owner, options) // the page Pulse shows a fault that lasts
}

// watch takes the pulse and asks the remotes, each minute and when it is nudged.
func (s *Server) watch() {
	for {
		s.takePulse(s.life, pulse.Options{})
		select {
		case <-s.life.Done():
			return
		case <-s.nudges:
		case <-time.After(time.Minute):
		}
	}
}

func (s *Server) nudge() {
	select {
	case s.nudges <- struct{}{}:
	default:
	}
}
