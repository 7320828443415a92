package desk

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-jin/git-jin/internal/desk/browsertest"
)

var closeBrowser = func() {}

// chromium is one browser for all tests, or nil where none is installed.
var chromium = sync.OnceValues(func() (tab context.Context, err error) {
	tab, closeBrowser, err = browsertest.Start(filepath.Join(scratch, "chromium"))
	return tab, err
})

// tab is the browser's one tab, on a site. Tests take turns with it, since a tab in the background stops its timers.
type tab struct {
	*site
	ctx context.Context
}

// newTab starts a desk, and opens the owner's link.
func newTab(t *testing.T, options Options) tab {
	t.Helper()
	browser, err := chromium()
	must(t, err)
	if browser == nil {
		t.Skip("no chromium on the PATH")
	}
	b := tab{newSite(t, options), browser}
	// The tab is shared, so each test sets its size, whatever the one before has left.
	b.do(chromedp.EmulateViewport(1280, 1400), chromedp.Navigate(b.Link()))
	t.Cleanup(func() { b.do(chromedp.Navigate("about:blank")) })
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b, chromedp.Do(ctx, steps...))
}

func (b tab) open(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url(path)))
}

func jsText(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// eval gives "" while a page is on its way.
func (b tab) eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? String(`+expression+`) : ""`))
	return value
}

// text is what a person sees in the first match of a selector.
func (b tab) text(selector string) string {
	return b.eval(`(e => e?.checkVisibility() ? e.value ?? e.innerText : "")(document.querySelector(` + jsText(selector) + `))`)
}

func (b tab) count(selector string) string {
	return b.eval(`document.querySelectorAll(` + jsText(selector) + `).length`)
}

// see waits until a selector shows some text.
func (b tab) see(selector string, parts ...string) {
	b.Helper()
	defer func() {
		if b.Failed() {
			b.Logf("the page shows:\n%s", b.text("body"))
		}
	}()
	for _, part := range parts {
		eventually(b, selector+" to show "+part, func() bool { return strings.Contains(b.text(selector), part) })
	}
}

// press uses a link or a button by keyboard, which a banner that moves the page cannot make miss.
func (b tab) press(selector string) {
	b.Helper()
	b.typeIn(selector, "\r")
}

// follow presses, and waits for the next page.
func (b tab) follow(selector string) {
	b.Helper()
	equal(b, "the mark", b.eval("window.left = true"), "true")
	b.press(selector)
	eventually(b, "the page after "+selector, func() bool { return b.eval("window.left") == "undefined" })
}

// typeIn types at the end of a field.
func (b tab) typeIn(selector, keys string) {
	b.Helper()
	focus := `(e => (e?.focus(), e?.setSelectionRange?.(1e9, 1e9), e === document.activeElement))(document.querySelector(` + jsText(selector) + `))`
	eventually(b, "the focus on "+selector, func() bool { return b.eval(focus) == "true" })
	b.do(chromedp.KeyEvent(keys))
}

// fill types over what a field holds.
func (b tab) fill(selector, text string) {
	b.Helper()
	b.typeIn(selector, "")
	b.eval("document.activeElement.select()")
	b.do(chromedp.KeyEvent(text))
}
