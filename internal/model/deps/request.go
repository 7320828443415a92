package deps

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-jin/git-jin/internal/model/jinja"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/yamldoc"
)

// The kinds of package, by the key that names one.
const (
	fromHub     = "package"
	fromGit     = "git"
	fromLocal   = "local"
	fromTarball = "tarball"
)

// request is one item of a list of packages, with its Jinja rendered.
type request struct {
	kind string
	// address is the hub's name, a URL or a folder. It may hold a secret, so only written is ever shown or saved.
	address, written       string
	versions               []string
	prerelease             bool
	revision, subdirectory string
	name                   string

	file string
	line int
	// asker is the package that wants this one. It is empty for the project.
	asker string
	// raw and rendered are the item's keys before and after Jinja, for the lock's hash.
	raw, rendered map[string]any
}

// key is the same for all requests for one package.
func (r request) key() string {
	address := r.address
	switch r.kind {
	case fromGit:
		address = strings.TrimSuffix(address, ".git") + " " + path.Clean(r.subdirectory)
	case fromLocal:
		address = path.Clean(address)
	}
	return r.kind + " " + address
}

func (r request) fault(t diag.Type, format string, args ...any) *diag.Error {
	fault := diag.Errorf(t, format, args...).At(r.file, r.line)
	if r.asker != "" {
		return fault.WithDetail("%s asks for it", r.asker)
	}
	return fault
}

// readRequests reads a project's packages.yml or dependencies.yml. found is false if neither lists packages.
func readRequests(ctx context.Context, read func(string) ([]byte, error)) (all []request, found bool, err error) {
	for _, file := range []string{"packages.yml", "dependencies.yml"} {
		root, err := readYAML(read, file)
		if err != nil {
			return nil, false, err
		}
		key, list := yamldoc.Entry(root, "packages")
		switch {
		case key == nil && file == "packages.yml" && len(root.Content) > 0:
			return nil, false, diag.Errorf(diag.ContractInvalid, "the key packages is missing").At(file, root.Line).
				WithHint("start the file with `packages:`, and list them below it")
		case key == nil:
			continue
		case found:
			return nil, false, diag.Errorf(diag.ContractInvalid, "packages.yml lists packages too").At(file, key.Line).
				WithHint("keep the list in one of the two files")
		}
		found = true
		all, err = parseRequests(ctx, file, list)
		if err != nil {
			return nil, false, err
		}
	}
	return all, found, nil
}

// readYAML gives an empty mapping for a file that does not exist.
func readYAML(read func(string) ([]byte, error), file string) (*yaml.Node, error) {
	content, err := read(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return yamldoc.Parse(file, content)
}

func parseRequests(ctx context.Context, file string, list *yaml.Node) ([]request, error) {
	if list == nil || list.Tag == "!!null" {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, diag.Errorf(diag.ContractInvalid, "packages is not a list").At(file, list.Line).
			WithHint("start each package with a dash: `- package: dbt-labs/dbt_utils`")
	}
	var all []request
	for _, item := range list.Content {
		r, err := parseRequest(ctx, file, item)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

var hubName = lazy.Regexp(`^\w[\w.-]*/\w[\w.-]*$`)

func parseRequest(ctx context.Context, file string, item *yaml.Node) (request, error) {
	r := request{file: file, line: item.Line, rendered: map[string]any{}}
	invalid := func(message, hint string) (request, error) {
		return r, r.fault(diag.ContractInvalid, "%s", message).WithHint("%s", hint)
	}
	var fields map[string]yaml.Node
	if item.Decode(&fields) != nil || item.Decode(&r.raw) != nil {
		return invalid("a package is not a mapping", "write `- package: OWNER/NAME`, with `version:` below it")
	}
	for key, value := range r.raw {
		rendered, err := render(ctx, r, value)
		if err != nil {
			return r, err
		}
		r.rendered[key] = rendered
	}
	// A number is taken as it was typed, so that the revision 1.10 is not 1.1.
	text := func(key string) string {
		value, isText := r.rendered[key].(string)
		if isText || r.rendered[key] == nil {
			return value
		}
		return fields[key].Value
	}
	for _, kind := range []string{fromHub, fromGit, fromLocal, fromTarball} {
		if text(kind) == "" {
			continue
		}
		if r.kind != "" {
			return invalid("one package has both "+r.kind+" and "+kind, "start each package with a dash")
		}
		r.kind, r.address, r.written = kind, text(kind), fields[kind].Value
	}
	if r.kind == "" {
		return invalid("a package has none of the keys package, git, local and tarball",
			"add one; for a private package, give its URL as git")
	}
	for key := range fields {
		_, known := defaults[r.kind][key]
		if !known && key != r.kind && key != "name" {
			return invalid("the key "+key+" does not go with "+r.kind,
				"package takes version and install_prerelease; git takes revision, subdirectory and warn-unpinned")
		}
	}
	r.revision, r.subdirectory, r.name = text("revision"), text("subdirectory"), text("name")
	r.prerelease = isTrue(text("install_prerelease"))
	if r.kind != fromHub {
		return r, nil
	}
	if !hubName().MatchString(r.address) {
		return invalid(r.written+" is not the name of a hub package", "write it with its owner, as in dbt-labs/dbt_utils")
	}
	list, isList := r.rendered["version"].([]any)
	if !isList {
		list = []any{text("version")}
	}
	for _, value := range list {
		conditions, _ := value.(string)
		r.versions = append(r.versions, strings.Split(conditions, ",")...)
	}
	for _, condition := range r.versions {
		_, ok := parseBound(condition)
		if !ok {
			return invalid(r.written+" has no valid version", versionHint)
		}
	}
	if len(r.versions) == 0 {
		return invalid(r.written+" has no version", versionHint)
	}
	return r, nil
}

const versionHint = `write three numbers, as in version: 1.3.0, or a range, as in version: [">=1.0.0", "<2.0.0"]`

// isTrue reads a boolean as dbt's YAML does.
func isTrue(text string) bool {
	text = strings.ToLower(text)
	return text == "true" || text == "yes" || text == "on"
}

// render expands the Jinja in a value of YAML. It may call env_var, and var with a default.
func render(ctx context.Context, at request, value any) (any, error) {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			rendered, err := render(ctx, at, item)
			if err != nil {
				return nil, err
			}
			list[i] = rendered
		}
		return list, nil
	case string:
		if jinja.Plain(value) {
			return value, nil
		}
		template, err := jinja.Parse(at.file, at.line, value)
		if err != nil {
			return nil, err
		}
		output, err := template.Render(ctx, templateNames)
		return output.Text, err
	}
	return value, nil
}

func templateNames(function string) (jinja.Value, bool) {
	if function != "env_var" && function != "var" {
		return nil, false
	}
	return jinja.NewFunc(function, "name default?", func(c *jinja.Call) (jinja.Value, error) {
		name, _ := c.Args[0].(string)
		value, isSet := os.LookupEnv(name)
		if isSet && function == "env_var" {
			return value, nil
		}
		if c.Has(1) {
			return c.Args[1], nil
		}
		return nil, diag.Errorf(diag.InputMissing, "%s(%q) has no value", function, name).
			WithHint("give the call a default, or use env_var and set the variable")
	}), true
}
