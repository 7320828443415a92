package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
)

type compositeAction struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			ID, Name, Run string
			Env           map[string]string
		}
	}
}

func readAction(s *site) (dir string, text []byte) {
	dir, err := filepath.Abs(filepath.Join("..", "..", "ghaction"))
	s.must(err)
	text, err = os.ReadFile(filepath.Join(dir, "action.yml"))
	s.must(err)
	return dir, text
}

func TestActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("actionlint is not on the PATH")
	}
	s := newSite(t)
	dir, text := readAction(s)
	s.git("afs", "config", "jin.tenants", ".")
	s.git("afs", "config", "remote.origin.url", "git@github.example.org:acme/clinic-afs.git")
	s.git("dlz", "config", "remote.origin.url", "git@github.example.org:acme/clinic-dlz.git")
	s.write("afs/ghaction/action.yml", string(text))
	// With a local address, actionlint also holds the workflow's inputs against the action's.
	for _, uses := range []string{"acme/git-jin/ghaction@v1", "./ghaction"} {
		s.git("afs", "jin", "ci", "init", "--force", "--uses", uses)
		s.git("afs", "jin", "ci", "init", "--force", "--uses", uses, "--tenants")
		s.exec(0, "afs", nil, "actionlint")
	}
	s.git("afs", "jin", "ci", "init", "--force", "--uses", "./ghaction", "--store", "s3://acme/kls", "--sis")
	s.exec(0, "afs", nil, "actionlint")
	s.exec(0, "afs", nil, "actionlint", filepath.Join(dir, "../.github/workflows/ci.yml"), filepath.Join(dir, "../.github/workflows/release.yml"))
	s.edit("afs/.github/workflows/jin.yml", "dlz-token:", "dlz-tokn:")
	s.holds("actionlint", s.exec(1, "afs", nil, "actionlint"), "dlz-tokn")

	// It reads no steps of an action, so they are put into a workflow that has the same inputs.
	var action struct {
		Inputs map[string]yaml.Node
		Runs   struct{ Steps yaml.Node }
	}
	s.must(yaml.Unmarshal(text, &action))
	inputs := payload{}
	for name := range action.Inputs {
		inputs[name] = payload{"type": "string"}
	}
	workflow, err := yaml.Marshal(payload{
		"on":   payload{"workflow_call": payload{"inputs": inputs}},
		"jobs": payload{"steps": payload{"runs-on": "ubuntu-latest", "steps": &action.Runs.Steps}},
	})
	s.must(err)
	s.write("afs/.github/workflows/jin.yml", string(workflow))
	s.exec(0, "afs", nil, "actionlint")
}

func TestCIInitChecksOutSeamsInsideTheWorkspace(t *testing.T) {
	s := newSite(t)
	repos := []string{"../bus", "../../pharmacy/afs", "../afs"}
	seams := "role: adapter\nreads:\n"
	for i, repo := range append(repos, repos[0]) {
		seams += fmt.Sprintf("  - {id: read%d, seam: feed, repo: %s, schema_versions: ['1']}\n", i, repo)
	}
	s.write("afs/seams.yml", seams+"seams:\n  - {id: feed, bus: feed, endpoints: [feed/all.csv], manifest: feed/manifest.json}\n")
	s.git(".", "init", "--quiet", "bus")
	s.git("bus", "remote", "add", "origin", "git@github.example.org:acme/bus.git")
	said := s.git("afs", "jin", "ci", "init", "--uses", "acme/git-jin/ghaction@v1")
	s.holds("what is left to do", said, "SEAM_READ1_REPOSITORY", "SEAM_TOKEN")
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				With struct{ Path, Repository string }
			}
		}
	}
	s.must(yaml.Unmarshal([]byte(s.read("afs/.github/workflows/jin.yml")), &workflow))
	for _, name := range []string{"review", "release"} {
		steps := workflow.Jobs[name].Steps
		if len(steps) != 5 || steps[4].With.Path != steps[0].With.Path || steps[1].With.Repository != "acme/bus" {
			t.Fatalf("the steps of %s are %+v", name, steps)
		}
		for i, repo := range repos {
			if got := steps[1+i].With.Path; !filepath.IsLocal(got) || got != filepath.Join(steps[0].With.Path, repo) {
				t.Errorf("%s is checked out at %s, and the AFS at %s", repo, got, steps[0].With.Path)
			}
		}
	}
	if _, err := exec.LookPath("actionlint"); err == nil {
		s.exec(0, "afs", nil, "actionlint")
	}
}

