package afs

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// RolesFile is where an AFS says who may change what. It is optional.
const RolesFile = "roles.yml"

// Roles is roles.yml.
type Roles struct {
	SchemaVersion int       `yaml:"schema_version"`
	Operators     []*Person `yaml:"operators"`
	Authors       []*Person `yaml:"authors"`
}

// Person is known to git by Email and to GitHub by a login. Either may be empty.
type Person struct {
	Name   string `yaml:"name"`
	Email  string `yaml:"email" yamldoc:"shorthand"`
	GitHub string `yaml:"github"`
	Line   int    `yaml:"-"`
}

var (
	emailAddress = lazy.Regexp(`^[^\s@<>]+@[^\s@<>]+$`)
	githubLogin  = lazy.Regexp(`^[A-Za-z0-9][\w-]*(\[bot\])?$`)
)

// LoadRoles reads and validates roles.yml. Where there is none, it returns nil and no error.
func LoadRoles(fsys fs.FS) (*Roles, error) {
	content, err := yamldoc.Content(fsys, RolesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &Roles{}
	k, root, err := decode(fsys, RolesFile, content, r)
	if err != nil {
		return nil, err
	}
	if len(r.Operators) == 0 {
		k.fault(&r.Operators, max(root.Line, 1), "there is no operator, so nobody could change the contract or this file again").
			WithHint("add one, as in `operators: [{email: it@example.org, github: it-example}]`, or delete the file")
	}
	for _, people := range [][]*Person{r.Operators, r.Authors} {
		for _, p := range people {
			k.person(p)
		}
	}
	if err := k.faults.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

func (k *checker) person(p *Person) {
	p.Email, p.GitHub = strings.TrimSpace(p.Email), strings.TrimPrefix(strings.TrimSpace(p.GitHub), "@")
	if p.Email == "" && p.GitHub == "" && !k.places.Faulty(&p.GitHub) {
		k.fault(&p.Email, p.Line, "this person has neither email nor github").WithHint("commits are matched by email, and pull requests by github")
	}
	if p.Email != "" && !emailAddress().MatchString(p.Email) {
		k.fault(&p.Email, p.Line, "%q is no email address", yamldoc.Clip(p.Email)).
			WithHint("write what `git config user.email` prints; a login goes under the key github")
	}
	if p.GitHub != "" && !githubLogin().MatchString(p.GitHub) {
		k.fault(&p.GitHub, p.Line, "%q is no GitHub login", yamldoc.Clip(p.GitHub)).WithHint("write the last part of the address of their profile")
	}
}
