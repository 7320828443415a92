package upload

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/build/diff"
	"github.com/git-jin/git-jin/internal/ingest/script"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
)

func (f *fixture) february() *sending { return f.send("billing_2026-02.csv", february) }

func TestAConfirmedUploadReachesBothRemotesOnce(t *testing.T) {
	f := newFixture(t).withRemotes()
	f.make()
	f.afs.Write("private.txt", "not for the remote")
	f.afs.CommitAll("Keep to myself")
	f.afs.Write("staged.txt", "half done")
	f.afs.Git("add", "staged.txt")
	own := func() string { return f.afs.Git("status", "--porcelain") + f.afs.Git("rev-parse", "HEAD") }
	before := own()

	var p *Preview
	f.unchangedBy(func() { p = f.february().preview() })
	f.equal("the period", p.Files[0].Period, "2026-02")
	f.equal("the rows shown", len(p.Files[0].FirstRows[0].Rows), 3)
	f.equal("the first amount", p.Files[0].FirstRows[0].Rows[0].Cells[1].Text, "1.25")
	f.equal("the sum's shift", p.Diff.Tables[1].Totals, "[{amount 30.75 38.50 +7.75}]")
	f.equal("the tables built for the diff", p.Diff.Built, "[bronze_sum erp.billing]")

	f.colleague("notebook/.gitkeep", "")
	var clicks sync.WaitGroup
	outcomes, errs := make([]*Outcome, 2), make([]error, 2)
	for i := range outcomes {
		clicks.Go(func() { outcomes[i], errs[i] = f.february().confirm(p.Seen) })
	}
	clicks.Wait()
	f.equal("the faults", errs, "[<nil> <nil>]")
	tip := f.git("afs.git", "rev-parse", "main")
	f.equal("the commits", []string{outcomes[0].Commit, outcomes[1].Commit}, []string{tip, tip})
	f.equal("one is a repeat", outcomes[0].Repeated != outcomes[1].Repeated, true)
	f.equal("the AFS's history", f.git("afs.git", "log", "--format=%ae %s", "-2", "main"),
		"operator@example.org Pin billing_2026-02.csv\nanalyst@example.org Change notebook/.gitkeep")
	f.equal("the DLZ's history", f.git("dlz.git", "log", "--format=%ae %s", "-2", "main"),
		"operator@example.org Land billing_2026-02.csv\nanalyst@example.org Land billing_2026-01.csv")
	f.equal("the bytes", f.git("dlz.git", "show", "main:"+p.Files[0].Path)+"\n", february)
	f.equal("the owner's work", own(), before)
	f.equal("the private file", f.git("afs.git", "ls-tree", "main", "private.txt"), "")
	records := f.git("afs.git", "grep", "-h", "2026-02.csv", "jin-log")
	f.equal("the journal's records", strings.Count(records, "\n"), 0)
	f.holds(records, `"user":"operator@example.org"`)
	f.holds(records, f.git("dlz.git", "rev-parse", "main"))

	again, err := f.february().try()
	f.must(err)
	f.equal("the file again", []any{again.Files[0].Action, again.Seen}, "[unchanged ]")
}

func TestWithNoRemotesItLandsHere(t *testing.T) {
	f := newFixture(t)
	f.afs.Write("staged.txt", "half done")
	f.afs.Git("add", "staged.txt")
	p := f.february().preview()
	f.equal("HEAD", f.february().land(p.Seen).Commit, f.afs.Git("rev-parse", "HEAD"))
	f.equal("the AFS's status", f.afs.Git("status", "--porcelain"), "A  staged.txt")
	f.equal("the DLZ's status", f.dlz.Git("status", "--porcelain"), "")
	f.equal("the commit's files", f.afs.Git("show", "--format=", "--name-only"), "pipeline.yml")
	f.dlz.Git("fsck", "--full")
	f.afs.Git("fsck", "--full")
	f.make()
}

func TestABareDLZ(t *testing.T) {
	f := newFixture(t)
	f.git("", "clone", "--quiet", "--bare", "dlz", "bare.git")
	f.git("bare.git", "remote", "remove", "origin")
	f.afs.Git("config", "jin.dlz", "../bare.git")
	f.reopen().february().land(f.february().preview().Seen)
	f.holds(f.git("bare.git", "ls-tree", "-r", "main"), "billing_2026-02.csv")
}

func TestGitLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("no git-lfs on the PATH")
	}
	for _, store := range []string{"dlz.git", "dlz/.git"} {
		t.Run(store, func(t *testing.T) {
			f := newFixture(t)
			f.dlz.Git("lfs", "install", "--local", "--skip-repo")
			f.dlz.Write(".gitattributes", "*2026-0[23].csv filter=lfs -text\n")
			f.dlz.CommitAll("Use LFS")
			if store == "dlz.git" {
				f.withRemotes()
			}
			var p *Preview
			f.unchangedBy(func() { p = f.february().preview() })
			f.february().land(p.Seen)
			sum := p.Files[0].SHA256
			f.holds(f.git(store, "show", "main:"+p.Files[0].Path), "oid sha256:"+sum)
			stored, _, err := files.SHA256(f.path(store, "lfs", "objects", sum[:2], sum[2:4], sum))
			f.must(err)
			f.equal("the object's hash", stored, sum)
			// The next month is compared with this one, which only LFS has.
			f.holds(f.send("billing_2026-03.csv", "id,amount\n6,1.00\n").preview().Files[0].Changes, "rows: 3 → 1")
		})
	}
}

func TestWhatWouldFailCannotBeConfirmed(t *testing.T) {
	f := newFixture(t).withRemotes()
	seen := f.february().preview().Seen
	f.unchangedBy(func() {
		outcome, err := f.send("billing_2026-02.csv", "id,amount\n3,-1.25\n").confirm(seen)
		f.must(err)
		f.equal("the commit and what confirms", outcome.Commit+outcome.Preview.Seen, "")
		f.holds(outcome.Preview.Failures, "no_refund")
	})
}

func TestAnotherOutcomeIsShownFirst(t *testing.T) {
	f := newFixture(t).withRemotes()
	seen := f.february().preview().Seen
	f.colleague("models/bronze/bronze_sum.sql", "select 2 * sum(amount) as amount from erp.billing\n")
	f.unchangedBy(func() {
		outcome, err := f.february().confirm(seen)
		f.must(err)
		f.equal("the commit", outcome.Commit, "")
		f.equal("the new shift", outcome.Preview.Diff.Tables[1].Totals[0].Shift, "+15.50")
		seen = outcome.Preview.Seen
	})
	f.colleague("pipeline.yml", "# Only a remark.\n"+f.afs.Git("show", "HEAD:pipeline.yml")+"\n")
	f.february().land(seen)
	f.holds(f.git("afs.git", "show", "main:pipeline.yml"), "# Only a remark.")
}

func TestRemotesThatDeclineOrMove(t *testing.T) {
	f := newFixture(t).withRemotes()
	seen := f.february().preview().Seen
	refused := func(want string, inDLZ bool) {
		t.Helper()
		outcome, err := f.february().confirm(seen)
		f.holds(err, want)
		f.equal("the commit, and whether the DLZ has the file", []any{outcome.Commit, outcome.InDLZ}, []any{"", inDLZ})
	}
	f.afs.Git("config", "remote.origin.receivepack", "false") // it may read, and may not write
	f.unchangedBy(func() { refused("the AFS’s remote did not take", false) })
	f.afs.Git("config", "--unset", "remote.origin.receivepack")

	f.hook("dlz.git", "exit 1")
	f.unchangedBy(func() { refused("the DLZ’s remote did not take", false) })

	f.hook("dlz.git", "")
	f.hook("afs.git", "exit 1")
	refused("the AFS’s remote did not take", true)

	// Notes are published just as the AFS's commit arrives.
	f.hook("afs.git", "")
	f.colleague("notebook/.gitkeep", "")
	notes := f.git("afs.git", "rev-parse", "main")
	f.git("afs.git", "update-ref", "refs/heads/main", "main~")
	f.hook("afs.git", "rm hooks/pre-receive; env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main "+notes)
	f.february().land(seen)
	f.equal("the parent", f.git("afs.git", "rev-parse", "main~"), notes)
	f.equal("the DLZ's commits", f.git("dlz.git", "rev-list", "--count", "main"), 3)
}

func TestObstacles(t *testing.T) {
	f := newFixture(t).withRemotes()
	f.send().stopped(diag.Usage, "no file")
	f.afs.Git("switch", "--quiet", "--create", "trial")
	f.february().stopped(diag.Conflict, "side branch trial")
	f.afs.Git("switch", "--quiet", "main")
	f.afs.Write("pipeline.yml", f.afs.Git("show", "HEAD:pipeline.yml")+"\n# Mine.\n")
	f.february().stopped(diag.Conflict, "uncommitted edits")
	f.afs.CommitAll("Keep to myself")
	f.february().stopped(diag.Conflict, "not pushed yet")
	f.colleague("roles.yml", "operators:\n  - email: analyst@example.org\n")
	f.february().stopped(diag.NotPermitted, "only an operator")
	f.dlz.Git("remote", "set-url", "origin", "file://name:secret@"+f.path("gone"))
	_, err := f.february().try()
	f.holds(err, "the DLZ’s remote cannot be reached")
	f.equal("the password is shown", strings.Contains(strings.Join(diag.All(err)[0].Details, ""), "secret"), false)
	f.afs.Git("config", "jin.dlz", "none")
	f.reopen().february().stopped(diag.InputMissing, "no landing zone")
}

