package notes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/findings"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

var seeds = flag.Int("seeds", 2, "how many interleavings to try")

// story is two users at work. Every value that is typed is unique, so its fate can be told.
type story struct {
	*testing.T
	random *rand.Rand
	typed  []string
	// replaced are the values that someone had before their eyes when they overwrote or deleted them.
	replaced map[string]bool
	// chosen are the values that someone kept in a conflict.
	chosen string
	// decided has each decision that was made, by its reason, with who made it.
	decided map[string]findings.Decision
}

// TestInterleavings holds that every typed value ends in the AFS, was knowingly
// replaced, or lost a conflict and is kept; that nothing replaced comes back; and that the clones agree.
// A decision is such a value, and must also end whole, under the name of who made it.
func TestInterleavings(t *testing.T) {
	eachSeed(t, []string{inFiles, inOwnDatabases, inOneDatabase}, func(t *testing.T, how string, seed uint64) {
		s := &story{T: t, random: rand.New(rand.NewPCG(seed, 8)), replaced: map[string]bool{}}
		s.decided = map[string]findings.Decision{}
		ada, ben := team(t)
		keepSIS(t, how, ada, ben)
		ben.installDriver()
		for range 36 {
			s.step([]*user{ada, ben}[s.random.IntN(2)])
		}
		for _, u := range []*user{ada, ben, ada} {
			u.sync()
			for s.settle(u) {
			}
			u.publish(true)
		}
		s.judge(ada, ben)
	})
}

func (s *story) step(u *user) {
	cell := fmt.Sprint("c", s.random.IntN(2))
	verbs := []string{"set", "set", "set", "set", "set", "rm", "publish", "publish", "push", "push", "sync", "sync", "pull", "settle", "reset", "visit"}
	verbs = append(verbs, "decide", "decide", "decide", "decide")
	verb := verbs[s.random.IntN(len(verbs))]
	s.Log(u.Name, verb, cell)
	switch verb {
	case "set":
		value := notes.Value{Field: []notebook.Field{notebook.Text, notebook.Result}[s.random.IntN(2)], To: fmt.Sprintf("<%d>", len(s.typed))}
		s.Log(value.Field, value.To)
		s.replaced[shown(u, cell)[value.Field]], s.typed = true, append(s.typed, value.To)
		u.set(cell, value)
	case "decide":
		s.decide(u)
	case "rm":
		for _, value := range shown(u, cell) {
			s.replaced[value] = true
		}
		u.remove(cell)
	case "publish", "push":
		_, err := notes.Publish(s.Context(), u.tenant, notes.PublishOptions{Push: verb == "push"})
		u.checkBeyondConflicts(err)
	case "sync":
		u.sync()
	case "pull":
		if u.Name == "ben" {
			u.Git("pull", "--quiet", "--no-edit", []string{"--rebase", "--no-rebase"}[s.random.IntN(2)], "origin", "main")
		}
	case "settle":
		s.settle(u)
	case "reset":
		u.Git("reset", "--quiet", "--hard", "origin/main")
		u.Git("clean", "-xdfq")
	case "visit":
		u.Git("switch", "--quiet", "--detach", u.Git("rev-list", "--max-parents=0", "HEAD"))
		u.view()
		u.Git("switch", "--quiet", "main")
	}
}

// decide decides one or both of two findings that share a file.
func (s *story) decide(u *user) {
	var batch []findings.Decision
	for _, n := range s.random.Perm(2)[s.random.IntN(2):] {
		d := findings.Decision{
			FindingID: fmt.Sprintf("%016d", n), Signal: "bill", Status: findings.Accepted,
			Reason: fmt.Sprintf("<%d>", len(s.typed)), Amount: fmt.Sprint(s.random.IntN(3)),
		}
		if s.random.IntN(2) == 0 {
			d.Status = findings.Dismissed
			d.Scope = []string{"", findings.AllPeriods}[s.random.IntN(2)]
		}
		seen, err := notes.DecisionsSince(s.Context(), u.tenant, "none")
		u.check(err)
		for _, old := range seen {
			s.replaced[old.Reason] = s.replaced[old.Reason] || old.FindingID == d.FindingID
		}
		batch = append(batch, d)
		s.typed = append(s.typed, d.Reason)
		d.DecidedBy = u.Email
		s.decided[d.Reason] = d
	}
	_, err := notes.Decide(s.Context(), u.tenant, u.Editor, batch)
	u.check(err)
}

func shown(u *user, cell string) map[notebook.Field]string {
	for _, note := range u.view().Notes {
		for _, c := range note.Cells {
			if c.ID == cell {
				return map[notebook.Field]string{notebook.Text: c.Text, notebook.Result: c.Result}
			}
		}
	}
	return nil
}

func (s *story) settle(u *user) bool {
	conflicts := u.view().Conflicts
	if len(conflicts) == 0 {
		return false
	}
	c := conflicts[0]
	keep, kept := notes.KeepOurs, c.Ours
	if s.random.IntN(2) == 0 {
		keep, kept = notes.KeepTheirs, c.Theirs
	}
	s.Logf("%s keeps %s of %s: %q vs %q", u.Name, keep, c.Subject, c.Ours.Value, c.Theirs.Value)
	s.chosen += kept.Value
	_, err := notes.Settle(s.Context(), u.tenant, u.Editor, c.ID, keep, "")
	u.check(err)
	return true
}

func (s *story) judge(ada, ben *user) {
	ben.sync()
	if a, b := ada.Git("rev-parse", "HEAD"), ben.Git("rev-parse", "HEAD"); a != b {
		s.Fatalf("the clones are at %s and %s", a, b)
	}
	final, _ := gittest.Try(ada.Dir, "show", "HEAD:notebook/call.yaml") // there may be none
	decisions, err := findings.LoadDecisions(os.DirFS(ada.Dir))
	ada.check(err)
	for _, d := range decisions {
		final += d.Reason
		d.DecidedAt = ""
		if d != s.decided[d.Reason] {
			s.Errorf("nobody decided %#v", d)
		}
	}
	kept := ""
	for _, u := range []*user{ada, ben} {
		settlements, err := notes.Settlements(s.Context(), u.tenant)
		u.check(err)
		kept += fmt.Sprint(settlements)
		if b, status := u.view().Backlog, u.Git("status", "--porcelain"); b.Unpublished.Count+b.Conflicts.Count+b.Unpushed.Count > 0 || status != "" {
			s.Errorf("%s is left with %+v and %q", u.Name, b, status)
		}
	}
	for _, value := range s.typed {
		switch n := strings.Count(final, value); {
		case n > 1:
			s.Errorf("%s is doubled in\n%s", value, final)
		case n == 1 && s.replaced[value] && !strings.Contains(s.chosen, value):
			s.Errorf("%s came back in\n%s", value, final)
		case n == 0 && !s.replaced[value] && !strings.Contains(kept, value):
			s.Errorf("%s is lost from\n%s", value, final)
		}
	}
}
