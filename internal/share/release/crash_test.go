package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/files"
	"github.com/git-jin/git-jin/internal/sys/git/gittest"
	"github.com/git-jin/git-jin/internal/sys/servertest"
	"github.com/git-jin/git-jin/internal/tenant"
)

// wantOnlyWhole reads a bucket as a program of someone else's would. It returns the latest commit, or "".
func wantOnlyWhole(t *testing.T, at servertest.Bucket) (latest string) {
	t.Helper()
	const top = "releases/clinic/"
	client := at.Client()
	get := func(key string) []byte {
		got, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &at.Name, Key: &key})
		check(t, err)
		defer got.Body.Close()
		content, err := io.ReadAll(got.Body)
		check(t, err)
		return content
	}
	listed, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &at.Name})
	check(t, err)
	for _, object := range listed.Contents {
		if *object.Key != top+"latest.json" && !strings.HasSuffix(*object.Key, "/release.json") {
			continue
		}
		var p pointer
		check(t, json.Unmarshal(get(*object.Key), &p))
		if len(p.Files) != 3 {
			t.Fatalf("%s lists %d files", *object.Key, len(p.Files))
		}
		for _, file := range p.Files {
			if fmt.Sprintf("%x", sha256.Sum256(get(top+p.Folder+"/"+file.Name))) != file.SHA256 {
				t.Fatalf("%s leads to a damaged %s", *object.Key, file.Name)
			}
		}
		if *object.Key == top+"latest.json" {
			latest = p.Commit
		}
	}
	return latest
}

// heldCommit names the commit of the KLS in store/, which must match its manifest.
func heldCommit(t *testing.T, in *tenant.Tenant) string {
	t.Helper()
	path := in.Path(tenant.Store, FileName("clinic"))
	m, err := kls.ReadManifest(path)
	check(t, err)
	sum, _, err := files.SHA256(path)
	if err != nil || sum != m.SHA256 {
		t.Fatalf("the KLS does not match its manifest: %v", err)
	}
	return m.AFSCommit
}

// crashes is an operator who releases and a reader who downloads, both through one line to the server.
type crashes struct {
	*testing.T
	at               servertest.Bucket
	line             *servertest.Proxy
	repo             gittest.Repo
	operator, reader *tenant.Tenant
	released         string
	// What one release and one download send and receive.
	releaseBytes, downloadBytes int64
	failures                    int
}

func newCrashes(t *testing.T, at servertest.Bucket) *crashes {
	c := &crashes{T: t, at: at, line: servertest.NewProxy(t, at.Address), repo: gittest.New(t, t.TempDir())}
	servertest.Bucket{Address: c.line.Address}.Setenv(t, "AWS_MAX_ATTEMPTS=1", "JIN_STORE="+at.URL())
	c.repo.Write("pipeline.yml", "tenant: clinic\nchannels: []\n")
	c.repo.Write("models/figure.sql", "SELECT 1 AS n")
	c.released = c.repo.CommitAll("first")
	readerDir := t.TempDir()
	gittest.Run(t, readerDir, "clone", "--quiet", c.repo.Dir, ".")
	open := func(dir string) *tenant.Tenant {
		opened, err := tenant.Open(t.Context(), dir, nil)
		check(t, err)
		t.Cleanup(func() { opened.Close() })
		return opened
	}
	c.operator, c.reader = open(c.repo.Dir), open(readerDir)
	check(t, c.release())
	c.releaseBytes = c.line.Passed()
	check(t, c.download())
	c.downloadBytes = c.line.Passed() - c.releaseBytes
	return c
}

func (c *crashes) release() error {
	_, err := Publish(c.Context(), c.operator, build.Options{})
	return err
}

func (c *crashes) download() error {
	head, err := c.reader.Head()
	if err == nil {
		_, err = Download(c.Context(), c.reader, head, false)
	}
	return err
}

// round releases and downloads a new commit. disturb runs each with a fault after so many bytes, and then mends that.
func (c *crashes) round(releaseAt, downloadAt int64, disturb func(after int64, work func() error) error) {
	before, commit := c.released, c.repo.CommitAll("next")
	gittest.Run(c, c.reader.Repo.Dir, "pull", "--quiet")
	wantOutcome := func(what string, err error, got string) {
		if got != commit && (err == nil || got != before) {
			c.Fatalf("a %s with faults at %d and %d ended with %v, and left %q", what, releaseAt, downloadAt, err, got)
		}
		if err == nil {
			return
		}
		c.failures++
		if !diag.Is(err, diag.PublishFailure) || strings.Contains(err.Error(), servertest.Secret) {
			c.Errorf("a %s ended with %v", what, err)
		}
	}
	err := disturb(releaseAt, c.release)
	wantOutcome("release", err, wantOnlyWhole(c.T, c.at))
	check(c.T, c.release())
	wantOutcome("second release", nil, wantOnlyWhole(c.T, c.at))

	err = disturb(downloadAt, c.download)
	wantOutcome("download", err, heldCommit(c.T, c.reader))
	check(c.T, c.download())
	wantOutcome("second download", nil, heldCommit(c.T, c.reader))
	c.released = commit
}

// finish demands that the second runs have swept.
func (c *crashes) finish(rounds int) {
	listed, err := c.at.Client().ListObjectsV2(c.Context(), &s3.ListObjectsV2Input{Bucket: &c.at.Name})
	check(c.T, err)
	if len(listed.Contents) != 4*(rounds+1)+1 {
		c.Errorf("%d rounds left %d files", rounds, len(listed.Contents))
	}
	c.Logf("%d of %d disturbed runs failed", c.failures, 2*rounds)
	if strings.Contains(c.repo.Git("log", "--all", "--patch"), servertest.Secret) {
		c.Error("the journal has the secret")
	}
}

func TestACutLineLeavesNoPart(t *testing.T) {
	const rounds = 12
	c, random := newCrashes(t, servertest.NewBucket(t)), rand.New(rand.NewPCG(1, 2))
	for i := range rounds {
		releaseAt := random.Int64N(c.releaseBytes)
		if i%3 > 0 { // most bytes are the KLS's, and most steps come after it
			releaseAt = c.releaseBytes - random.Int64N(20_000)
		}
		c.round(releaseAt, random.Int64N(c.downloadBytes), func(after int64, work func() error) error {
			c.line.CutAfter(after)
			defer c.line.Mend()
			return work()
		})
	}
	c.finish(rounds)
	if c.failures <= rounds {
		t.Errorf("only %d of the cuts made a run fail", c.failures)
	}
}

func TestAKilledServerLeavesNoPart(t *testing.T) {
	const rounds = 2
	server, at := servertest.OwnS3(t)
	c, random := newCrashes(t, at), rand.New(rand.NewPCG(3, 4))
	for range rounds {
		c.round(random.Int64N(c.releaseBytes), random.Int64N(c.downloadBytes), func(after int64, work func() error) error {
			due, outcome := c.line.Passed()+after, make(chan error, 1)
			go func() { outcome <- work() }()
			for c.line.Passed() < due && len(outcome) == 0 {
				time.Sleep(100 * time.Microsecond)
			}
			server.Kill()
			err := <-outcome
			check(t, server.Start())
			return err
		})
	}
	c.finish(rounds)
}
