package notes_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/sync"
)

// Who publishes in a hostedStory.
const (
	ownerPublishes = "the owner publishes"
	allPublish     = "all publish"
	ownerShares    = "the owner shares the SIS"
)

// hostedStory is an owner who pulls from the SIS of two desks, whose saves carry what the editor saw.
type hostedStory struct {
	story
	how   string
	owner *user
	desks []*user
	// windows has the text that each user's page shows of each cell.
	windows map[string]string
}

// TestHostedInterleavings holds what TestInterleavings does.
func TestHostedInterleavings(t *testing.T) {
	eachSeed(t, []string{ownerPublishes, allPublish, ownerShares}, func(t *testing.T, how string, seed uint64) {
		owner, desk := team(t)
		keepSIS(t, inOneDatabase, desk)
		desk.view() // which creates the SIS, as the start of a desk does
		s := &hostedStory{
			story: story{T: t, random: rand.New(rand.NewPCG(seed, 25)), replaced: map[string]bool{}},
			how:   how, owner: owner, desks: []*user{desk, desk.joining("cy", "*", "main")}, windows: map[string]string{},
		}
		if how == ownerShares {
			owner.check(owner.tenant.Repo.SetConfig(t.Context(), "jin.sis", desk.tenant.SharedSIS(t.Context())))
		}
		for range 30 {
			s.step([]*user{owner, s.desks[0], s.desks[1]}[s.random.IntN(3)])
		}
		for range 2 {
			owner.sync()
			s.pull()
			for s.settle(owner) {
			}
			owner.publish(true)
			desk.sync()
		}
		s.pull()
		s.judge(owner, desk)
	})
}

func (s *hostedStory) step(u *user) {
	cell := fmt.Sprint("c", s.random.IntN(2))
	verbs := strings.Fields("set set set stale rm settle sync pull pull publish push")
	verb := verbs[s.random.IntN(len(verbs))]
	s.Log(u.Name, verb, cell)
	switch verb {
	case "set", "stale":
		s.typeIn(u, cell, verb == "set")
	case "rm":
		s.remove(u, cell)
	case "settle":
		s.settle(u)
	case "sync":
		u.sync()
	case "pull":
		s.pull()
	case "publish", "push":
		s.publish(u, verb == "push")
	}
}

func (s *hostedStory) typeIn(u *user, cell string, reload bool) {
	if reload {
		s.windows[u.Name+cell] = shown(u, cell)[notebook.Text]
	}
	saw, to := s.windows[u.Name+cell], fmt.Sprintf("<%d>", len(s.typed))
	s.Log(saw, to)
	s.replaced[saw] = true
	s.typed = append(s.typed, to)
	s.windows[u.Name+cell] = to
	if reload && saw == "" {
		u.set(cell, text(to))
	} else {
		u.set(cell, typed(notebook.Text, saw, to))
	}
}

func (s *hostedStory) remove(u *user, cell string) {
	saw := shown(u, cell)[notebook.Text]
	s.replaced[saw] = true
	for _, c := range u.view().Conflicts { // of a conflict, one deletes one's own version
		for _, side := range []notes.Side{c.Ours, c.Theirs} {
			if c.Cell == cell && side.Editor == u.Email {
				s.replaced[side.Item.Text] = true
				s.chosen += side.Item.Text + saw
			}
		}
	}
	u.remove(cell)
}

func (s *hostedStory) pull() {
	if s.how != ownerShares {
		_, err := notes.PullSIS(s.Context(), s.owner.tenant, s.desks[0].tenant.SharedSIS(s.Context()))
		s.owner.checkBeyondConflicts(err)
	}
}

func (s *hostedStory) publish(u *user, push bool) {
	if u == s.owner || s.how == ownerPublishes {
		_, err := notes.Publish(s.Context(), s.owner.tenant, notes.PublishOptions{Push: push})
		s.owner.checkBeyondConflicts(err)
		return
	}
	follower, err := sync.Follow(s.Context(), u.tenant)
	u.check(err)
	_, err = follower.Publish(s.Context())
	u.checkBeyondConflicts(err)
}
