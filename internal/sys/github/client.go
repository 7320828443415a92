// Package github is the part of GitHub's REST API that we use: releases, their
// assets and comments. It knows nothing of tenants, and has no default address.
package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
	"github.com/git-jin/git-jin/internal/sys/version"
)

// Client speaks for one repository. Its errors are of the type PublishFailure.
type Client struct {
	// Repository is OWNER/NAME.
	Repository string
	// UI is told of waits. It may be nil.
	UI *ui.Reporter
	// TokenAdvice, unless empty, says how to supply a token where there is none.
	TokenAdvice string
	// Sleep waits between tries.
	Sleep func(context.Context, time.Duration) error

	owner, name string
	api         *url.URL
	token       string
	transport   http.RoundTripper
}

var repositoryName = lazy.Regexp(`^[\w-][\w.-]*/[\w.-]*[\w-][\w.-]*$`)

// IsRepository reports whether name has the form OWNER/NAME.
func IsRepository(name string) bool { return repositoryName().MatchString(name) }

// New makes a client. Without a token it can only read a public repository.
func New(apiURL, repository, token string) (*Client, error) {
	api, err := url.Parse(strings.TrimRight(apiURL, "/") + "/")
	if err != nil || api.Host == "" || api.Scheme != "https" && api.Scheme != "http" {
		return nil, diag.Errorf(diag.PublishFailure, "%q is not the address of GitHub's API", apiURL).
			WithHint("set GITHUB_API_URL to an address such as https://github.example.org/api/v3")
	}
	if !IsRepository(repository) {
		return nil, diag.Errorf(diag.PublishFailure, "%q names no repository on GitHub", repository).
			WithHint("write it as OWNER/NAME")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 2 * time.Minute
	owner, name, _ := strings.Cut(repository, "/")
	return &Client{
		Repository: repository, Sleep: sleep,
		owner: owner, name: name, api: api, token: strings.TrimSpace(token), transport: transport,
	}, nil
}

// keepTokenHome keeps the token from the storage host to which a download is sent on.
func keepTokenHome(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

// library is made anew for each request: one that has met a rate limit refuses
// requests by itself until the reset, whatever retry-after said.
func (c *Client) library() *gh.Client {
	library := gh.NewClient(&http.Client{Transport: apiTransport{c}, CheckRedirect: keepTokenHome})
	library.BaseURL, library.UploadURL, library.UserAgent = c.api, c.api, "git-jin/"+version.Release
	return library
}

func (c *Client) authorize(r *http.Request) {
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
}

// call makes a request with retries, so it must do no harm if it arrives twice.
func call[T any](ctx context.Context, c *Client, t task, request func(*gh.Client) (T, *gh.Response, error)) (T, error) {
	var answer T
	err := c.retry(ctx, t, func() (err error) {
		answer, _, err = request(c.library())
		return err
	})
	return answer, err
}

// remove deletes something. It is no error if that is gone already.
func (c *Client) remove(ctx context.Context, t task, request func(*gh.Client) (*gh.Response, error)) error {
	err := c.retry(ctx, t, func() error {
		_, err := request(c.library())
		return err
	})
	if IsNotFound(err) {
		return nil
	}
	return err
}

const pageSize = 100

// pageRequest asks for one page of a list.
type pageRequest[Item any] func(*gh.Client, gh.ListOptions) ([]Item, *gh.Response, error)

// readPage reads the page with a number from 1, and returns the next one's number, or 0.
func readPage[Item any](ctx context.Context, c *Client, t task, page int, request pageRequest[Item]) ([]Item, int, error) {
	var items []Item
	var response *gh.Response
	err := c.retry(ctx, t, func() (err error) {
		items, response, err = request(c.library(), gh.ListOptions{Page: page, PerPage: pageSize})
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return items, response.NextPage, nil
}

// list reads every page of a list.
func list[Item any](ctx context.Context, c *Client, t task, request pageRequest[Item]) (all []Item, err error) {
	for page := 1; page != 0; {
		var items []Item
		items, page, err = readPage(ctx, c, t, page, request)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// get reads a path under the repository, where the library has no service or type that fits.
func get[T any](ctx context.Context, c *Client, library *gh.Client, path string) (answer T, _ *gh.Response, _ error) {
	request, err := library.NewRequest(http.MethodGet, "repos/"+c.Repository+path, nil)
	if err != nil {
		return answer, nil, err
	}
	response, err := library.Do(ctx, request, &answer)
	return answer, response, err
}

// Repository is what GitHub says of one, in an answer or in an event. Any field may be absent.
type Repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	Private       *bool  `json:"private"`
	Visibility    string `json:"visibility"`
	Fork          bool   `json:"fork"`
}

// Public reports whether anyone may read the repository, and whether GitHub said so either way.
func (r Repository) Public() (public, known bool) {
	switch {
	case r.Visibility == "public":
		return true, true
	case r.Private != nil:
		return !*r.Private, true
	}
	return r.Visibility == "", r.Visibility != ""
}

// Describe reads the repository. The library's type cannot decode one whose custom properties hold a list.
func (c *Client) Describe(ctx context.Context) (Repository, error) {
	t := task{"read the repository", readContents}
	return call(ctx, c, t, func(api *gh.Client) (Repository, *gh.Response, error) {
		return get[Repository](ctx, c, api, "")
	})
}

// Tip is the commit at which a branch stands now.
func (c *Client) Tip(ctx context.Context, branch string) (string, error) {
	t := task{"read the branch " + branch, readContents}
	ref, err := call(ctx, c, t, func(api *gh.Client) (*gh.Reference, *gh.Response, error) {
		return api.Git.GetRef(ctx, c.owner, c.name, "heads/"+branch)
	})
	return ref.GetObject().GetSHA(), err
}

// Pusher is the login of whoever last moved a branch to a commit, or "" if GitHub does not say.
func (c *Client) Pusher(ctx context.Context, branch, commit string) (string, error) {
	// The library has no service for a repository's activity.
	type push struct {
		After string   `json:"after"`
		Actor *gh.User `json:"actor"`
	}
	t := task{"list the pushes to " + branch, readContents}
	pushes, err := call(ctx, c, t, func(api *gh.Client) ([]push, *gh.Response, error) {
		return get[[]push](ctx, c, api, "/activity?ref="+url.QueryEscape("refs/heads/"+branch))
	})
	if err != nil && !IsNotFound(err) {
		return "", err
	}
	for _, push := range pushes {
		if push.After == commit {
			return push.Actor.GetLogin(), nil
		}
	}
	return "", nil
}
