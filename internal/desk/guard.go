package desk

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// visitor is who sent a request.
type visitor struct {
	notes.Editor
	Role  pass.Role
	Owner bool
	// Publishes is true for the owner, and for a pass that allows it.
	Publishes bool
	// Key names the tenant and the person, under which a browser keeps unsent text.
	Key string
}

// Writes reports whether the visitor may change anything at all.
func (v visitor) Writes() bool { return v.Role.Covers(pass.Author) }

// Operates reports whether the visitor may save a channel.
func (v visitor) Operates() bool { return v.Role.Covers(pass.Operator) }

type visitorKey struct{}

// guard lets through only requests that are meant for this desk, come from its own pages, and bear a token.
func (s *Server) guard(w http.ResponseWriter, r *http.Request, next http.Handler) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // with no-referrer, a form's Origin would be null
	header.Set("Cache-Control", "no-store")
	if r.URL.Path == healthPath {
		s.health(w, r)
		return
	}
	if !slices.ContainsFunc(s.origins(), func(u url.URL) bool { return strings.EqualFold(u.Host, r.Host) }) {
		refuse(w, r, http.StatusForbidden, "This desk does not answer to that address",
			"To share it, its owner starts it with --public-url.")
		return
	}
	if s.isForeign(r) {
		refuse(w, r, http.StatusForbidden, "This request came from another site", "It was refused, and changed nothing.")
		return
	}
	book, err := pass.Read(r.Context(), s.t)
	if diag.Is(err, diag.StorageUnavailable) {
		refuse(w, r, http.StatusServiceUnavailable, "The desk cannot reach its store just now",
			"Nothing that was saved is lost, and your browser keeps what you have typed. Try again in a minute.")
		return
	}
	if err != nil {
		refuse(w, r, http.StatusInternalServerError, "The list of passes cannot be read",
			"The desk's owner sees why with: git jin desk pass list")
		return
	}
	token, fromLink := s.tokenOf(r)
	who, known := s.identify(book, token)
	if cookie, err := r.Cookie(s.cookieName()); !known && fromLink && err == nil { // an old link, in a browser that is signed in
		token = cookie.Value
		who, known = s.identify(book, token)
	}
	switch {
	case !known:
		refuse(w, r, http.StatusUnauthorized, "This desk needs a link with a valid token",
			"Your pass may have been withdrawn, or your link cut short. Ask the desk's owner for a new link. "+
				"If the desk is yours, open the address that git jin desk printed.")
	case fromLink:
		s.signIn(w, r, token)
	default:
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, who)))
	}
}

// healthPath answers a load balancer, which has no pass and asks by any name.
const healthPath = "/system/health"

// health says only whether the desk could serve someone now.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	const patience = 3 * time.Second
	ctx, stop := context.WithTimeout(r.Context(), patience)
	defer stop()
	if _, err := pass.Read(ctx, s.t); err != nil || s.shutOut.Load() {
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// isForeign reports whether another site's page made the request. Following a link from one is allowed.
func (s *Server) isForeign(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return !slices.ContainsFunc(s.origins(), func(u url.URL) bool { return u.String() == origin })
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followed := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !followed
}

func (s *Server) cookieName() string { return "jin_" + s.key }

func (s *Server) tokenOf(r *http.Request) (token string, fromLink bool) {
	if token := r.URL.Query().Get("token"); token != "" && r.Method == http.MethodGet {
		if subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1 {
			return s.session, true
		}
		return token, true
	}
	if cookie, err := r.Cookie(s.cookieName()); err == nil {
		return cookie.Value, false
	}
	return "", false
}

func (s *Server) identify(book *pass.Book, token string) (who visitor, known bool) {
	if holder, ok := book.Holder(token); ok {
		who = visitor{Editor: notes.Editor{Name: holder.Name, Email: holder.Email}, Role: holder.Role}
		who.Publishes = holder.Publishes
	} else if !s.Hosted() && book.IsOwner(token, s.owner.Email, s.t.Now()) {
		who = visitor{Editor: s.owner, Role: pass.Operator, Owner: true, Publishes: true}
	} else {
		return who, false
	}
	if who.Operates() && !s.isOperator(who.Email) {
		who.Role = pass.Author
	}
	who.Name, who.Key = cmp.Or(who.Name, who.Email), files.Key(s.key, who.Email)[:16]
	return who, true
}

// isOperator asks roles.yml at HEAD. One that cannot be read allows nobody.
func (s *Server) isOperator(email string) bool {
	head, err := s.t.Head()
	if err != nil {
		return false
	}
	listed, err := afs.LoadRoles(head.Tree)
	return err == nil && roles.IsOperator(listed, roles.Identity{Email: email})
}

// signIn moves a token from the address to a cookie.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request, token string) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: token, Path: "/", MaxAge: int(pass.SessionLife.Seconds()), HttpOnly: true,
		Secure: s.public != nil && s.public.Scheme == "https" && strings.EqualFold(r.Host, s.public.Host),
		// Strict would withhold it after a link in a mail.
		SameSite: http.SameSiteLaxMode,
	})
	query := r.URL.Query()
	query.Del("token")
	http.Redirect(w, r, localPath((&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()), http.StatusSeeOther)
}

// localPath is path if that cannot lead to another site, and else the start page.
func localPath(path string) string {
	if !isLocal(path) {
		return "/"
	}
	return path
}

func isLocal(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.ContainsAny(path, "\\\t\r\n")
}
