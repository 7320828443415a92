package desk

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/desk/browse"
	"github.com/git-jin/git-jin/internal/desk/browsertest"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/setup/demo"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/team/pulse"
	"github.com/git-jin/git-jin/internal/tenant"
)

// scratch lasts as long as the test binary, for the tenant and the browser that tests share.
var scratch string

func TestMain(m *testing.M) {
	browse.ServeIfChild()
	gittest.Isolate()
	var err error
	if scratch, err = os.MkdirTemp("", "desk-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer func() { closeBrowser() }()
	m.Run()
}

// builtDemo is the demo tenant after one make. Each test works on a copy.
var builtDemo = sync.OnceValues(func() (string, error) {
	ctx, dir := context.Background(), filepath.Join(scratch, "riverside")
	made, err := demo.Create(ctx, dir, "", nil)
	if err != nil {
		return "", err
	}
	t, err := tenant.Open(ctx, made.AFS, nil)
	if err != nil {
		return "", err
	}
	defer t.Close()
	if _, err := build.Make(ctx, t, build.Options{}); err != nil {
		return "", err
	}
	// This creates the SIS and reads the notebook's history, which each desk would otherwise do again.
	_, err = pulse.Take(ctx, t, notes.Me(ctx, t), pulse.Options{})
	return dir, err
})

// site is a running desk. Its methods stand for the owner's terminal, and fail the test.
type site struct {
	testing.TB
	*Server
	tenant *tenant.Tenant
	stop   func()
}

func newSite(t testing.TB, options Options) *site {
	t.Helper()
	from, err := builtDemo()
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(from)))
	s := &site{TB: t}
	s.tenant, err = tenant.Open(t.Context(), filepath.Join(dir, "afs"), nil)
	must(t, err)
	t.Cleanup(s.tenant.Close)
	options.Port = new(0)
	if options.QueryTime == 0 {
		options.QueryTime = patience
	}
	s.start(options)
	return s
}

func (s *site) start(options Options) {
	s.Helper()
	server, err := Listen(s.Context(), s.tenant, options)
	must(s, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(ctx) }()
	s.Server, s.stop = server, sync.OnceFunc(func() {
		cancel()
		must(s, <-ended)
	})
	s.Cleanup(s.stop)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) url(path string) string { return localAddress(s.Port()) + path }

func (s *site) git(args ...string) string {
	s.Helper()
	return gittest.Run(s, s.tenant.Repo.Dir, args...)
}

func (s *site) write(name, content string) {
	s.Helper()
	must(s, files.Write(filepath.Join(s.tenant.Repo.Dir, name), []byte(content)))
}

func (s *site) replace(name, old, with string) {
	s.Helper()
	content, err := os.ReadFile(filepath.Join(s.tenant.Repo.Dir, name))
	must(s, err)
	holds(s, string(content), old)
	s.write(name, strings.Replace(string(content), old, with, 1))
}

func (s *site) commit(message string) {
	s.Helper()
	s.git("add", "--all")
	s.git("commit", "--quiet", "--message", message)
}

func (s *site) make() {
	s.Helper()
	_, err := build.Make(s.Context(), s.tenant, build.Options{})
	must(s, err)
}

func (s *site) setText(note, cell, text string) {
	s.Helper()
	_, err := notes.SetCell(s.Context(), s.tenant, s.owner, note, cell, notes.Value{Field: notebook.Text, To: text})
	must(s, err)
}

func (s *site) view() *notes.View {
	s.Helper()
	view, err := notes.Read(s.Context(), s.tenant)
	must(s, err)
	return view
}

// cell is the first cell with an id, or an empty one.
func (s *site) cell(id string) notes.Cell {
	s.Helper()
	for _, c := range cellsWhere(s.view(), func(c notes.Cell) bool { return c.ID == id }) {
		return c.Cell
	}
	return notes.Cell{}
}

// pass returns the token of a new pass, which is named after its role.
func (s *site) pass(role pass.Role) string {
	s.Helper()
	token, err := pass.Add(s.Context(), s.tenant, pass.Pass{Name: string(role), Email: string(role) + "@example.org", Role: role})
	must(s, err)
	return token
}

const patience = browsertest.Patience

func eventually(t testing.TB, what string, met func() bool) {
	t.Helper()
	again, late := time.Tick(50*time.Millisecond), time.After(patience)
	for !met() {
		select {
		case <-again:
		case <-late:
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %#v, want %#v", what, got, want)
	}
}

// client is a plain HTTP client that keeps cookies, and runs no script.
type client struct {
	*site
	http *http.Client
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (s *site) stranger() client {
	jar, err := cookiejar.New(nil)
	must(s, err)
	return client{s, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (s *site) enter(token string) client {
	s.Helper()
	c := s.stranger()
	c.get("/system/bell?token=" + token)
	return c
}

// send makes a request. Headers come as name and value.
func (c client) send(method, path string, form url.Values, headers ...string) answer {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, c.url(path), strings.NewReader(form.Encode()))
	must(c, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := c.http.Do(request)
	must(c, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func (c client) expect(status int, method, path string, form url.Values, headers ...string) string {
	c.Helper()
	got := c.send(method, path, form, headers...)
	if got.status != status {
		c.Fatalf("%s %s gives %d, want %d:\n%s", method, path, got.status, status, got.body)
	}
	return got.body
}

func (c client) get(path string) string {
	c.Helper()
	return c.expect(http.StatusOK, http.MethodGet, path, nil)
}

// post sends fields, which come as name and value.
func (c client) post(status int, path string, fields ...string) string {
	c.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return c.expect(status, http.MethodPost, path, form)
}

// attribute is the quoted value after the first start.
func attribute(t testing.TB, text, start string) string {
	t.Helper()
	holds(t, text, start)
	_, rest, _ := strings.Cut(text, start)
	inside, _, _ := strings.Cut(rest, `"`)
	return inside
}

var sixPages = []string{"/system/pulse", "/inlets", "/tables", "/findings", "/notebook", "/atelier"}
