package desk

import (
	"bytes"
	"embed"
	"encoding/json"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/version"
)

//go:embed assets templates/*.html
var embedded embed.FS

// The pages come in two wordings: for someone who has a terminal in the desk's clone, and for everyone else.
// Only a desk that shows one pays for parsing it.
var (
	terminalTemplates = sync.OnceValue(func() map[string]*template.Template { return parseTemplates(true) })
	browserTemplates  = sync.OnceValue(func() map[string]*template.Template { return parseTemplates(false) })
)

// parseTemplates parses each page with the frame and the parts that pages share.
func parseTemplates(hasTerminal bool) map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).Funcs(uploadFunctions()).
		Funcs(adviceFunctions(hasTerminal)).
		Funcs(template.FuncMap{"noticeLabel": noticeLabel}).ParseFS(embedded, "templates/_*.html"))
	pages := map[string]*template.Template{}
	names, _ := fs.Glob(embedded, "templates/[a-z]*.html") // the pattern is sound
	for _, name := range names {
		pages[strings.TrimSuffix(strings.TrimPrefix(name, "templates/"), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(embedded, name))
	}
	return pages
}

// page is what a template gets.
type page struct {
	*frame
	// Template is the file's name; Section the menu's entry.
	Template, Section, Title string
	// Target is what a bookmark of this page holds, if it can have one.
	Target string
	Data   any
	// Faults are shown by the page, in its own place.
	Faults diag.List
}

// show answers with a whole page.
func (v *visit) show(p page) (err error) {
	if p.frame == nil {
		if p.frame, err = v.frame(); err != nil {
			return err
		}
	}
	p.Said = v.said()
	return v.write(v.statusOfPage(p), p.Template, "frame", p)
}

func (v *visit) write(status int, file, part string, data any) error {
	var out bytes.Buffer
	templates := browserTemplates
	if v.hasTerminal() {
		templates = terminalTemplates
	}
	if err := templates()[file].ExecuteTemplate(&out, part, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = out.WriteTo(v.w) // a browser that has left needs no answer
	return nil
}

func statusOf(faults diag.List) int {
	if len(faults) == 0 {
		return http.StatusOK
	}
	switch faults[0].Type {
	case diag.NotPermitted:
		return http.StatusForbidden
	case diag.InputMissing:
		return http.StatusNotFound
	case diag.Conflict:
		return http.StatusConflict
	case diag.StorageUnavailable, diag.Interrupted:
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}

// scripted reports whether the request comes from the page's script, which wants JSON and no redirect.
func (v *visit) scripted() bool { return v.r.Header.Get("Accept") == "application/json" }

func (v *visit) writeJSON(status int, document any) {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(document) // a browser that has left needs no answer
}

// fail answers with faults, and with any text that was sent, so that it can be copied.
func (v *visit) fail(err error) {
	faults := diag.All(err)
	if !v.hasTerminal() {
		faults = forBrowser(faults)
	}
	if v.scripted() {
		v.writeJSON(statusOf(faults), struct {
			Errors diag.List `json:"errors"`
		}{faults})
		return
	}
	p := page{Template: "fault", Title: "That did not work", Faults: faults, Data: strings.TrimSpace(v.field("text") + "\n" + v.field("result"))}
	if statusOf(faults) == http.StatusNotFound && v.r.Method != http.MethodPost {
		p.Title = "Not found"
	}
	if kls.OnlyHeldBack(faults) {
		p.Title = "Not in this release"
	}
	if v.show(p) != nil {
		http.Error(v.w, faults.Error(), statusOf(faults))
	}
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, localPath(path), http.StatusSeeOther)
	return nil
}

// done ends a write: it leads to a page, which says what happened.
func (v *visit) done(path, message string) error {
	v.nudge()
	v.say(message)
	return v.redirect(path)
}

// say leaves a message for the next page.
func (v *visit) say(message string) {
	if message != "" {
		http.SetCookie(v.w, &http.Cookie{Name: v.cookieName() + "_said", Value: url.QueryEscape(message), Path: "/", MaxAge: 60, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	}
}

// said takes the message that done left.
func (v *visit) said() string {
	cookie, err := v.r.Cookie(v.cookieName() + "_said")
	if err != nil {
		return ""
	}
	http.SetCookie(v.w, &http.Cookie{Name: cookie.Name, Path: "/", MaxAge: -1})
	message, _ := url.QueryUnescape(cookie.Value) // a damaged one says nothing
	return message
}

func (v *visit) asset() error {
	v.w.Header().Set("Cache-Control", "private, no-cache")
	v.w.Header().Set("ETag", `"`+version.Build()+`"`)
	http.ServeFileFS(v.w, v.r, embedded, "assets/"+v.r.PathValue("file"))
	return nil
}
