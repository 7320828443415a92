package desk

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant"
)

var words = flag.Int("words", 4, "how many words each of fifty people types")

const publicHost = "desk.example.org"

// hosting is a small tenant's remote, and the database that its desks share.
type hosting struct {
	*testing.T
	// analyst is a clone with no desk, from which the remote gets new commits.
	analyst            gittest.Repo
	remote, sis, store string
}

func newHosting(t *testing.T, database servertest.Database) *hosting {
	h := &hosting{T: t, analyst: gittest.New(t, t.TempDir()), remote: t.TempDir(), sis: database.URL()}
	h.analyst.Git("init", "--quiet", "--bare", "--initial-branch=main", h.remote)
	h.analyst.Git("remote", "add", "origin", h.remote)
	h.analyst.Write("pipeline.yml", "tenant: wards\nchannels: []\n")
	h.push("select 'North' as ward, 11 as beds")
	return h
}

func (h *hosting) push(model string) {
	h.analyst.Write("models/beds.sql", model)
	h.analyst.CommitAll("Count the beds")
	h.analyst.Git("push", "--quiet", "origin", "main")
}

// desk starts a hosted desk in a new clone.
func (h *hosting) desk() *site {
	h.Helper()
	repo, err := git.Clone(h.Context(), h.remote, filepath.Join(h.TempDir(), "afs"))
	must(h, err)
	h.Cleanup(repo.Close)
	must(h, repo.SetConfig(h.Context(), "jin.sis", h.sis))
	must(h, repo.SetConfig(h.Context(), "jin.store", h.store))
	s := &site{TB: h.T, tenant: &tenant.Tenant{Repo: repo, Now: time.Now}}
	s.start(Options{
		Listen: loopback + ":0", PublicURL: "https://" + publicHost, QueryTime: patience,
		Follow: true, FollowEvery: 300 * time.Millisecond,
	})
	return s
}

// holder is a browser that is signed in with a pass, and that a proxy may lead to any desk.
type holder struct{ cookie string }

func (s *site) holder(p pass.Pass) holder {
	s.Helper()
	p.Email = strings.ReplaceAll(strings.ToLower(p.Name), " ", "") + "@example.org"
	token, err := pass.Add(s.Context(), s.tenant, p)
	must(s, err)
	return holder{s.cookieName() + "=" + token}
}

func (h holder) page(on *site, path string) string {
	return on.stranger().send(http.MethodGet, path, nil, "Host", publicHost, "Cookie", h.cookie).body
}

// save posts as the page's script does.
func (h holder) save(to *site, path string, form url.Values) answer {
	c := to.stranger()
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c.send(http.MethodPost, path, form, "Host", publicHost, "Cookie", h.cookie, "Accept", "application/json")
}

func (h holder) sees(on *site, path, text string) {
	on.Helper()
	eventually(on, path+" to show "+text, func() bool {
		return strings.Contains(h.page(on, path), text)
	})
}

func TestOffLoopbackTheDeskNeedsAnHTTPSAddress(t *testing.T) {
	for _, o := range []Options{
		{Listen: ":0"}, {Listen: "0.0.0.0:0", PublicURL: "http://" + publicHost}, {Listen: "192.0.2.1:80"}, {Listen: "7411"},
	} {
		if _, err := Listen(t.Context(), nil, o); !diag.Is(err, diag.Usage) {
			t.Errorf("%+v gives %v", o, err)
		}
	}
	socket, err := Options{Listen: ":7411"}.socket(&url.URL{Scheme: "https", Host: publicHost})
	must(t, err)
	equal(t, "the socket", socket.String(), ":7411")
}

