package main

import (
	"github.com/pkg/browser"
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/desk"
	"github.com/git-jin/git-jin/internal/team/notes"
)

func init() {
	register(&verb{
		name: "desk", group: groupNotes,
		summary: "Serve the pulse, the tables, the findings and the notebook in a browser",
		about: `Listens on this machine only, and prints an address with a token. Ctrl-C stops it.

To let colleagues in, lead a tunnel or a proxy to the port, name its address with
--public-url, and give each of them a pass.

On a server, --follow keeps the desk up to date, and pushes all that it commits. With
--public-url, such a desk has no owner's link: everyone comes in with a pass.`,
		examples: []string{
			"git jin desk", "git jin desk --port 7411 --no-open --public-url https://desk.example.org",
			"git jin desk --listen :7411 --follow --public-url https://desk.example.org",
		},
		flags: []cli.Flag{
			&cli.IntFlag{Name: "port", Usage: "listen on port `N`; 0 is any (default: that of the last run)"},
			&cli.StringFlag{Name: "listen", Usage: "listen on `HOST:PORT`; off loopback, --public-url must be https"},
			&cli.BoolFlag{Name: "follow", Usage: "keep up with the remote and the newest release"},
			&cli.BoolFlag{Name: "run-scripts", Usage: "let its builds run scripts that this clone does not trust"},
			&cli.BoolFlag{Name: "no-open", Usage: "do not open a browser"},
			&cli.StringFlag{Name: "public-url", Usage: "also answer to `URL`, the address of your tunnel or proxy"},
		},
		run: runDesk,
		sub: []*verb{passVerb()},
	})
}

func runDesk(c *call) error {
	if err := c.atMostOne("port", "listen"); err != nil {
		return err
	}
	t, err := c.tenant()
	if err != nil {
		return err
	}
	options := desk.Options{
		Listen: c.flags.String("listen"), PublicURL: c.flags.String("public-url"), Follow: c.flags.Bool("follow"),
		Scripts: c.allowance(),
	}
	if c.flags.IsSet("port") {
		options.Port = new(c.flags.Int("port"))
	}
	server, err := desk.Listen(c.ctx, t, options)
	if err != nil {
		return err
	}
	c.result(struct {
		URL string `json:"url"`
	}{server.Link()}, func() { c.out.Line("%s", server.Link()) })
	c.streamed = c.json
	if c.json { // the address is of use only while the desk runs
		if err := c.printDocument(nil); err != nil {
			return err
		}
	}
	if options.Follow && t.SharedSIS(c.ctx) == "" {
		c.ui.Notify("desk", "passes and unpublished edits are in this clone: keep its disk, or set JIN_SIS")
	}
	if server.Hosted() {
		c.ui.Step("The desk listens on port %d. Let people in with `git jin desk pass add`.", server.Port())
		return server.Serve(c.ctx)
	}
	c.ui.Step("The desk is open. That link acts as you, so keep it to yourself. Ctrl-C closes the desk.")
	if notes.Me(c.ctx, t).Email == "" {
		c.ui.Notify("desk", "git has no email address for you, so you can only read: run `git config --global user.email ADDRESS`, and start the desk again")
	}
	if options.PublicURL != "" {
		c.ui.Step("Colleagues with a pass reach it at %s, once that leads to port %d.", server.Address(), server.Port())
	}
	if !c.flags.Bool("no-open") && !options.Follow {
		go c.openBrowser(server.Link())
	}
	return server.Serve(c.ctx)
}

func (c *call) openBrowser(link string) {
	browser.Stdout, browser.Stderr = nil, nil // a pipe would keep the opener waiting for the browser to close
	if browser.OpenURL(link) != nil {
		c.ui.Step("No browser opened; paste the link into one.")
	}
}
