package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/servertest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFault demands an error that says all of some texts, in its message or its hint, and has no password in it.
func wantFault(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", texts)
	}
	said := err.Error() + "\n" + diag.All(err)[0].Hint
	lacks := func(text string) bool { return !strings.Contains(said, text) }
	if slices.ContainsFunc(texts, lacks) || strings.Contains(said, servertest.Secret) {
		t.Errorf("want %q and no secret, got: %s", texts, said)
	}
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	return content
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func eachStore(t *testing.T, test func(*testing.T, Store)) {
	t.Run("folder", func(t *testing.T) { test(t, Folder(filepath.Join(t.TempDir(), "new"))) })
	t.Run("bucket", func(t *testing.T) { test(t, open(t, servertest.NewBucket(t))) })
}

func TestAStoreKeepsListsAndRemovesFiles(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		ctx := t.Context()
		if _, _, err := s.Read(ctx, "a/b/c"); !errors.Is(err, fs.ErrNotExist) {
			t.Fatal("an absent file:", err)
		}
		for key, size := range map[string]int{"a/b/c": 1, "a/bé +%/c": 70_000, "a/bb/empty": 0, "a/file": 2, "aa/d/e": 3} {
			check(t, s.Upload(ctx, key, section(noise(size))))
			var got bytes.Buffer
			check(t, s.Download(ctx, key, &got))
			if !bytes.Equal(got.Bytes(), noise(size)) {
				t.Errorf("%s has changed", key)
			}
		}
		check(t, s.RemoveAll(ctx, "a/b"))
		folders, err := s.Folders(ctx, "a")
		if err != nil || !slices.Equal(folders, []string{"bb", "bé +%"}) {
			t.Errorf("the folders are %q, %v", folders, err)
		}
		if err := s.Download(ctx, "a/b/c", io.Discard); !errors.Is(err, fs.ErrNotExist) {
			t.Error("a removed file:", err)
		}
	})
}

func TestOfManyWritersOneSwaps(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		var version string
		for round := range 3 {
			var winners sync.Map
			var count atomic.Int32
			var writers sync.WaitGroup
			for writer := range 8 {
				writers.Go(func() {
					content := fmt.Sprint(round, writer)
					swapped, err := s.Swap(t.Context(), "a/pointer.json", version, []byte(content))
					if err != nil {
						t.Error(err)
					}
					if swapped {
						count.Add(1)
						winners.Store(content, true)
					}
				})
			}
			writers.Wait()
			content, next, err := s.Read(t.Context(), "a/pointer.json")
			check(t, err)
			_, won := winners.Load(string(content))
			if count.Load() != 1 || !won {
				t.Fatalf("round %d has %d winners, and the file has %q", round, count.Load(), content)
			}
			version = next
		}
	})
}

func TestAShareThatIsNotMountedIsNotCreated(t *testing.T) {
	share := filepath.Join(t.TempDir(), "share")
	f := Folder(filepath.Join(share, "releases"))
	wantFault(t, f.Upload(t.Context(), "a/b", section(nil)), "no folder "+share, "mount")
	_, err := f.Folders(t.Context(), "a")
	wantFault(t, err, "no folder "+string(f))
}

func TestParse(t *testing.T) {
	for address, want := range map[string]Location{
		"s3://acme":            {Bucket: "acme"},
		"S3://acme.kls/a b/c/": {Bucket: "acme.kls", Prefix: "a b/c"},
		"/mnt/me@work":         {Folder: "/mnt/me@work"},
		"file:///mnt/kls":      {Folder: "/mnt/kls"},
		"../kls":               {Folder: "../kls"},
		"~/kls":                {Folder: "~/kls"},
	} {
		got, err := Parse(address)
		if got != want || err != nil {
			t.Errorf("%s is %+v, %v", address, got, err)
		}
	}
	for address, want := range map[string]string{
		"acme/kls":                           "neither",
		"s3:/acme":                           "neither",
		"https://me:SECRET@example.org/acme": "AWS_ENDPOINT_URL",
		"file://me:SECRET@example.org/kls":   "neither",
		"s3://me:SECRET@acme/kls":            "password",
		"s3://me:a/SECRET@acme":              "password",
		"s3://acme/kls?secret=SECRET":        "prefix",
		"s3://acme/a/../b":                   "prefix",
		"s3://":                              "bucket's name",
		"s3://example.org:9000/acme":         "AWS_ENDPOINT_URL",
	} {
		_, err := Parse(strings.ReplaceAll(address, "SECRET", servertest.Secret))
		wantFault(t, err, want)
	}
}