func TestAHostedDeskFollowsAndLosesNothingWithItsClone(t *testing.T) {
	t.Parallel()
	h := newHosting(t, servertest.NewDatabase(t))
	first := h.desk()
	equal(t, "the link", first.Link(), "https://"+publicHost+"/")
	first.stranger().expect(http.StatusUnauthorized, http.MethodGet, "/?token="+first.token, nil)
	first.stranger().expect(http.StatusNoContent, http.MethodGet, healthPath, nil, "Host", "10.0.0.7")
	author := first.holder(pass.Pass{Name: "Ward", Role: pass.Author})
	author.sees(first, "/tables/beds", "North")
	h.push("select 'South' as ward, 7 as beds")
	author.sees(first, "/tables/beds", "South")
	h.push("select nothing from nowhere")
	author.sees(first, "/tables/beds", "cannot keep up")
	h.push("select 'West' as ward, 7 as beds")
	author.sees(first, "/tables/beds", "West")
	must(t, os.Rename(h.remote, h.remote+".away"))
	author.sees(first, "/system/pulse", "The remote does not answer")
	must(t, os.Rename(h.remote+".away", h.remote))

	cell := url.Values{"note": {"call"}, "cell": {"q"}, "text": {"Why seven?"}}
	equal(t, "the save", author.save(first, "/cells", cell).status, http.StatusOK)
	author.sees(first, "/system/pulse", "1 edit unpublished for")
	pulse := author.page(first, "/system/pulse")
	equal(t, "a command on Pulse", strings.Contains(pulse, "git jin publish"), false)
	equal(t, "an author's publish", author.save(first, "/system/publish", nil).status, http.StatusForbidden)
	equal(t, "the save of a signal", author.saveSignal(first, "beds").status, http.StatusSeeOther)

	first.stop()
	must(t, os.RemoveAll(first.tenant.Repo.Dir))
	second := h.desk()
	author.sees(second, "/notebook/call", "Why seven?")
	author.sees(second, "/atelier", "Every ward")
	lead := second.holder(pass.Pass{Name: "Lead", Role: pass.Author, Publishes: true})
	equal(t, "the publish", lead.save(second, "/system/publish", nil).status, http.StatusSeeOther)
	holds(t, gittest.Run(t, h.remote, "log", "-1", "--patch"), "Author: Ward <ward@example.org>", "Why seven?")
}

func TestNeitherASignalNorABuildBringsOutWhatIsHeldBack(t *testing.T) {
	t.Parallel()
	h := newHosting(t, servertest.NewDatabase(t))
	h.analyst.Write("models/salaries.sql", "select 'North' as ward, 9 as salary")
	h.analyst.Write("pipeline.yml", "tenant: wards\nrelease: {tables: [beds, findings]}\nchannels: []\n")
	h.push("select 'South' as ward, 7 as beds")
	h.store = t.TempDir()
	analyst := &tenant.Tenant{Repo: h.analyst.Repo, Now: time.Now}
	must(t, analyst.Repo.SetConfig(t.Context(), "jin.store", h.store))
	_, err := release.Publish(t.Context(), analyst, build.Options{})
	must(t, err)
	desk := h.desk()
	author := desk.holder(pass.Pass{Name: "Ward", Role: pass.Author, Publishes: true})
	author.sees(desk, "/tables/beds", "South")
	equal(t, "a signal on salaries is saved", author.saveSignal(desk, "salaries").status == http.StatusSeeOther, false)
	equal(t, "the remote's signals", gittest.Run(t, h.remote, "ls-tree", "main", "signals"), "")
	equal(t, "the save of a signal on beds", author.saveSignal(desk, "beds").status, http.StatusSeeOther)

	// With the release gone, nothing replaces a KLS that someone builds in the desk's clone.
	must(t, os.RemoveAll(h.store))
	author.sees(desk, "/tables/beds", "cannot keep up")
	_, err = build.Make(t.Context(), desk.tenant, build.Options{})
	must(t, err)
	for _, path := range []string{"/tables/salaries/csv", "/sql/csv?q=from+salaries"} {
		equal(t, path+" has rows", strings.Contains(author.page(desk, path), "North,9"), false)
	}
}

// saveSignal saves a signal that finds every ward of a table.
func (h holder) saveSignal(on *site, table string) answer {
	path := "/atelier/signals/all_" + table
	return h.save(on, path+"/save", url.Values{
		"version": {attribute(on, h.page(on, path), `name="version" value="`)},
		"sql":     {"select ward as entity_id, * from " + table}, "description": {"Every ward"},
		"severity": {"low"}, "entity_type": {"ward"},
	})
}

// crowd is people who each type into a cell of their own, on whichever desk a request happens to reach.
type crowd struct {
	*hosting
	desks []*site
	// refusals counts the saves that had to be sent again.
	refusals atomic.Int64
}

// persist repeats a save, as the page's script does, until a desk acknowledges it.
func (c *crowd) persist(who holder, random *rand.Rand, path string, form url.Values) {
	eventually(c, "a desk to take "+form.Encode(), func() bool {
		got := who.save(c.desks[random.IntN(len(c.desks))], path, form)
		if strings.Contains(got.body, servertest.Secret) || strings.Contains(got.body, `"conflict":true`) ||
			got.status != http.StatusOK && got.status != http.StatusServiceUnavailable {
			c.Errorf("%s %v gives %d: %s", path, form, got.status, got.body)
			return true
		}
		if got.status != http.StatusOK {
			c.refusals.Add(1)
		}
		return got.status == http.StatusOK
	})
}

