package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/git-jin/git-jin/internal/sys/files"
)

// TestMain puts this test binary on the scripts' PATH as git-jin. A script sets its clock with `env NOW=2026-03-01T09:00:00Z`.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"git-jin": func() {
		now := time.Now
		if fixed, err := time.Parse(time.RFC3339, os.Getenv("NOW")); err == nil {
			started := time.Now()
			now = func() time.Time { return fixed.Add(time.Since(started)) }
		}
		os.Exit(start(now))
	}})
}

// scriptCommands are the words that scripts have besides testscript's own. Other test files add theirs from init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"git":     scriptGit,
	"exits":   scriptExits,
	"json":    scriptJSON,
	"sha256":  scriptSHA256,
	"keep":    scriptKeep,
	"replace": scriptReplace,
}

func TestScript(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:   filepath.Join("..", "..", "testdata", "script"),
		Cmds:  scriptCommands,
		Setup: setUpScript,
		// [data] is true where the public test files are, as $DATA.
		Condition: func(name string) (bool, error) {
			if name != "data" {
				return false, os.ErrInvalid
			}
			return os.Getenv("JIN_TEST_DATA") != "", nil
		},
	})
}

const scriptGitConfig = `[user]
	name = Analyst
	email = analyst@example.org
[init]
	defaultBranch = main
[advice]
	detachedHead = false
[gc]
	auto = 0
[maintenance]
	auto = false
[core]
	fsync = none
`

// storyTest is the key under which a story's commands find its testing.TB.
type storyTest struct{}

func setUpScript(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, ".home")
	project, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		return err
	}
	env.Values[storyTest{}] = env.T()
	env.Setenv("HOME", home)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	env.Setenv("GIT_EDITOR", "true")
	env.Setenv("GIT_DEFAULT_REF_FORMAT", cmp.Or(os.Getenv("GIT_DEFAULT_REF_FORMAT"), "files"))
	env.Setenv("TZ", "UTC")
	env.Setenv("DATA", os.Getenv("JIN_TEST_DATA"))
	env.Setenv("PROJECT", project)
	return files.Write(filepath.Join(home, ".gitconfig"), []byte(scriptGitConfig))
}

// git ARGS runs git, and so `git jin`.
func scriptGit(ts *testscript.TestScript, negated bool, args []string) {
	if err := ts.Exec("git", args...); (err != nil) != negated {
		ts.Fatalf("git: failure expected: %v, got: %v", negated, err)
	}
}

// exits CODE PROGRAM ARGS runs a program that must end with that code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json PATH WANT compares a value of the document on stdout: `json errors.0.type CONFLICT`, `json built '["a"]'`.
func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	if got := jsonValue(ts, args[0]); (got == args[1]) == negated {
		ts.Fatalf("%s is %s; compared with %s", args[0], got, args[1])
	}
}

// keep NAME [PATH] sets a variable to a value of the document on stdout, or else to all of stdout.
func scriptKeep(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) > 1 {
		ts.Setenv(args[0], jsonValue(ts, args[1]))
	} else {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}
}

// jsonValue follows keys and indexes. A last step # is a list's length.
func jsonValue(ts *testscript.TestScript, path string) string {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for step := range strings.SplitSeq(path, ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		index, notIndex := strconv.Atoi(step)
		switch {
		case step == "#" && json.Unmarshal(value, &list) == nil:
			return strconv.Itoa(len(list))
		case notIndex == nil && json.Unmarshal(value, &list) == nil && index < len(list):
			value = list[index]
		case json.Unmarshal(value, &object) == nil && object[step] != nil:
			value = object[step]
		default:
			ts.Fatalf("%s: nothing at %q", path, step)
		}
	}
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	compact, err := marshal(value)
	ts.Check(err)
	return strings.TrimSpace(string(compact))
}

// sha256 NAME FILE sets a variable to a file's hash.
func scriptSHA256(ts *testscript.TestScript, _ bool, args []string) {
	sum, _, err := files.SHA256(ts.MkAbs(args[1]))
	ts.Check(err)
	ts.Setenv(args[0], sum)
}

// replace FILE OLD NEW edits a file, which must hold OLD. In both, \n is a line break.
func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	content, from, to := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if !strings.Contains(content, from) {
		ts.Fatalf("%s does not hold %q", args[0], from)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, from, to)), 0o666))
}