func TestOnlyTrustedScriptsRun(t *testing.T) {
	f := newFixture(t)
	ran := f.TempDir() + "/ran"
	f.afs.Write("scripts/lab.sh", "#!/bin/sh\ntouch "+ran+"\nexit 1\n")
	f.must(os.Chmod(f.path("afs", "scripts", "lab.sh"), 0o700))
	contract := f.afs.Git("show", "HEAD:pipeline.yml") + `
  - id: lab
    source_system: lab
    origin: world
    purpose: Results.
    script: lab.sh
    files:
      - {id: results, purpose: Results., source: {type: system_export, path: lab/results/, members: []}, load: all}
`
	f.afs.Write("pipeline.yml", contract)
	f.afs.CommitAll("Add a script")
	hasRun := func(allowed script.Allowance, want string) bool {
		f.must(os.RemoveAll(ran))
		u := f.send("results_2026-02.txt", "raw").begin()
		defer u.Close()
		u.Scripts = allowed
		p, err := u.Preview(f.Context())
		f.must(err)
		f.holds(append(p.Faults, p.Failures...), want)
		_, err = os.Stat(ran)
		return err == nil
	}
	f.equal("an untrusted script has run", hasRun(script.Trusted, "does not trust"), false)
	f.equal("with --run-scripts, it has run", hasRun(script.Any, "lab.sh"), true)
	head, err := f.tenant.Head()
	f.must(err)
	loaded, err := afs.Load(head.Tree)
	f.must(err)
	f.must(script.Grant(f.tenant, head, loaded.Channel("lab")))
	f.equal("a trusted script has run", hasRun(script.Trusted, "lab.sh"), true)
}

// zeros is a file without end.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

func TestNamesLimitsAndLeftovers(t *testing.T) {
	f := newFixture(t)
	left := f.tenant.StatePath("uploads", "2", "files", "killed.csv")
	f.must(files.Write(left, []byte(january)))
	u := f.send(`..\..\a.csv`, "", "../../b\n\u202e.csv", "").begin()
	defer u.Close()
	f.equal("the names", u.Names(), "[a.csv b__.csv]")
	_, err := os.Stat(left)
	f.equal("what a killed desk left is gone", os.IsNotExist(err), true)
	for _, name := range []string{"..", "x/", strings.Repeat("a", longestName+1), "x/a.csv"} {
		f.equal(name+" is refused", diag.Is(u.Add(name, io.MultiReader()), diag.Usage), true)
	}
	Sweep(f.tenant)
	_, err = os.Stat(u.path("a.csv"))
	f.must(err)
	u.size = MaxBytes - 10
	f.equal("an endless file is refused", diag.Is(u.Add("c.csv", zeros{}), diag.LimitExceeded), true)
}

func TestATotalThatIsGoneIsPointedOut(t *testing.T) {
	f := newFixture(t)
	summed := f.send("billing_2026-02.csv", february+"Total,7.75\n")
	p := summed.preview()
	f.equal("February has lost its total", p.Files[0].LostTotals, false)
	summed.land(p.Seen)
	f.equal("March has", f.send("billing_2026-03.csv", "id,amount\n6,1.00\n").preview().Files[0].LostTotals, true)
}

func TestAPreviewCanBeHeldToTheRelease(t *testing.T) {
	f := newFixture(t).withRemotes()
	contract, err := os.ReadFile(f.path("afs", "pipeline.yml"))
	f.must(err)
	f.colleague("pipeline.yml", string(contract)+"release: {tables: [bronze_sum]}\n")
	try := func(content string) *Preview {
		u := f.send("billing_2026-02.csv", content).begin()
		defer u.Close()
		u.OnlyReleased = true
		p, err := u.Preview(f.Context())
		f.must(err)
		return p
	}
	p := try(february)
	source, sum := p.Diff.Tables[0], p.Diff.Tables[1]
	f.equal("the held-back table", []any{source.Name, source.RowsAdded, len(source.Totals)}, "[erp.billing 3 0]")
	f.equal("its rows", source.Sample, diff.Sample{})
	f.equal("the released table's shift", sum.Totals[0].Shift, "+7.75")
	f.equal("the file's own rows, and the remark", []any{len(p.Files[0].FirstRows[0].Rows), p.HeldBack}, "[3 true]")

	// The test now finds a row of January too, but only with the new file.
	f.colleague("tests/few.sql", "select * from erp.billing where (select count(*) from erp.billing) > 2\n")
	p = try(february)
	told, err := json.Marshal(p.Failures)
	f.must(err)
	f.holds(string(told), "tests/few.sql")
	f.equal("a stored cell is quoted", strings.Contains(string(told), "20.25"), false)
	f.equal("it fails without the file", p.FailsAnyway, false)

	f.colleague("models/bronze/bronze_bad.sql", "select ('x' || id)::int as n from erp.billing\n")
	f.equal("a broken tenant fails without the file", try(february).FailsAnyway, true)
}
