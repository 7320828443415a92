// Package pass keeps who may open a tenant's desk: colleagues' passes, and the
// owner's browser sessions. Only hashes of their tokens are stored.
package pass

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/tenant"
)

// Role says what a pass allows.
type Role string

// The roles. Each may do all that those before it may.
const (
	Viewer   Role = "viewer"
	Author   Role = "author"
	Operator Role = "operator"
)

// Covers reports whether the role may do what another may.
func (r Role) Covers(other Role) bool { return r.rank() >= other.rank() }

func (r Role) rank() int { return slices.Index([]Role{Viewer, Author, Operator}, r) }

// Pass lets one colleague in.
type Pass struct {
	Name      string    `json:"name"`
	Email     string    `json:"email"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// Publishes lets the holder publish, push and sync, as the owner does.
	Publishes bool `json:"publishes,omitempty"`
}

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

const schemaVersion = 1

// Book is the file desk.json, or the same in a shared SIS.
type Book struct {
	SchemaVersion int `json:"schema_version"`
	// Port and Address are where the desk last ran. Address is the public one, if it had one.
	Port     int       `json:"port,omitempty"`
	Address  string    `json:"address,omitempty"`
	Issued   []issued  `json:"passes"`
	Sessions []session `json:"sessions"`
}

type issued struct {
	Pass
	SHA256 string `json:"sha256"`
}

type session struct {
	SHA256    string    `json:"sha256"`
	ExpiresAt time.Time `json:"expires_at"`
	// Owner is set in a shared SIS, whose desks may have different owners.
	Owner string `json:"owner,omitempty"`
}

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Holder finds the pass that a token belongs to.
func (b *Book) Holder(token string) (Pass, bool) {
	sum := hash(token)
	for _, entry := range b.Issued {
		if entry.SHA256 == sum {
			return entry.Pass, true
		}
	}
	return Pass{}, false
}

// IsOwner reports whether a token is that of a session of this owner's that has not expired.
func (b *Book) IsOwner(token, email string, now time.Time) bool {
	sum := hash(token)
	return slices.ContainsFunc(b.Sessions, func(s session) bool {
		return s.SHA256 == sum && now.Before(s.ExpiresAt) && (s.Owner == "" || s.Owner == email)
	})
}

func (b *Book) index(name string) int {
	return slices.IndexFunc(b.Issued, func(entry issued) bool { return strings.EqualFold(entry.Name, name) })
}

// Add issues a pass, and returns its token, which cannot be had again.
func Add(ctx context.Context, t *tenant.Tenant, p Pass) (token string, err error) {
	if err := p.check(); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, update(ctx, t, func(b *Book) error {
		if b.index(p.Name) >= 0 {
			return diag.Errorf(diag.Conflict, "%s has a pass already", p.Name).WithHint("for a new link or another role, revoke it first with `git jin desk pass revoke NAME`")
		}
		b.Issued = append(b.Issued, issued{p, hash(token)})
		return nil
	})
}

// check keeps out what could not be a commit's author.
func (p Pass) check() error {
	var faults diag.List
	unfit := func(r rune) bool { return unicode.IsControl(r) || r == '<' || r == '>' }
	if !strings.ContainsFunc(p.Name, unicode.IsLetter) || !utf8.ValidString(p.Name) || strings.ContainsFunc(p.Name, unfit) {
		faults.Add(diag.Errorf(diag.Usage, "%q cannot be the name on a pass", p.Name).WithHint("give the holder's name, without <, > or line breaks"))
	}
	if address, err := mail.ParseAddress(p.Email); err != nil || address.Address != p.Email {
		faults.Add(diag.Errorf(diag.Usage, "a pass needs an email address, and %q is none", p.Email).
			WithHint("give one with --email, such as controlling@example.org; the holder's edits are stamped with it"))
	}
	if p.Role.rank() < 0 {
		faults.Add(diag.Errorf(diag.Usage, "%q is not a role", p.Role).WithHint("--role is viewer, author or operator"))
	}
	if p.Publishes && p.Role == Viewer {
		faults.Add(diag.Errorf(diag.Usage, "a viewer changes nothing, and so cannot publish").
			WithHint("add --role author or --role operator"))
	}
	return faults.Err()
}

// Revoke removes a pass. A running desk refuses its next request.
func Revoke(ctx context.Context, t *tenant.Tenant, name string) (revoked Pass, err error) {
	err = update(ctx, t, func(b *Book) error {
		if i := b.index(name); i >= 0 {
			revoked = b.Issued[i].Pass
			b.Issued = slices.Delete(b.Issued, i, i+1)
			return nil
		}
		fault := diag.Errorf(diag.InputMissing, "there is no pass named %q", name).WithHint("see `git jin desk pass list`")
		var names []string
		for _, entry := range b.Issued {
			names = append(names, entry.Name)
		}
		if near := diag.Nearest(name, names); near != "" {
			fault.WithHint("did you mean %s?", near)
		}
		return fault
	})
	return revoked, err
}

// Announce records where a desk runs, for the links of later passes. public is its public address, or "".
// In a shared SIS, someone's own desk does not displace the address at which everyone comes in.
func Announce(ctx context.Context, t *tenant.Tenant, port int, public string) error {
	return update(ctx, t, func(b *Book) error {
		b.Port = port
		if public != "" || t.SharedSIS(ctx) == "" {
			b.Address = public
		}
		return nil
	})
}

// OpenSession returns the token for the owner's browser. Later runs accept it too, so that text typed meanwhile
// can arrive.
func OpenSession(ctx context.Context, t *tenant.Tenant, email string) (token string, err error) {
	token, now := rand.Text(), t.Now().UTC()
	opened := session{SHA256: hash(token), ExpiresAt: now.Add(SessionLife)}
	if t.SharedSIS(ctx) != "" {
		opened.Owner = email
	}
	return token, update(ctx, t, func(b *Book) error {
		b.Sessions = slices.DeleteFunc(b.Sessions, func(s session) bool { return !now.Before(s.ExpiresAt) })
		b.Sessions = append(b.Sessions, opened)
		return nil
	})
}
