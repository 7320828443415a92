package withdraw

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/rule"
	"github.com/git-jin/git-jin/internal/store/journal"
	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Commit is an AFS commit that pins the withdrawn bytes.
type Commit struct {
	ID      string    `json:"commit"`
	Author  string    `json:"author"`
	At      time.Time `json:"at"`
	Subject string    `json:"subject"`
}

// Handout is a release, a download or an export of such a commit, as the journal has it.
type Handout struct {
	Verb   string    `json:"verb"`
	Commit string    `json:"afs_commit"`
	At     time.Time `json:"at"`
	User   string    `json:"user"`
	Tag    string    `json:"tag,omitempty"`
	URL    string    `json:"url,omitempty"`
	// Failed is true for a run that broke off, and may have left a part behind.
	Failed bool `json:"failed,omitempty"`
}

func (r *Result) notePins(c *afs.Contract) {
	r.PinnedAt = []string{}
	for _, pin := range c.Pins() {
		if pin.Loaded && pin.SHA256 == r.Tombstone.SHA256 {
			r.PinnedAt = append(r.PinnedAt, fmt.Sprintf("%s:%d", c.Path, pin.Line))
		}
	}
}

func (r *Result) noteUses(ctx context.Context, t *tenant.Tenant) (err error) {
	if t.Repo.Shallow {
		t.UI.Notify("history", "this clone of the AFS is shallow, so older commits that used the file are not listed; run `git fetch --unshallow`, then this again")
	}
	// Releases are made on another machine, so this clone's journal may not know them yet.
	if err := journal.Fetch(ctx, t); err != nil {
		t.UI.Notify("journal", "the remote's journal could not be fetched, so the list of releases may be incomplete")
	}
	if r.Commits, err = commitsUsing(ctx, t, r.Tombstone.SHA256); err != nil {
		return err
	}
	if r.Releases, err = r.handouts(ctx, t, journal.Release); err != nil {
		return err
	}
	r.Exports, err = r.handouts(ctx, t, journal.Export)
	return err
}

// commitsUsing searches the contract's text, so that it also finds the pin in one that no longer loads.
func commitsUsing(ctx context.Context, t *tenant.Tenant, sum string) ([]Commit, error) {
	ids, err := t.Repo.Commits(ctx, git.Walk{Refs: git.AllRefs, ExceptBranch: journal.Branch, Order: git.ByCommitDate})
	if err != nil {
		return nil, err
	}
	using := []Commit{}
	pins := map[string]bool{} // by the contract's blob
	for _, id := range ids {
		commit, err := t.Repo.Commit(id)
		if err != nil {
			return nil, err
		}
		tree := t.Repo.Tree(commit.TreeHash.String())
		contractFile, _ := rule.ContractPath(tree) // the usual one, where there are none or two
		entry, err := tree.Entry(contractFile)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !entry.IsRegular() {
			continue
		} else if err != nil {
			return nil, err
		}
		if _, known := pins[entry.ID]; !known {
			text, err := tree.ReadFile(contractFile)
			if err != nil {
				return nil, err
			}
			pins[entry.ID] = bytes.Contains(bytes.ToLower(text), []byte(sum)) && !onlyOnRecord(text, tree, sum)
		}
		if pins[entry.ID] {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			using = append(using, Commit{ID: id, Author: commit.Author.Email, At: commit.Author.When, Subject: subject})
		}
	}
	return using, nil
}

// onlyOnRecord reports whether a contract is valid, and loads no pin of these bytes.
func onlyOnRecord(contract []byte, tree fs.FS, sum string) bool {
	c, err := afs.Parse(contract, tree)
	return err == nil && !slices.ContainsFunc(c.Pins(), func(pin afs.Pin) bool { return pin.Loaded && pin.SHA256 == sum })
}

func (r *Result) handouts(ctx context.Context, t *tenant.Tenant, log journal.Log) ([]Handout, error) {
	type details struct {
		Tag string `json:"tag"`
		URL string `json:"url"`
	}
	records, err := journal.Read[details](ctx, t, log)
	found, unknown := []Handout{}, ""
	for _, record := range records {
		if slices.ContainsFunc(r.Commits, func(c Commit) bool { return c.ID == record.AFSCommit }) {
			found = append(found, Handout{
				Verb: record.Verb, Commit: record.AFSCommit, At: record.StartedAt, User: record.User,
				Tag: record.Details.Tag, URL: record.Details.URL, Failed: record.Status != journal.Success,
			})
		} else if _, err := t.Repo.Resolve(record.AFSCommit); err != nil {
			unknown = cmp.Or(record.Details.Tag, record.AFSCommit)
		}
	}
	if unknown != "" {
		t.UI.Notify("history", "the %s %s is of a commit that this clone lacks, so it may have used the file too; run `git fetch`, then this again", log, unknown)
	}
	return found, err
}
