package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/git-jin/git-jin/internal/desk/browsertest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

// hostedSite is a site with two desks behind one https address, and a browser.
type hostedSite struct {
	*site
	// servers is what the desks and the runner are told of the database and the bucket.
	servers []string
	public  string
	desks   [2]*url.URL
	tab     context.Context
}

func TestANewMonthGoesFromUploadToFigureInABrowser(t *testing.T) {
	bucket := servertest.NewBucket(t)
	h := &hostedSite{site: newSite(t)}
	h.servers = append(bucket.Env(), "JIN_STORE="+bucket.URL(), "JIN_SIS="+servertest.NewDatabase(t).URL())
	h.openBrowser()
	h.write("meals_2026-01.csv", "ward,meals\nNorth,100\nSouth,40\nTotal,140\n")
	h.git("afs", "jin", "pin", "../meals_2026-01.csv", "--channel", "canteen", "--file", "meals", "--series", "all")
	h.write("afs/models/gold/served.sql", "SELECT 'in all: ' || sum(meals) AS meals FROM meals_raw\n")
	h.write("afs/models/bronze/meals_raw.sql", "SELECT ward, meals FROM canteen.meals\n")
	h.git(".", "clone", "--quiet", "--bare", "dlz", "remote/dlz.git")
	h.push()
	h.runWorkflow()
	h.startDesks()
	added := h.exec(0, "afs", h.servers, "git", "jin", "desk", "pass", "add", "Canteen", "--email", "canteen@example.org",
		"--role", "operator")
	h.do(chromedp.Navigate(regexp.MustCompile(`https://\S+`).FindString(added)))
	h.reloadUntil("/tables/served", "in all: 140")

	deliveries := h.tipOf("remote/dlz.git")
	h.upload("meals_2026-02.csv", "ward,meals\nNorth,70\nSouth,5\nTotal,99\n")
	h.see("states 99, and the rows add up to 75")
	if h.tipOf("remote/dlz.git") != deliveries {
		t.Fatal("a refused upload is in the DLZ")
	}

	h.upload("meals_2026-02.csv", "ward,meals\nNorth,70\nSouth,5\nTotal,75\n")
	h.see("canteen.meals", "2026-02", "adds up", "What changes in the data")
	h.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#confirm").click()`))
	h.see("Added meals_2026-02.csv", "once they are released")
	h.reloadUntil("/tables/served", "in all: 140", "not built yet")
	h.runWorkflow()
	h.reloadUntil("/tables/served", "in all: 215")

	for _, remote := range []string{"remote/dlz.git", h.remote} {
		h.holds("the last author", h.git(".", "--git-dir", remote, "log", "-1", "--format=%ae", "main"), "canteen@example.org")
		h.lacks("the remote", h.git(".", "--git-dir", remote, "log", "--all", "--patch"), servertest.Secret)
	}
	h.lacks("the desks' logs", h.read("desk0.log")+h.read("desk1.log"), servertest.Secret, "token=", "error")
}

func (h *hostedSite) tipOf(remote string) string {
	return h.git(".", "--git-dir", remote, "rev-parse", "main")
}

// runWorkflow does what GitHub does after a push: it checks out both remotes afresh, and runs the Action.
func (h *hostedSite) runWorkflow() {
	j := h.pushJob(h.tipOf(h.remote))
	h.git(".", "clone", "--quiet", "remote/dlz.git", j.checkout+"-dlz")
	h.git(j.checkout, "config", "jin.dlz", h.path(j.checkout+"-dlz"))
	j.with(h.servers...).run(0)
}

// startDesks puts two desks behind a proxy that gives them the requests in turn.
func (h *hostedSite) startDesks() {
	var requests atomic.Int64
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(h.desks[requests.Add(1)%2])
		r.Out.Host = r.In.Host
	}})
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0) // the browser doubts the certificate once for each connection
	h.public = "https://" + proxy.Listener.Addr().String()
	for i := range h.desks {
		h.desks[i] = h.startDesk(fmt.Sprint("desk", i))
	}
	proxy.StartTLS()
	h.Cleanup(proxy.Close)
}

// startDesk runs a desk as a server would: in a clone of its own, and with no git identity.
func (h *hostedSite) startDesk(dir string) *url.URL {
	h.git(".", "clone", "--quiet", h.remote, dir+"/afs")
	h.git(".", "clone", "--quiet", "remote/dlz.git", dir+"/dlz")
	h.write(dir+"/.gitconfig", "[user]\nuseConfigOnly = true\n")
	output, err := os.Create(h.path(dir + ".log"))
	h.must(err)
	defer output.Close()
	desk := exec.Command("git-jin", "desk", "--listen", "127.0.0.1:0", "--follow", "--public-url", h.public)
	desk.Dir, desk.Stdout, desk.Stderr = h.path(dir, "afs"), output, output
	desk.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.path(dir), "GIT_CONFIG_NOSYSTEM=1"}, h.servers...)
	h.must(desk.Start())
	h.Cleanup(func() {
		h.must(desk.Process.Signal(syscall.SIGTERM))
		h.must(desk.Wait())
	})
	h.await(func() string { return h.read(dir + ".log") }, "listens on port")
	port := regexp.MustCompile(`port (\d+)`).FindStringSubmatch(h.read(dir + ".log"))[1]
	address := &url.URL{Scheme: "http", Host: net.JoinHostPort("127.0.0.1", port)}
	health, err := http.Get(address.String() + "/system/health")
	h.must(err)
	h.must(health.Body.Close())
	h.holds("the desk's health", health.Status, "204")
	return address
}

func (h *hostedSite) openBrowser() {
	tab, stop, err := browsertest.Start(h.path("chromium"))
	h.Cleanup(stop)
	h.must(err)
	if tab == nil {
		h.Skip("no chromium on the PATH")
	}
	h.tab = tab
}

func (h *hostedSite) do(steps ...chromedp.Action[chromedp.Void]) {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.tab, browsertest.Patience)
	defer cancel()
	h.must(chromedp.Do(ctx, steps...))
}

// upload chooses a file on Inlets.
func (h *hostedSite) upload(name, content string) {
	h.write(name, content)
	h.do(chromedp.Navigate(h.public+"/inlets"), chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{h.path(name)}))
}

// page is what a person sees, or "" while a page is on its way.
func (h *hostedSite) page() string {
	ctx, cancel := context.WithTimeout(h.tab, browsertest.Patience)
	defer cancel()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? document.body.innerText : ""`))
	return text
}

func (h *hostedSite) see(parts ...string) {
	h.Helper()
	h.await(h.page, parts...)
}

func (h *hostedSite) reloadUntil(path string, parts ...string) {
	h.Helper()
	h.await(func() string {
		h.do(chromedp.Navigate(h.public + path))
		return h.page()
	}, parts...)
}

// await waits until a text has all of some parts.
func (h *hostedSite) await(read func() string, parts ...string) {
	h.Helper()
	for late := time.Now().Add(browsertest.Patience); ; time.Sleep(300 * time.Millisecond) {
		text := read()
		lacksOne := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
		if !lacksOne || time.Now().After(late) {
			h.holds("what was awaited", text, parts...)
			return
		}
	}
}

func init() { scriptCommands["database"] = scriptDatabase }

// database NAME [FILE] sets a variable to the URL of a new database, in which it runs the file's SQL.
// Without a server, the story is skipped.
func scriptDatabase(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(storyTest{}).(testing.TB)
	database := servertest.NewDatabase(t)
	if len(args) > 1 {
		ts.Check(database.Exec(t.Context(), ts.ReadFile(args[1])))
	}
	ts.Setenv(args[0], database.URL())
}
