package sync

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/build"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
)

// shows checks which of the two models the follower's KLS has.
func (f followed) shows(want string) {
	f.Helper()
	status, err := build.StatusOf(f.t)
	must(f.T, err)
	var got []string
	for _, name := range []string{"beds", "salaries"} {
		if status.Manifest != nil && status.Manifest.Table(name) != nil {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the KLS has %q, want %q", got, want)
	}
}

func (f followed) holdBackSalaries() {
	f.theirs.Write("models/salaries.sql", "select 9 as salary")
	f.theirs.Write("pipeline.yml", "tenant: wards\nrelease: {tables: [beds]}\nchannels: []\n")
	f.theirs.CommitAll("Release the beds")
	must(f.T, f.Pull(f.Context()))
}

func TestNothingIsBuiltForOthersThatTheContractHoldsBack(t *testing.T) {
	f := follow(t)
	f.holdBackSalaries()
	hosted := &Data{Tenant: f.t, ForOthers: true}
	if err := hosted.Refresh(t.Context()); !diag.Is(err, diag.NotPermitted) {
		t.Errorf("with no store: %v", err)
	}
	f.shows("")
	own := &Data{Tenant: f.t}
	must(t, own.Refresh(t.Context()))
	f.shows("beds salaries")
}

func TestAReleaseThatIsBuiltOverLateOrDeletedIsNoticed(t *testing.T) {
	f := follow(t)
	store, now := t.TempDir(), time.Now()
	f.t.Now = func() time.Time { return now }
	must(t, f.t.Repo.SetConfig(t.Context(), "jin.store", store))
	f.holdBackSalaries()
	_, err := release.Publish(t.Context(), f.t, build.Options{})
	must(t, err)
	data := &Data{Tenant: f.t, ForOthers: true}
	must(t, data.Refresh(t.Context()))
	f.shows("beds")
	_, err = build.Make(t.Context(), f.t, build.Options{})
	must(t, err)
	must(t, data.Refresh(t.Context()))
	f.shows("beds")

	f.theirs.Write("models/beds.sql", "select broken")
	f.theirs.CommitAll("Break the build")
	must(t, f.Pull(t.Context()))
	must(t, data.Refresh(t.Context()))
	now = now.Add(usualWait + time.Minute)
	if err := data.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), "has had no release") {
		t.Errorf("after the usual wait: %v", err)
	}
	f.shows("beds")

	must(t, os.RemoveAll(store+"/wards"))
	now = now.Add(longestPause)
	if data.Refresh(t.Context()) == nil {
		t.Error("having no release at all is no fault")
	}
	f.shows("")
}
