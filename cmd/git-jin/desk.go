package main

import (
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/desk"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/team/notes"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

func init() {
	const addExample = `git jin desk pass add Controlling --email controlling@example.org --role author`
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
			&cli.StringFlag{Name: "listen", Usage: "listen on `ADDRESS`, a HOST:PORT; off loopback it needs an https --public-url"},
			&cli.BoolFlag{Name: "follow", Usage: "keep up with the remote and the newest release"},
			&cli.BoolFlag{Name: "run-scripts", Usage: "let its builds and previews run scripts that this clone does not trust"},
			&cli.BoolFlag{Name: "no-open", Usage: "do not open a browser"},
			&cli.StringFlag{Name: "public-url", Usage: "also answer to `URL`, the address of your tunnel or proxy"},
		},
		run: runDesk,
		sub: []*verb{{
			name: "pass", summary: "Give colleagues a link to the desk, and take it back", examples: []string{addExample},
			sub: []*verb{
				{
					name: "add", args: "NAME", summary: "Make a link for one colleague",
					about:    "A viewer reads. An author also writes notes and bookmarks. An operator also edits channels,\nand uploads deliveries. The link is shown once.",
					examples: []string{addExample},
					flags: []cli.Flag{
						&cli.StringFlag{Name: "email", Usage: "the `ADDRESS` with which the holder's edits are stamped"},
						&cli.StringFlag{Name: "role", Value: "viewer", Usage: "`ROLE` is viewer, author or operator"},
						&cli.BoolFlag{Name: "publish", Usage: "also let the holder publish everyone's edits, push and sync"},
					},
					run: runPassAdd,
				},
				{name: "list", summary: "List the passes", examples: []string{"git jin desk pass list"}, run: runPassList},
				{name: "revoke", args: "NAME", summary: "End a pass at once", examples: []string{"git jin desk pass revoke Controlling"}, run: runPassRevoke},
			},
		}},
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
		c.ui.Notify("desk", "passes and unpublished edits are in this clone, so keep its disk; or set JIN_SIS to a database")
	}
	if server.Hosted() {
		c.ui.Step("The desk listens on port %d. People come in with a link from `git jin desk pass add`.", server.Port())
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

func runPassAdd(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	head, err := t.Head()
	if err != nil {
		return err
	}
	p := pass.Pass{
		Name: strings.TrimSpace(c.arg(0)), Email: strings.TrimSpace(c.flags.String("email")),
		Role: pass.Role(strings.ToLower(c.flags.String("role"))), CreatedAt: t.Now().UTC().Truncate(time.Second),
		Publishes: c.flags.Bool("publish"),
	}
	token, err := pass.Add(c.ctx, t, p)
	if err != nil {
		return err
	}
	link, shared, err := desk.PassLink(c.ctx, t, token)
	if err != nil {
		return err
	}
	c.result(struct {
		pass.Pass
		URL string `json:"url"`
	}{p, link}, func() { c.out.Line("%s", link) })
	c.ui.Step("This link lets %s in as %s. It is shown only now.", p.Name, p.Role)
	if !shared {
		c.ui.Notify("desk", "it opens on this machine only; for others, run `git jin desk --public-url URL`, and put that address in the link")
	}
	if listed, err := afs.LoadRoles(head.Tree); err == nil && p.Role == pass.Operator && !roles.IsOperator(listed, roles.Identity{Email: p.Email}) {
		c.ui.Notify("roles", "%s does not list %s as an operator; until it does, the pass acts as an author's", afs.RolesFile, p.Email)
	}
	return nil
}

func runPassList(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	passes, err := pass.List(c.ctx, t)
	if err != nil {
		return err
	}
	table := ui.Table{Header: []string{"name", "email", "role", "publishes", "since"}}
	for _, p := range passes {
		publishes := ""
		if p.Publishes {
			publishes = "yes"
		}
		table.Add(p.Name, p.Email, string(p.Role), publishes, p.CreatedAt.Format(time.DateOnly))
	}
	c.result(struct {
		Passes []pass.Pass `json:"passes"`
	}{passes}, func() {
		c.tableOr(&table, "No passes yet; add one with `git jin desk pass add NAME --email ADDRESS --role ROLE`")
	})
	return nil
}

func runPassRevoke(c *call) error {
	t, err := c.tenant()
	if err != nil {
		return err
	}
	revoked, err := pass.Revoke(c.ctx, t, strings.TrimSpace(c.arg(0)))
	if err == nil {
		c.result(revoked, func() { c.out.Styled(ui.Green, "Revoked the pass of %s", revoked.Name) })
	}
	return err
}
