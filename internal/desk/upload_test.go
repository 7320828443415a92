package desk

import (
	"bytes"
	"html"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/desk/upload"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
)

// upload sends a file as a form without a script does, with fields that come as name and value.
func (c client) upload(status int, name, content string, fields ...string) string {
	c.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		must(c, form.WriteField(fields[i], fields[i+1]))
	}
	file, err := form.CreateFormFile("file", name)
	must(c, err)
	_, err = io.WriteString(file, content)
	must(c, err)
	must(c, form.Close())
	response, err := c.http.Post(c.url("/inlets/upload"), form.FormDataContentType(), &body)
	must(c, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(c, err)
	if response.StatusCode != status {
		c.Fatalf("%s gives %d, want %d:\n%s", name, response.StatusCode, status, page)
	}
	return string(page)
}

// withRemotes gives the AFS and the DLZ a remote each, and returns the folder of all four.
func (s *site) withRemotes() string {
	dir := filepath.Dir(s.tenant.Repo.Dir)
	for _, name := range []string{"afs", "dlz"} {
		gittest.Run(s, dir, "clone", "--quiet", "--bare", name, name+".git")
		gittest.Run(s, filepath.Join(dir, name), "remote", "add", "origin", "../"+name+".git")
		gittest.Run(s, filepath.Join(dir, name), "fetch", "--quiet")
	}
	must(s, s.tenant.Repo.SetConfig(s.Context(), "branch.main.remote", "origin")) // the desk reads its settings anew
	return dir
}

// hashesOf lists every file under some folders, with its hash.
func hashesOf(t testing.TB, dir string, names ...string) string {
	var all strings.Builder
	for _, name := range names {
		must(t, filepath.WalkDir(filepath.Join(dir, name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				sum, _, _ := files.SHA256(path)
				all.WriteString(path + " " + sum + "\n")
			}
			return err
		}))
	}
	return all.String()
}

const (
	newTableAnswer = `{"about": "<b>.csv", "label": "New", "options": [{"key": "channel", "value": "canteen"}]}`
	meals          = "ward,meals\nA,10\nB,25\nC,7\nTotal,42\n"
)

func TestRefusedUploadsLeaveNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	dir := s.withRemotes()
	state := func() string {
		return hashesOf(t, dir, "dlz", "dlz.git", "afs.git", "afs/pipeline.yml") + s.git("rev-parse", "HEAD")
	}
	before, owner := state(), s.enter(s.token)

	s.enter(s.pass(pass.Author)).upload(http.StatusForbidden, "meals.csv", meals)
	wrong := strings.Replace(meals, "42", "43", 1)
	for _, c := range []struct{ name, content, want string }{
		{"<b>.csv", wrong, "states 43, and the rows add up to 42"},
		{"<b>.csv", "a,b\n1,\"2\n", "quote"},
		{"~$meals.xlsx", meals, "lock file"},
		{"..", meals, "cannot be the name"},
		{"", "", "o file was chosen"},
	} {
		page := owner.upload(http.StatusUnprocessableEntity, c.name, c.content, "answer", newTableAnswer)
		holds(t, page, c.want, "Nothing was added")
		_, form, _ := strings.Cut(page, `<form id="upload"`)
		for _, unwanted := range []string{`id="confirm"`, "<b>", " --", "git jin", dir} {
			equal(t, c.name+" shows "+unwanted, strings.Contains(form, unwanted), false)
		}
	}
	owner.upload(http.StatusUnprocessableEntity, "<b>.csv", meals, "answer", newTableAnswer, "confirm", "yes")
	holds(t, owner.post(http.StatusUnprocessableEntity, "/inlets/upload"), "o file was sent")

	// The answer to a size past the limit comes before any of the body.
	silent, _ := io.Pipe()
	defer silent.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url("/inlets/upload"), silent)
	must(t, err)
	request.ContentLength = 2 * upload.MaxBytes
	response, err := owner.http.Do(request)
	must(t, err)
	defer response.Body.Close()
	equal(t, "the status past the limit", response.StatusCode, http.StatusUnprocessableEntity)

	equal(t, "the repositories", state(), before)
	equal(t, "a file that was kept", strings.Contains(hashesOf(t, s.tenant.StatePath(), "uploads"), ".csv"), false)
}

func TestUploadWithoutAScript(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	operator := s.enter(s.token)
	page := operator.upload(http.StatusOK, "<b>.csv", meals, "answer", newTableAnswer)
	holds(t, page, "Choose the file again", "canteen.b", "reconciles to the supplier")
	seen := attribute(t, page, `name="confirm" value="`)
	answer := html.UnescapeString(attribute(t, page, `name="answer" value="`))

	other := strings.NewReplacer("10", "11", "42", "43").Replace(meals)
	holds(t, operator.upload(http.StatusConflict, "<b>.csv", other, "answer", answer, "confirm", seen),
		"no longer the one")
	holds(t, operator.upload(http.StatusOK, "<b>.csv", meals, "answer", answer, "confirm", seen), "Added &lt;b&gt;.csv")
	holds(t, operator.upload(http.StatusOK, "<b>.csv", meals, "answer", answer, "confirm", seen), "Already added")
}

// tick sends keys to a radio button.
func (b tab) tick(selector, keys string) {
	b.Helper()
	focus := `(e => (e.focus(), e === document.activeElement))(document.querySelector(` + jsText(selector) + `))`
	equal(b, "the focus on "+selector, b.eval(focus), "true")
	b.do(chromedp.KeyEvent(keys))
}

func TestUploadInABrowser(t *testing.T) {
	b := newTab(t, Options{})
	dir := b.withRemotes()
	b.open("/inlets")
	b.see("#upload", "Drop files")
	const text = "day,meals\n01/02/2026,10\n03/02/2026,25\n"
	b.eval(`(dataTransfer => (dataTransfer.items.add(new File([` + jsText(text) + `], "Meals 2026-02.csv")),
		document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}))))(new DataTransfer)`)
	b.see("#upload", "Which table is this file for?")
	b.tick(".question .option:last-child input", " ")
	b.typeIn(".question [data-key=channel]", "Canteen\r")
	b.see(".question", "Which day is")
	b.tick(".question .option:nth-of-type(2) input", " \r")
	b.see(".file", "canteen.meals", "2026-01-02")
	b.press("#answers li:last-child button")
	b.see(".question", "Which day is")
	b.tick(".question .choice input", " \r")
	b.see(".file", "2026-02-01", "2 rows")
	b.see("#diff", "canteen.meals")
	b.follow("#confirm")
	b.see("#said", "Added Meals 2026-02.csv", "now include it")
	b.see("#channel-canteen", "Meals 2026-02.csv")
	holds(t, gittest.Run(t, filepath.Join(dir, "dlz.git"), "ls-tree", "-r", "main"), "Meals 2026-02.csv")
	equal(t, "the remote", gittest.Run(t, filepath.Join(dir, "afs.git"), "rev-parse", "main"),
		b.git("rev-parse", "HEAD"))
}

func TestAdviceForATerminalIsLeftOut(t *testing.T) {
	for message, want := range map[string]string{
		"the sheet is hidden; --ignore-sheet leaves it out": "the sheet is hidden",
		"save it anew, or add `--text`":                     "save it anew",
		"run `git jin make`":                                "",
		"a--b is too long; ask for a new export":            "a--b is too long; ask for a new export",
	} {
		equal(t, message, withoutTerminal(message), want)
	}
}
