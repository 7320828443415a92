// Package browsertest starts a headless Chromium for tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// Patience is how long a test waits for what should come at once.
const Patience = 90 * time.Second

// Start starts a browser with its profile in a folder, and returns its one tab. That is nil where none is installed.
func Start(profile string) (tab context.Context, stop func(), err error) {
	// Ubuntu 24.04 allows the sandbox of Chrome, and not that of an unpackaged Chromium.
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		allocator, release := chromedp.NewExecAllocator(context.Background(), options(path, profile)...)
		tab, cancel := chromedp.NewContext(allocator)
		stop := func() {
			cancel()
			release()
		}
		return tab, stop, chromedp.Do(tab, chromedp.Navigate("about:blank"))
	}
	return nil, func() {}, nil
}

func options(path, profile string) []chromedp.ExecAllocatorOption {
	all := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.UserDataDir(profile), chromedp.WindowSize(1280, 1400),
		chromedp.StartTimeout(Patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	const quiet = "headless disable-gpu disable-quic no-first-run disable-background-networking " +
		"disable-component-update disable-sync allow-insecure-localhost"
	for flag := range strings.FieldsSeq(quiet) {
		all = append(all, chromedp.Flag(flag, true))
	}
	// Starting processes is most of what the browser costs. These keep it from starting one for each site, a spare
	// one after each page, and one for graphics.
	return append(all, chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("in-process-gpu", true),
		chromedp.Flag("renderer-process-limit", "1"), chromedp.Flag("disable-extensions", true),
		chromedp.Flag("disable-features", "SpareRendererForSitePerProcess,RenderDocument,OptimizationHints,Translate"))
}
