package pass

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/tenant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTenant(t *testing.T) *tenant.Tenant {
	gittest.Isolate()
	dir := t.TempDir()
	gittest.New(t, dir).Write("pipeline.yml", "tenant: t\n")
	opened := must(tenant.Open(t.Context(), dir, nil))
	t.Cleanup(opened.Close)
	return opened
}

func TestAPassHoldsUntilItIsRevoked(t *testing.T) {
	desk := newTenant(t)
	controller := Pass{Name: "Controlling", Email: "controlling@example.org", Role: Author}
	token := must(Add(t.Context(), desk, controller))
	if holder, ok := must(Read(t.Context(), desk)).Holder(token); !ok || holder != controller {
		t.Fatalf("the token belongs to %v", holder)
	}
	if strings.Contains(string(must(os.ReadFile(path(desk)))), token) {
		t.Error("the token itself is stored")
	}
	if _, err := Add(t.Context(), desk, controller); !diag.Is(err, diag.Conflict) {
		t.Errorf("a second pass of one name: %v", err)
	}
	must(Revoke(t.Context(), desk, "controlling"))
	if _, ok := must(Read(t.Context(), desk)).Holder(token); ok {
		t.Error("the revoked pass still holds")
	}
}

func TestAPassNeedsWhatACommitNeeds(t *testing.T) {
	_, err := Add(t.Context(), newTenant(t), Pass{Name: "<b>", Email: "nobody", Role: "boss"})
	if len(diag.All(err)) != 3 {
		t.Errorf("want a fault each for the name, the address and the role: %v", err)
	}
	_, err = Add(t.Context(), newTenant(t), Pass{Name: "Board", Email: "board@example.org", Role: Viewer, Publishes: true})
	if !diag.Is(err, diag.Usage) {
		t.Errorf("a viewer who publishes: %v", err)
	}
}

func TestASessionExpires(t *testing.T) {
	desk := newTenant(t)
	token := must(OpenSession(t.Context(), desk, "ada@example.org"))
	book := must(Read(t.Context(), desk))
	if !book.IsOwner(token, "", time.Now()) || book.IsOwner(token, "", time.Now().Add(SessionLife+time.Minute)) {
		t.Error("a session must hold now, and not after its life")
	}
}

func TestClonesThatShareASISSharePassesButNotOwners(t *testing.T) {
	first, second := newTenant(t), newTenant(t)
	address := servertest.NewDatabase(t).URL()
	gittest.Run(t, first.Repo.Dir, "add", "--all")
	gittest.Run(t, first.Repo.Dir, "commit", "--quiet", "--message", "Start")
	for _, clone := range []*tenant.Tenant{first, second} {
		must(0, clone.Repo.SetConfig(t.Context(), "jin.sis", address))
	}
	controller := Pass{Name: "Controlling", Email: "controlling@example.org", Role: Author, Publishes: true}
	token := must(Add(t.Context(), first, controller))
	session := must(OpenSession(t.Context(), first, "ada@example.org"))
	must(0, Announce(t.Context(), first, 7411, "https://desk.example.org"))
	must(0, Announce(t.Context(), first, 7412, ""))
	book := must(Read(t.Context(), second))
	holder, _ := book.Holder(token)
	if holder != controller || book.Address != "https://desk.example.org" {
		t.Errorf("the token belongs to %v, at %s", holder, book.Address)
	}
	if !book.IsOwner(session, "ada@example.org", time.Now()) || book.IsOwner(session, "ben@example.org", time.Now()) {
		t.Error("a session must hold on its owner's desks, and on no other")
	}
	if _, err := os.Stat(path(first)); err == nil {
		t.Error("the clone has a file of passes too")
	}
}
