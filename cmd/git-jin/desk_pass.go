package main

import (
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/desk"
	"github.com/git-jin/git-jin/internal/desk/pass"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/tenant/roles"
)

func passVerb() *verb {
	add := &verb{
		name: "add", args: "NAME", summary: "Make a link for one colleague",
		about: `A viewer reads. An author also writes notes and bookmarks. An operator also edits channels,
and uploads deliveries. The link is shown once.`,
		examples: []string{"git jin desk pass add Controlling --email controlling@example.org --role author"},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "email", Usage: "the `ADDRESS` with which the holder's edits are stamped"},
			&cli.StringFlag{Name: "role", Value: "viewer", Usage: "`ROLE` is viewer, author or operator"},
			&cli.BoolFlag{Name: "publish", Usage: "also let the holder publish everyone's edits, push and sync"},
		},
		run: runPassAdd,
	}
	list := &verb{name: "list", summary: "List the passes", examples: []string{"git jin desk pass list"}, run: runPassList}
	revoke := &verb{
		name: "revoke", args: "NAME", summary: "End a pass at once",
		examples: []string{"git jin desk pass revoke Controlling"}, run: runPassRevoke,
	}
	return &verb{
		name: "pass", summary: "Give colleagues a link to the desk, and take it back",
		examples: add.examples, sub: []*verb{add, list, revoke},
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
