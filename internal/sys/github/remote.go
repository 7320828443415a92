package github

import (
	"net/url"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// Remote is where a git remote's address says that a repository is.
type Remote struct {
	// Site is the scheme and host of the web pages. It is empty for a folder.
	Site string
	// Repository is OWNER/NAME, or empty if the address does not end like that.
	Repository string
}

// scpAddress is git's short form of ssh: user@host:path.
var scpAddress = lazy.Regexp(`^(?:[^@/]+@)?([^:/]+):(.*)$`)

// ParseRemote reads any address that git takes. A password in it is dropped.
func ParseRemote(address string) Remote {
	var r Remote
	path := address
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		path = u.Path
		switch {
		case u.Scheme == "http" || u.Scheme == "https":
			r.Site = u.Scheme + "://" + u.Host
		case u.Host != "":
			r.Site = "https://" + strings.TrimPrefix(u.Hostname(), "ssh.")
		}
	} else if parts := scpAddress().FindStringSubmatch(address); parts != nil {
		r.Site, path = "https://"+strings.TrimPrefix(parts[1], "ssh."), parts[2]
	}
	steps := strings.Split(strings.Trim(strings.TrimSuffix(strings.TrimRight(path, "/"), ".git"), "/"), "/")
	if name := strings.Join(steps[max(0, len(steps)-2):], "/"); IsRepository(name) {
		r.Repository = name
	}
	r.Site = strings.ToLower(r.Site)
	return r
}

// API is the address of the site's REST API, or "" for a folder.
func (r Remote) API() string {
	_, host, _ := strings.Cut(r.Site, "://")
	host = strings.TrimPrefix(host, "www.")
	switch {
	case host == "":
		return ""
	case isCloud(host):
		return "https://api." + host
	}
	return r.Site + "/api/v3"
}