// write adds a cell, and types on in it word by word. It returns the last text that was acknowledged.
func (c *crowd) write(who holder, person int) string {
	random := rand.New(rand.NewPCG(uint64(person), 25))
	note, cell, text := fmt.Sprint("n", person%5), fmt.Sprint("c", person), fmt.Sprint("From ", person, ":")
	c.persist(who, random, "/cells", url.Values{"note": {note}, "cell": {cell}, "text": {text}})
	for word := range *words {
		saw, _ := json.Marshal(text)
		text += fmt.Sprint(" w", word)
		c.persist(who, random, "/notebook/"+note+"/cells/"+cell, url.Values{"text": {text}, "saw_text": {string(saw)}})
	}
	return text
}

// work lets some people write while both desks publish and disturb runs again and again. It then holds that the
// remote has each person's last text, and that no commit added a cell twice or took a word back.
func (c *crowd) work(people int, disturb func()) {
	lead := c.desks[0].holder(pass.Pass{Name: "Lead", Role: pass.Author, Publishes: true})
	holders := make([]holder, people)
	for person := range holders {
		holders[person] = c.desks[0].holder(pass.Pass{Name: fmt.Sprint("Person ", person), Role: pass.Author})
	}
	texts := make([]string, people)
	var writers, others sync.WaitGroup
	var done atomic.Bool
	for person, who := range holders {
		writers.Go(func() { texts[person] = c.write(who, person) })
	}
	repeat := func(step func()) {
		others.Go(func() {
			for step(); !done.Load(); {
				step()
			}
		})
	}
	repeat(disturb)
	for _, desk := range c.desks {
		repeat(func() {
			lead.save(desk, "/system/publish", nil)
			time.Sleep(100 * time.Millisecond)
		})
	}
	writers.Wait()
	done.Store(true)
	others.Wait()
	eventually(c, "the last publish", func() bool {
		return lead.save(c.desks[0], "/system/publish", nil).status == http.StatusSeeOther
	})
	c.judge(texts)
}

func (c *crowd) judge(texts []string) {
	c.analyst.Git("pull", "--quiet", "origin", "main")
	changes, err := notes.Changes(c.Context(), c.analyst.Repo, notebook.NotesDir, git.Walk{From: []string{"HEAD"}})
	must(c, err)
	landed := map[string]string{}
	for _, change := range changes {
		was, is := landed[change.After.Key], change.After.Text
		if change.After.Key != "" && (is == was || !strings.HasPrefix(is, was)) {
			c.Errorf("%s turns %q into %q", change.Commit, was, is)
		}
		landed[change.After.Key] = is
	}
	for person, text := range texts {
		equal(c, "what landed", landed[fmt.Sprint("c", person)], text)
	}
	held, err := notes.Inspect(c.Context(), c.desks[0].tenant)
	must(c, err)
	equal(c, "what the SIS is left with", held.Edits+held.Settlements, 0)
	journal := gittest.Run(c, c.remote, "log", "--all", "--patch")
	equal(c, "the password in the remote", strings.Contains(journal, servertest.Secret), false)
}

func newCrowd(t *testing.T, database servertest.Database) *crowd {
	t.Parallel()
	h := newHosting(t, database)
	return &crowd{hosting: h, desks: []*site{h.desk(), h.desk()}}
}

func TestFiftyPeopleOnTwoDesksLoseNothing(t *testing.T) {
	c := newCrowd(t, servertest.NewDatabase(t))
	c.work(50, func() { time.Sleep(50 * time.Millisecond) })
	equal(t, "the saves that were refused", c.refusals.Load(), 0)
}

func TestALineThatIsCutAtAnyByteLosesAndDoublesNothing(t *testing.T) {
	database := servertest.NewDatabase(t)
	line := servertest.NewProxy(t, database.Address)
	database.Address = line.Address
	c := newCrowd(t, database)
	random := rand.New(rand.NewPCG(1, 25))
	c.work(12, func() {
		line.CutAfter(random.Int64N(30_000))
		time.Sleep(100 * time.Millisecond)
		line.Mend()
		time.Sleep(200 * time.Millisecond)
	})
	if c.refusals.Load() == 0 {
		t.Error("no save was cut off")
	}
}

func TestADatabaseThatIsKilledLosesAndDoublesNothing(t *testing.T) {
	server, database := servertest.OwnPostgres(t)
	c := newCrowd(t, database)
	random := rand.New(rand.NewPCG(2, 25))
	pause := 100 * time.Millisecond
	c.work(12, func() {
		time.Sleep(time.Duration(random.Int64N(int64(pause))))
		pause *= 2 // so that a slow machine gets its work done between two kills too
		server.Kill()
		if err := server.Start(); err != nil {
			t.Error(err)
		}
	})
	if c.refusals.Load() == 0 {
		t.Error("no save met the dead server")
	}
}
