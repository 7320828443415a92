package ghaction

import (
	"context"
	_ "embed" // for the workflow
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/git-jin/git-jin/afs"
	"github.com/git-jin/git-jin/internal/ingest/upstream"
	"github.com/git-jin/git-jin/internal/share/release"
	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/objects"
	"github.com/git-jin/git-jin/internal/tenant"
)

//go:embed workflow.yml
var workflowText string

// layout is what varies between workflows.
type layout struct {
	Uses, Branch, DLZ string
	// Path is the AFS's folder in the workspace. It is empty where the AFS is the workspace.
	Path      string
	Upstreams []checkout
	// Store is empty where releases go to GitHub. Bucket is true if it needs credentials.
	Store  string
	Bucket bool
	// SIS is true where a schedule publishes the edits of a shared SIS.
	SIS bool
}

// checkout is another repository, and its folder in the workspace.
type checkout struct{ Repository, Path string }

func (l layout) render() ([]byte, error) {
	if l.Path != "" && strings.HasPrefix(l.Uses, "./") {
		l.Uses = "./" + path.Join(l.Path, l.Uses)
	}
	workflow, err := template.New("workflow").Delims("<<", ">>").Parse(workflowText)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = workflow.Execute(&text, l)
	return []byte(text.String()), err
}

// setStore sends the releases to a bucket or a folder. It returns what is left to a person.
func (l *layout) setStore(address string) (toDo []string, err error) {
	if address == "" || strings.EqualFold(address, release.OnGitHub) {
		return nil, nil
	}
	at, err := objects.Parse(address)
	if err != nil {
		return nil, err
	}
	if strings.Contains(address, "${{") || at.Bucket == "" && !path.IsAbs(at.Folder) {
		return nil, diag.Errorf(diag.Usage, "%q cannot stand in the workflow as a store", address).
			WithHint("give --store s3://BUCKET/PREFIX, a folder's absolute path on your own runners, or github")
	}
	l.Store, l.Bucket = address, at.Bucket != ""
	toDo = []string{"In the workflow, set runs-on to a runner of your own that has the folder " + at.Folder + "."}
	if l.Bucket {
		toDo = []string{
			"On GitHub, add the secrets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: keys that may write to the store.",
			"Set the repository's variable AWS_REGION, or AWS_ENDPOINT_URL for another server than Amazon's.",
		}
	}
	return append(toDo, "In each clone that downloads, set jin.store to "+address+"."), nil
}

// addUpstreams checks out each repository that a seam reads where seams.yml expects it.
// It returns what is left to a person.
func (l *layout) addUpstreams(ctx context.Context, t *tenant.Tenant, c *afs.Contract) (toDo []string) {
	if c.Seams == nil {
		return nil
	}
	l.Path = afsFolder(c.Seams.Reads)
	for _, read := range c.Seams.Reads {
		folder := path.Join(l.Path, read.Repo)
		if path.IsAbs(read.Repo) || strings.Contains(read.Repo, "${{") {
			toDo = append(toDo, "In seams.yml, give the read "+read.ID+" a plain relative repo, "+
				"and run this again with --force.")
			continue
		}
		listed := slices.ContainsFunc(l.Upstreams, func(u checkout) bool { return u.Path == folder })
		if listed || folder == path.Clean(l.Path) {
			continue
		}
		repository := release.RepositoryAt(ctx, upstream.Path(ctx, t, read))
		if repository == "" {
			variable := "SEAM_" + strings.ToUpper(strings.ReplaceAll(read.ID, "-", "_")) + "_REPOSITORY"
			repository = "${{ vars." + variable + " }}"
			toDo = append(toDo, "On GitHub, set the repository's variable "+variable+
				" to the OWNER/NAME of "+read.Repo+".")
		}
		l.Upstreams = append(l.Upstreams, checkout{Repository: repository, Path: folder})
	}
	if len(l.Upstreams) > 0 {
		toDo = append(toDo, "If a seam's repository is private, add the secret SEAM_TOKEN on GitHub: "+
			"a token that may read it.")
	}
	return toDo
}

// afsFolder is deep enough that every read's relative path stays in the workspace, as actions/checkout demands.
func afsFolder(reads []*afs.SeamRead) string {
	depth := 0
	var taken []string
	for _, read := range reads {
		steps := strings.Split(path.Clean(read.Repo), "/")
		named := slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return step == ".." })
		depth = max(depth, len(steps)-len(named))
		taken = append(taken, named[:min(1, len(named))]...)
	}
	name := "afs"
	for slices.Contains(taken, name) {
		name = "own-" + name
	}
	return path.Join(slices.Repeat([]string{name}, depth)...)
}
