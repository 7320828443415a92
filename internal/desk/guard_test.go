package desk

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/team/notes"
)

// everyRequest is a method and a path for each route.
func everyRequest() (requests [][2]string) {
	fill := strings.NewReplacer("{$}", "", "{file}", "desk.js", "{table}", "findings", "{finding}", "f", "{note}", "month_end", "{cell}", "returns", "{conflict}", "c", "{channel}", "erp", "{rules}", "signals", "{id}", "s")
	for _, route := range allRoutes() {
		method, path, _ := strings.Cut(fill.Replace(route.pattern), " ")
		requests = append(requests, [2]string{method, path})
	}
	return requests
}

var everyField = url.Values{"text": {"x"}, "title": {"x"}, "target": {"x"}, "note": {"x"}, "keep": {"ours"}, "purpose": {"x"}}

func (s *site) untouched(head string) {
	s.Helper()
	equal(s, "HEAD", s.git("rev-parse", "HEAD"), head)
	held, err := notes.Inspect(s.Context(), s.tenant)
	must(s, err)
	equal(s, "edits and recents", held.Edits+held.Recents, 0)
}

func TestEveryRouteRefusesStrangers(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	head, owner := s.git("rev-parse", "HEAD"), s.enter(s.token)
	for _, r := range everyRequest() {
		s.stranger().expect(http.StatusUnauthorized, r[0], r[1], everyField)
		s.stranger().expect(http.StatusUnauthorized, r[0], r[1]+"?token=wrong", everyField)
		cookie := s.cookieName() + "=" + s.session
		for _, header := range [][2]string{
			{"Host", fmt.Sprint("other.example.org:", s.Port())}, {"Origin", "https://other.example.org"},
			{"Origin", "null"}, {"Origin", localAddress(s.Port()) + "0"}, {"Sec-Fetch-Site", "same-site"},
		} {
			s.stranger().expect(http.StatusForbidden, r[0], r[1], everyField, header[0], header[1], "Cookie", cookie)
		}
	}
	s.untouched(head)
	owner.expect(http.StatusOK, http.MethodGet, "/inlets", nil, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	policy := owner.send(http.MethodGet, "/inlets", nil).header.Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestViewerAndGETChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	head, owner, viewer := s.git("rev-parse", "HEAD"), s.enter(s.token), s.enter(s.pass(pass.Viewer))
	for _, r := range everyRequest() {
		if r[0] == http.MethodPost {
			viewer.expect(http.StatusForbidden, r[0], r[1], everyField, "Accept", "application/json")
		}
		body := owner.send(http.MethodGet, r[1]+"?"+everyField.Encode(), nil).body
		if strings.Contains(body, "<style") || strings.Contains(body, " style=") || strings.Contains(body, "<script>") || strings.Contains(body, string(diag.StorageUnavailable)) {
			t.Errorf("%s has inline code, or failed:\n%s", r[1], body)
		}
	}
	s.untouched(head)
	if page := viewer.get("/notebook/month_end"); strings.Contains(page, `method="post"`) {
		t.Errorf("a viewer is offered a form that writes:\n%s", page)
	}
}

func TestRoles(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	author, operator := s.enter(s.pass(pass.Author)), s.enter(s.pass(pass.Operator))
	version := attribute(t, operator.get("/atelier/erp"), `name="version" value="`)
	author.post(http.StatusForbidden, "/atelier/erp", "version", version, "purpose", "Changed.")

	holds(t, author.post(http.StatusOK, "/notebook/month_end/cells/returns", "result", "No."), "until its owner publishes")
	equal(t, "the editor", s.cell("returns").ModifiedBy, "author@example.org")
	author.post(http.StatusForbidden, "/system/publish")
	operator.post(http.StatusForbidden, "/system/publish")
	author.post(http.StatusForbidden, "/notebook/month_end/cells/returns", "result", "Typed by another.", "as", attribute(t, operator.get("/inlets"), `data-key="`))

	s.write("roles.yml", "operators:\n  - email: someone@example.org\n")
	s.commit("Name the operators")
	operator.post(http.StatusForbidden, "/atelier/erp", "version", version, "purpose", "Changed.")
	owner := s.enter(s.token)
	owner.post(http.StatusForbidden, "/atelier/erp", "version", version, "purpose", "Changed.")
	owner.post(http.StatusOK, "/system/publish", "back", "/inlets")
	equal(t, "the commit's author", s.git("log", "-1", "--format=%ae"), "author@example.org")

	_, err := pass.Revoke(t.Context(), s.tenant, "Author")
	must(t, err)
	author.expect(http.StatusUnauthorized, http.MethodGet, "/inlets", nil)
	author.post(http.StatusUnauthorized, "/notebook/month_end/cells/returns", "result", "Late.")
	equal(t, "the result", s.cell("returns").Result, "No.")
}

func TestSessionOutlivesRunAndLinkDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	token, session, port, viewer := s.token, s.session, s.Port(), s.pass(pass.Viewer)
	owner := s.enter(token)
	s.stop()
	s.start(Options{})
	equal(t, "the port", s.Port(), port)
	owner.get("/inlets?token=" + token)
	s.stranger().expect(http.StatusUnauthorized, http.MethodGet, "/?token="+token, nil)

	stored, err := os.ReadFile(s.tenant.StatePath("desk.json"))
	must(t, err)
	for _, secret := range []string{token, session, viewer} {
		equal(t, "a token on disk", strings.Contains(string(stored), secret), false)
	}
	book, err := pass.Read(t.Context(), s.tenant)
	must(t, err)
	equal(t, "an old session", book.IsOwner(session, s.owner.Email, time.Now().Add(pass.SessionLife)), false)
}

func TestPublicURL(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{PublicURL: "https://Desk.example.org:443/"})
	token := s.pass(pass.Author)
	link, shared, err := PassLink(t.Context(), s.tenant, token)
	must(t, err)
	equal(t, "the link", link, "https://desk.example.org/?token="+token)
	equal(t, "shared", shared, true)

	tunnel := s.stranger()
	tunnel.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	signIn := tunnel.send(http.MethodGet, "//other.example.org/?token="+token, nil, "Host", "desk.example.org")
	holds(t, signIn.header.Get("Set-Cookie"), "HttpOnly", "Secure", "SameSite=Lax")
	equal(t, "where it leads", signIn.header.Get("Location"), "/")
	for origin, status := range map[string]int{"https://desk.example.org": http.StatusSeeOther, "http://desk.example.org": http.StatusForbidden} {
		tunnel.expect(status, http.MethodPost, "/bookmarks", everyField, "Host", "desk.example.org", "Origin", origin, "Cookie", s.cookieName()+"="+token)
	}
	for _, address := range []string{"desk.example.org", "ftp://desk.example.org", "https://example.org/desk", "https://me@example.org"} {
		_, err := parsePublic(address)
		equal(t, "the refusal of "+address, diag.Is(err, diag.Usage), true)
	}
}

func TestManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../docs/how-to/desk.md")
	must(t, err)
	for _, route := range allRoutes() {
		if pattern := strings.TrimSuffix(route.pattern, "{$}"); !strings.Contains(string(manual), "`"+pattern+"`") {
			t.Errorf("docs/how-to/desk.md lacks %s", pattern)
		}
	}
}
