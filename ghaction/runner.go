package ghaction

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/github"
	"github.com/git-jin/git-jin/internal/tenant"
)

// runner is what GitHub's runner tells a step.
type runner struct {
	eventName, repository, ref, commit, actor string
	api, site, token                          string
	outputFile, summaryFile                   string
	event                                     event
	// secrets are kept from scripts and from all that is printed.
	secrets []string
}

type account struct {
	Login string `json:"login"`
}

// event is the part of the payload that we read.
type event struct {
	Action      string            `json:"action"`
	Number      int               `json:"number"`
	Sender      account           `json:"sender"`
	Repository  github.Repository `json:"repository"`
	PullRequest struct {
		Number     int     `json:"number"`
		User       account `json:"user"`
		Base, Head struct {
			SHA string `json:"sha"`
			Ref string `json:"ref"`
			// Repo is null once a fork is deleted.
			Repo json.RawMessage `json:"repo"`
		}
	} `json:"pull_request"`
}

// privileged are the variables by which a script could act as the job, or steer its later steps.
var privileged = []string{
	"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL",
	"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE",
}

// takeRunner reads the runner's variables, and takes the privileged ones out
// of the environment, so that no process of ours inherits them.
func takeRunner() (*runner, error) {
	r := &runner{
		eventName: os.Getenv("GITHUB_EVENT_NAME"), repository: os.Getenv("GITHUB_REPOSITORY"), ref: os.Getenv("GITHUB_REF"),
		commit: os.Getenv("GITHUB_SHA"), actor: os.Getenv("GITHUB_ACTOR"), api: os.Getenv("GITHUB_API_URL"), site: os.Getenv("GITHUB_SERVER_URL"),
		token:      strings.TrimSpace(cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))),
		outputFile: os.Getenv("GITHUB_OUTPUT"), summaryFile: os.Getenv("GITHUB_STEP_SUMMARY"),
	}
	if r.eventName == "" {
		return nil, diag.Errorf(diag.Usage, "`ci run` is a step of a GitHub workflow, and GITHUB_EVENT_NAME is not set").
			WithHint("`git jin ci init` writes the workflow; here, run `git jin make`")
	}
	r.take([]string{r.token}, func(name string) bool {
		return slices.Contains(privileged, name) || strings.HasPrefix(name, "INPUT_") && strings.HasSuffix(name, "TOKEN")
	})
	hideMemory()
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return r, nil
	}
	payload, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(payload, &r.event)
	}
	if err != nil {
		return nil, diag.Errorf(diag.InputMissing, "cannot read the event: %w", err).
			WithHint("GITHUB_EVENT_PATH names the file in which the runner describes it")
	}
	return r, nil
}

// takeAWS takes the credentials of a bucket, and the variables that lead to them.
func (r *runner) takeAWS() {
	secrets := []string{
		os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"), os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
	}
	r.take(secrets, func(name string) bool { return strings.HasPrefix(name, "AWS_") })
}

// takeSIS takes the address of a shared SIS, if there is one, and the variables that open it.
func (r *runner) takeSIS(address string) {
	if address != "" {
		r.take([]string{address}, tenant.OpensSharedSIS)
	}
}

// take notes secrets. It removes the variables that hold one, and those with a name that is unwanted.
func (r *runner) take(secrets []string, unwanted func(name string) bool) {
	for _, secret := range secrets {
		// One as short as a word would match by chance, and no service issues such a one.
		if len(strings.TrimSpace(secret)) >= 8 {
			r.secrets = append(r.secrets, strings.TrimSpace(secret))
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if unwanted(name) || r.redact(value) != value {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}

// redact takes the secrets out of a text.
func (r *runner) redact(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

const dependabot = "dependabot[bot]"

// outsider names the origin of a pull request whose run gets no secrets and may not write. For any other it is "".
func (r *runner) outsider() string {
	pull := r.event.PullRequest
	if r.actor == dependabot || pull.User.Login == dependabot {
		return "Dependabot"
	}
	var head github.Repository
	_ = json.Unmarshal(pull.Head.Repo, &head) // an absent key says nothing
	if bytes.Equal(pull.Head.Repo, []byte("null")) || head.FullName == "" && head.Fork || head.FullName != "" && !strings.EqualFold(head.FullName, r.repository) {
		return "a fork"
	}
	return ""
}

func (r *runner) setOutput(name, value string) error {
	if !strings.ContainsAny(value, "\r\n") {
		return appendTo(r.outputFile, name+"="+value+"\n")
	}
	return appendTo(r.outputFile, fmt.Sprintf("%s<<%s\n%s\n%[2]s\n", name, rand.Text(), value))
}

// appendTo adds to one of the runner's files, if it named one.
func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
