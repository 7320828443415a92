package desk

import (
	"context"
	"errors"
	"net/http"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// route is one address of the desk. Bookmarks and unsent text hold these, so one that is released stays.
type route struct {
	pattern string
	needs   pass.Role
	answer  func(*visit) error
}

func allRoutes() []route {
	return []route{
		{"GET /{$}", pass.Viewer, (*visit).overview},
		{"GET /assets/{file}", pass.Viewer, (*visit).asset},
		{"GET /system/pulse", pass.Viewer, (*visit).pulse},
		{"GET /system/status", pass.Viewer, (*visit).status},
		{"GET /system/bell", pass.Viewer, (*visit).bell},
		{"POST /system/bell", pass.Author, (*visit).markSeen},
		{"POST /system/publish", pass.Author, (*visit).publish},
		{"POST /system/sync", pass.Author, (*visit).sync},
		{"GET /inlets", pass.Viewer, (*visit).inlets},
		{uploadRoute, pass.Operator, (*visit).upload},
		{"GET /tables", pass.Viewer, (*visit).tables},
		{"GET /tables/{table}", pass.Viewer, (*visit).rows},
		{"GET /tables/{table}/columns", pass.Viewer, (*visit).columns},
		{"GET /tables/{table}/lineage", pass.Viewer, (*visit).lineage},
		{"GET /tables/{table}/csv", pass.Viewer, (*visit).downloadRows},
		{"GET /tables/{table}/xlsx", pass.Viewer, (*visit).downloadRows},
		{"GET /sql", pass.Viewer, (*visit).sql},
		{"GET /sql/csv", pass.Viewer, (*visit).downloadQuery},
		{"GET /sql/xlsx", pass.Viewer, (*visit).downloadQuery},
		{"GET /trace", pass.Viewer, (*visit).trace},
		{"GET /trace/csv", pass.Viewer, (*visit).downloadTrace},
		{"GET /trace/xlsx", pass.Viewer, (*visit).downloadTrace},
		{"GET /source", pass.Viewer, (*visit).source},
		{"GET /findings", pass.Viewer, (*visit).findings},
		{"GET /findings/{finding}", pass.Viewer, (*visit).finding},
		{"GET /findings/{finding}/next", pass.Viewer, (*visit).nextFinding},
		{"GET /findings/{finding}/previous", pass.Viewer, (*visit).previousFinding},
		{"GET /findings/csv", pass.Viewer, (*visit).downloadFindings},
		{"GET /findings/xlsx", pass.Viewer, (*visit).downloadFindings},
		{"POST /decisions", pass.Author, (*visit).decide},
		{"GET /reports", pass.Viewer, (*visit).reports},
		{"GET /reports/{report}", pass.Viewer, (*visit).report},
		{"GET /reports/{report}/html", pass.Viewer, (*visit).downloadReportPage},
		{"GET /reports/{report}/xlsx", pass.Viewer, (*visit).downloadReportWorkbook},
		{"GET /assets/report.css", pass.Viewer, (*visit).reportStyle},
		{"GET /notebook", pass.Viewer, (*visit).notebook},
		{"POST /notebook", pass.Author, (*visit).startNote},
		{"GET /notebook/{note}", pass.Viewer, (*visit).note},
		{"POST /notebook/{note}", pass.Author, (*visit).setTitle},
		{"POST /notebook/{note}/delete", pass.Author, (*visit).deleteNote},
		{"POST /notebook/{note}/cells/{cell}", pass.Author, (*visit).setCell},
		{"POST /notebook/{note}/cells/{cell}/delete", pass.Author, (*visit).deleteCell},
		{"POST /cells", pass.Author, (*visit).addCell},
		{"POST /conflicts/{conflict}", pass.Author, (*visit).settle},
		{"POST /bookmarks", pass.Author, (*visit).addBookmark},
		{"POST /bookmarks/delete", pass.Author, (*visit).deleteBookmark},
		{"POST /recents", pass.Author, (*visit).addRecent},
		{"GET /atelier", pass.Viewer, (*visit).atelier},
		{"GET /atelier/{channel}", pass.Viewer, (*visit).channel},
		{"POST /atelier/{channel}", pass.Operator, (*visit).saveChannel},
		{"POST /atelier/{channel}/check", pass.Operator, (*visit).checkChannel},
		{"GET /atelier/new/{rules}", pass.Author, (*visit).startRule},
		{"GET /atelier/{rules}/{id}", pass.Viewer, (*visit).rule},
		{"POST /atelier/{rules}/{id}/save", pass.Author, (*visit).saveRule},
		{"POST /atelier/{rules}/{id}/check", pass.Author, (*visit).checkRule},
		{"GET /", pass.Viewer, func(*visit) error { return missing("there is no such page").WithHint("choose one from the menu") }},
	}
}

// visit is one request that has passed the guard.
type visit struct {
	*Server
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	who visitor
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, route := range allRoutes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{s, w, r, r.Context(), r.Context().Value(visitorKey{}).(visitor)}
			if err := v.follow(route); err != nil {
				v.fail(err)
			}
		})
	}
	return mux
}

func (v *visit) follow(route route) error {
	if v.r.Method == http.MethodPost && route.pattern != uploadRoute {
		if err := v.readForm(); err != nil {
			return err
		}
		// A write is finished even if the browser leaves.
		v.ctx = context.WithoutCancel(v.ctx)
	}
	if !v.who.Role.Covers(route.needs) {
		return diag.Errorf(diag.NotPermitted, "this needs the role %s, and yours is %s", route.needs, v.who.Role).
			WithHint("ask the desk's owner; an operator must also be listed in roles.yml, where there is one")
	}
	return route.answer(v)
}

func (v *visit) readForm() error {
	// A text comes with the one that it started from, and each byte may be spelt in three.
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, 6*diag.MaxText)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return diag.Errorf(diag.LimitExceeded, "this text is larger than 16 MiB").WithHint("data belongs in the DLZ")
	} else if err != nil {
		return diag.Errorf(diag.Usage, "the form cannot be read: %v", err).WithHint("send it as application/x-www-form-urlencoded")
	}
	if as := v.field("as"); as != "" && as != v.who.Key {
		return diag.Errorf(diag.NotPermitted, "this was typed under another pass than the one that the browser has now").WithHint("open your own link again")
	}
	return nil
}

// field is a value of a posted form, and param one of the address.
func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }
func (v *visit) param(name string) string { return v.r.URL.Query().Get(name) }

func missing(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.InputMissing, format, args...)
}
