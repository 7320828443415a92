package notes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/git-jin/git-jin/internal/sys/git"
	"github.com/git-jin/git-jin/internal/team/notebook"
	"github.com/git-jin/git-jin/internal/team/notes"
)

var kills = flag.Int("kills", 8, "how often to kill a capture, and a publish")

func (u *user) start(job ...string) *exec.Cmd {
	self, err := os.Executable()
	u.check(err)
	cmd := exec.Command(self, job...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.Dir, append(os.Environ(), asChild+"=1"), &strings.Builder{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	u.check(cmd.Start())
	return cmd
}

// finish reports whether a job ended by itself. Any failure but a kill fails the test.
func (u *user) finish(cmd *exec.Cmd) bool {
	u.t.Helper()
	err := cmd.Wait()
	if err != nil && cmd.ProcessState.Exited() {
		u.t.Fatalf("%v: %s", cmd.Args[1:], cmd.Stderr)
	}
	return err == nil
}

// hasOnce publishes, and checks that each cell was added by exactly one commit, and that no cell is half there.
func (u *user) hasOnce(cells []string) {
	u.t.Helper()
	u.publish(false)
	changes, err := notes.Changes(u.t.Context(), u.tenant.Repo, notebook.NotesDir, git.Walk{From: []string{"HEAD"}})
	u.check(err)
	var added []string
	for _, c := range changes {
		if key := c.After.Key; key != "" && (c.After.Text != "about "+key || slices.Contains(added, key)) {
			u.t.Errorf("lost, damaged or doubled: %+v", c)
		}
		added = append(added, c.After.Key)
	}
	for _, cell := range cells {
		if !slices.Contains(added, cell) {
			u.t.Errorf("%s is lost", cell)
		}
	}
	if status, b := u.Git("status", "--porcelain"), u.view().Backlog; status != "" || b.Unpublished.Count+b.Conflicts.Count > 0 {
		u.t.Errorf("left over: %q, %+v", status, b)
	}
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	for _, how := range []string{inFiles, inOneDatabase} {
		t.Run(how, func(t *testing.T) { killClients(t, how) })
	}
}

func killClients(t *testing.T, how string) {
	ada, random := alone(t), rand.New(rand.NewPCG(1, 1))
	// A job that is left alone tells over what span to spread the kills. More of them fall late, where it writes.
	trial, spans := alone(t), map[string]time.Duration{}
	keepSIS(t, how, ada)
	keepSIS(t, how, trial)
	for _, job := range []string{"set", "publish"} {
		started := time.Now()
		trial.finish(trial.start(job, "c"))
		spans[job] = time.Since(started)
	}
	survives := func(job ...string) bool {
		cmd := ada.start(job...)
		time.Sleep(time.Duration(float64(spans[job[0]]) * 1.1 * max(random.Float64(), random.Float64())))
		_ = cmd.Process.Kill() // it may have ended
		return ada.finish(cmd)
	}
	var acknowledged []string
	for i := range *kills {
		if cell := fmt.Sprint("k", i); survives("set", cell) {
			acknowledged = append(acknowledged, cell)
		}
		cell := fmt.Sprint("c", i)
		ada.set(cell, text("about "+cell))
		acknowledged = append(acknowledged, cell)
		survives("publish")
	}
	ada.hasOnce(acknowledged)
}

func TestAKillInsideAHookLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	ada := alone(t)
	var cells []string
	// The first three kill the publish, and git goes on without it. The last kills git too, while it holds the branch's lock.
	for i, hook := range [][3]string{{"pre-commit", "", "exit 1"}, {"pre-commit", "", "sleep 0.2"}, {"post-commit"}, {"reference-transaction", "-"}} {
		cells = append(cells, fmt.Sprint("c", i))
		ada.set(cells[i], text("about "+cells[i]))
		c, err := notes.TakeCheckout(t.Context(), ada.tenant) // waits for the last git, which must not meet the next hook
		ada.check(err)
		c.Release()
		file := ".git/hooks/" + hook[0]
		ada.Write(file, "#!/bin/sh\nrm \"$0\"\nwhile [ ! -s .git/victim ]; do sleep 0.01; done\npid=$(cat .git/victim)\nrm .git/victim\nkill -9 "+hook[1]+"$pid\n"+hook[2]+"\n")
		ada.check(os.Chmod(ada.Dir+"/"+file, 0o755))
		cmd := ada.start("publish")
		ada.Write(".git/victim", fmt.Sprint(cmd.Process.Pid))
		if ada.finish(cmd) {
			t.Fatalf("%s did not kill the publish", hook[0])
		}
	}
	ada.hasOnce(cells)
}

func TestEightWritersAndAPublisher(t *testing.T) {
	t.Parallel()
	ada := alone(t)
	var cells []string
	var jobs []*exec.Cmd
	for i := range 8 {
		cells = append(cells, fmt.Sprint("a", i), fmt.Sprint("b", i))
		jobs = append(jobs, ada.start("set", cells[2*i], cells[2*i+1]))
	}
	for _, job := range append(jobs, ada.start("publish"), ada.start("publish")) {
		ada.finish(job)
	}
	ada.hasOnce(cells)
}
