package main

import (
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/ghaction"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

func init() {
	register(&verb{
		name: "ci", group: groupShare,
		summary:  "Diff the data of pull requests and release the KLS, on GitHub Actions",
		examples: []string{"git jin ci init --uses acme/git-jin/ghaction@v1 --release gold,findings"},
		sub: []*verb{{
			name:    "init",
			summary: "Write the workflow, and say what may be released",
			about: "Whoever reads the AFS reads its releases and comments. A tenant with world data releases\n" +
				"nothing until its contract names the tables that may leave.",
			examples: []string{"git jin ci init --uses acme/git-jin/ghaction@v1 --release gold,findings", "git jin ci init --release all"},
			flags: append([]cli.Flag{
				&cli.StringFlag{Name: "uses", Usage: "the action's `ADDRESS`, as in OWNER/REPO/ghaction@REF"},
				&cli.StringSliceFlag{Name: "release", Usage: "the tables and model folders that may leave, as `NAMES` with commas, or all"},
				&cli.BoolFlag{Name: "public", Usage: "let them leave even if the repository is public"},
				&cli.StringFlag{Name: "dlz", Usage: "the DLZ's `OWNER/NAME` on GitHub (default: from dlz.url or the DLZ's remote)"},
				&cli.StringFlag{Name: "branch", Usage: "the default `BRANCH` (default: the remote's)"},
				&cli.StringFlag{Name: "store", Usage: "release to `ADDRESS`, as in s3://BUCKET/PREFIX, and not to GitHub (default: jin.store)"},
				&cli.BoolFlag{Name: "sis", Usage: "also publish the edits of a shared SIS each night"},
				&cli.BoolFlag{Name: "force", Usage: "replace a workflow that differs"},
				&cli.BoolFlag{Name: "tenants", Usage: "write one matrix for the listed tenants, as in a repository that is no tenant"},
			}, choosingFlags()...),
			run: runCIInit,
		}, {
			name:     "run",
			summary:  "Do what the workflow's event asks for",
			about:    "The action's one step. It reads the runner's GITHUB_ variables.",
			examples: []string{"git jin ci run", "git jin ci run --sample-rows"},
			flags: []cli.Flag{
				&cli.BoolFlag{Name: "sample-rows", Usage: "show rows of released tables, and messages that can quote a cell of any table"},
				&cli.StringFlag{Name: "repository", Usage: "the AFS's `OWNER/NAME`, where it is not the workflow's own repository"},
				&cli.StringFlag{Name: "part-size", Usage: "split a KLS larger than `SIZE`, such as 500MB (default: just under 2GiB)"},
			},
			run: runCIRun,
		}},
	})
}

func runCIInit(c *call) error {
	if c.wantsMatrix() {
		return runCIMatrix(c)
	}
	names := strings.FieldsFunc(strings.Join(c.flags.StringSlice("release"), ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if c.flags.IsSet("release") && len(names) == 0 {
		return c.usage("--release takes all, or tables and model folders")
	}
	done, err := ghaction.Init(c.ctx, ghaction.Setup{
		Dir: ".", Uses: c.flags.String("uses"), DLZ: c.flags.String("dlz"), Branch: c.flags.String("branch"),
		Store: c.flags.String("store"), SIS: c.flags.Bool("sis"),
		Release: names, Public: c.flags.Bool("public"), Force: c.flags.Bool("force"),
	})
	if err != nil {
		return err
	}
	c.showWritten(done, "and the contract say")
	return nil
}

// showWritten reports what `ci init` did. says follows the workflow's name where nothing changed.
func (c *call) showWritten(done ghaction.Written, says string) {
	c.result(done, func() {
		steps := done.ToDo
		if len(done.Changed) == 0 {
			c.out.Line("Nothing to change: %s %s this already.", done.Workflow, says)
		} else {
			c.out.Styled(ui.Green, "Wrote %s.", strings.Join(done.Changed, " and "))
			steps = append(steps, "Commit and push.")
		}
		for i, step := range steps {
			c.out.Line("  %d. %s", i+1, step)
		}
	})
}

func runCIRun(c *call) (err error) {
	options := ghaction.Options{Dir: ".", Log: c.stdout, Repository: c.flags.String("repository"), SampleRows: c.flags.Bool("sample-rows")}
	if c.json {
		options.Log = c.stderr // the runner obeys both
	}
	if c.flags.IsSet("part-size") {
		size, err := humanize.ParseBytes(c.flags.String("part-size"))
		if err != nil || size == 0 || size > github.MaxAsset {
			return c.usage("--part-size is a size under 2GiB, such as 500MB")
		}
		options.PartSize = int64(size)
	}
	if options.Binary, err = os.Executable(); err != nil {
		return err
	}
	result, err := ghaction.Run(c.ctx, options)
	c.result(result, func() {})
	return err
}