// goStandIn takes the place of a build of minutes. It has the real go find the package, and links the test's binary.
const goStandIn = `#!/bin/sh -e
test "$1 $2" = "build -o"
test "$(PATH=${PATH#*:} HOME=$REAL_HOME go list -find -f '{{.Name}}' "$4")" = main
mkdir -p "$(dirname "$3")"
ln -s "$(command -v git-jin)" "$3"
`

func TestActionShellSteps(t *testing.T) {
	s := newSite(t)
	dir, text := readAction(s)
	var action compositeAction
	s.must(yaml.Unmarshal(text, &action))
	s.write("bin/go", goStandIn)
	s.must(os.Chmod(s.path("bin/go"), 0o755))
	commit := s.push()
	j := s.pushJob(commit)
	workspace := filepath.Dir(j.checkout)
	s.git(j.checkout, "config", "--unset", "jin.dlz")
	s.git(workspace, "clone", "--quiet", s.path("dlz"), ".jin-dlz")

	values := map[string]string{"steps.dlz.outcome": "success"}
	for name, input := range action.Inputs {
		values["inputs."+name] = input.Default
	}
	values["inputs.token"], values["inputs.path"] = githubtest.Token, "afs"
	j.with("GITHUB_TOKEN=", "GITHUB_ACTION_PATH="+dir, "GITHUB_WORKSPACE="+s.path(workspace), "GITHUB_PATH="+s.path("path"), "RUNNER_TEMP="+s.path("temp dir"),
		"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "REAL_HOME="+os.Getenv("HOME"), "PATH="+s.path("bin")+":"+os.Getenv("PATH"))
	runStep := func(i, code int) string {
		step, env := action.Runs.Steps[i], j.env
		s.lacks("the step "+step.Name, step.Run, "${{")
		for name, expression := range step.Env {
			value, known := values[strings.Trim(expression, "${ }")]
			if !known {
				t.Fatalf("the test has no value for %s", expression)
			}
			env = append(env, name+"="+value)
		}
		s.write("step.sh", step.Run)
		return s.exec(code, workspace, env, "bash", "--noprofile", "--norc", "-eo", "pipefail", s.path("step.sh"))
	}
	for i, step := range action.Runs.Steps {
		if step.Run != "" {
			runStep(i, 0)
		}
	}
	s.released(commit)
	if outputs := s.read(j.checkout + ".outputs"); !regexp.MustCompile(`^key=git-jin-Linux-X64--\w{40}\ngo-mod=.*/go.mod\nkls-path=.+\ndigest=\w+\nrelease-url=http.+\n$`).MatchString(outputs) {
		t.Fatal(outputs)
	}
	s.holds("GITHUB_PATH", s.read("path"), "temp dir/git-jin\n")

	last := len(action.Runs.Steps) - 1
	s.must(os.Rename(s.path("temp dir/git-jin"), s.path(workspace, "own tools")))
	s.holds("a run with no binary", runStep(last, 1), "names no program")
	values["inputs.binary"], values["inputs.sample-rows"] = "own tools/git-jin", "true"
	values["inputs.store"] = s.path("the share")
	s.holds("a run with the inputs binary and store", runStep(last, 0), "Released as", "the share/clinic/kls-")
}
