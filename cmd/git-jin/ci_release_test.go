package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-jin/git-jin/internal/store/kls"
	"github.com/git-jin/git-jin/internal/sys/github/githubtest"
)

func TestCIReleasesWhatTheContractAllows(t *testing.T) {
	s := newSite(t)
	first := s.push()
	j := s.pushJob(first).run(0)
	r := s.released(first)
	built, err := kls.ReadManifest(s.path(j.checkout, "store/clinic_kls.duckdb"))
	s.must(err)
	released, err := kls.ParseManifest("manifest", s.asset(r, "clinic_kls.manifest.json").Content)
	s.must(err)
	s.holds("the outputs", j.outputs, "/store/clinic_kls.duckdb\n", "digest="+released.Digest+"\n", "/releases/tag/"+r.Tag+"\n")
	s.holds("the notes", r.Notes, "subset", "costs")

	private := built.Table("stays_raw")
	unreleased := []string{sitePatient, siteAmount, "only in private SQL", private.Digest, private.Fingerprint, built.Digest, githubtest.Token}
	s.holds("the whole KLS, as proof that a search of bytes finds them,", s.read(j.checkout+"/store/clinic_kls.duckdb"), sitePatient, "only in private SQL")
	for _, a := range r.Assets {
		s.write("assets/"+a.Name, string(a.Content))
		s.lacks(a.Name, string(a.Content), unreleased...)
	}
	s.lacks("the log and the notes", j.log+j.summary+j.outputs+r.Notes, unreleased...)
	journal := s.git(".", "--git-dir", s.remote, "log", "--patch", "jin-log")
	s.holds("the pushed journal", journal, `"tag":"`+r.Tag+`"`)
	s.lacks("the pushed journal", journal, sitePatient, githubtest.Token)

	// Compressed text would escape the search of the bytes, so the tables are listed too.
	reader, err := kls.Open(t.Context(), s.path("assets/clinic_kls.duckdb"), "")
	s.must(err)
	defer reader.Close()
	var facts string
	s.must(reader.Conn.QueryRowContext(t.Context(), `SELECT concat_ws(' ',
		(SELECT list(table_name || ' ' || table_type) FROM information_schema.tables WHERE table_schema <> '_clinic'),
		(SELECT list(name) FROM _clinic.models), (SELECT selection FROM _clinic.build), (SELECT list(cost) FROM costs))`).Scan(&facts))
	if facts != "[costs BASE TABLE] [costs] [costs] [8000.00, 40.00]" {
		t.Fatal(facts)
	}
	s.git("afs", "jin", "verify", s.path("assets/clinic_kls.duckdb"))

	before := len(s.state().Calls)
	s.holds("the outputs of a second run", j.run(0).outputs, "/releases/tag/"+r.Tag)
	if calls := s.state().Calls[before:]; slices.ContainsFunc(calls, func(call string) bool { return !strings.HasPrefix(call, "GET") }) {
		t.Fatalf("a second run wrote: %q", calls)
	}

	// The commit in between is released last, and must not become the latest.
	between := s.push()
	s.edit("afs/models/gold/costs.sql", "sum(cost)", "sum(cost) + 1")
	newest := s.push()
	s.pushJob(newest).run(0)
	s.holds("the notes", s.released(newest).Notes, "Since "+r.Tag, "8042.00")
	s.job("schedule", "refs/heads/main", between, payload{}).with("GITHUB_STEP_SUMMARY=", "GITHUB_OUTPUT=").run(0)
	s.released(between)
	if s.state().Latest != "kls-"+newest[:12] {
		t.Fatalf("the latest is %s", s.state().Latest)
	}
}

func TestCIRecoversFromAFaultAtAnyCall(t *testing.T) {
	s := newSite(t)
	commit := s.push()
	j := s.pushJob(commit)
	restart := func(fail func(int, string) githubtest.Fault) {
		s.With(func(state *githubtest.State) { state.Releases, state.Calls, state.Fail = nil, nil, fail })
	}
	j.run(0)
	// The last call only looks for drafts, so its failure is a warning. Each run leaves its draft to the next.
	calls := len(s.state().Calls)
	restart(nil)
	for broken := 1; broken <= calls; broken++ {
		if broken == 2 || broken == 3 {
			continue // these look for the release before, which only the notes need
		}
		s.With(func(state *githubtest.State) {
			state.Calls, state.Fail = nil, func(n int, _ string) githubtest.Fault {
				return map[bool]githubtest.Fault{true: githubtest.Forbidden}[n == broken]
			}
		})
		if broken == calls {
			j.run(0).wantAnnotation("::warning::drafts")
			continue
		}
		j.run(1).wantAnnotation("::error title=PUBLISH_FAILURE::")
		if slices.ContainsFunc(s.state().Releases, func(r *githubtest.Release) bool { return !r.Draft }) {
			t.Fatalf("published in spite of a fault at call %d", broken)
		}
	}
	s.With(func(state *githubtest.State) { state.Fail = nil })
	j.run(0)
	s.released(commit)

	// One run gets over a 502 that leaves a starter, and over a lost answer to each write.
	faults := map[string][]githubtest.Fault{"POST": {githubtest.LostAnswer, "", githubtest.BadGateway, githubtest.LostAnswer}, "PATCH": {githubtest.LostAnswer}}
	restart(func(_ int, call string) (fault githubtest.Fault) {
		if method, _, _ := strings.Cut(call, " "); len(faults[method]) > 0 {
			fault, faults[method] = faults[method][0], faults[method][1:]
		}
		return fault
	})
	j.run(0)
	s.released(commit)
}

func TestCIRefusesToRelease(t *testing.T) {
	s := newSite(t)
	commit := s.push()
	s.holds("a read-only run", s.pushJob(commit).with("GITHUB_TOKEN="+githubtest.ReadOnlyToken).run(1).log, "contents: write")
	s.job("pull_request_target", "refs/heads/main", commit, payload{}).run(1).wantAnnotation("::error title=NOT_PERMITTED::")
	s.holds("another branch", s.pushJob(commit).with("GITHUB_REF=refs/heads/topic").run(0).summary, "not released")

	s.With(func(state *githubtest.State) { state.Public = true })
	s.job("workflow_dispatch", "refs/heads/main", commit, payload{}).run(1).wantAnnotation("::error file=pipeline.yml,line=2,title=NOT_PERMITTED::this repository is public")
	s.With(func(state *githubtest.State) { state.Public = false })

	s.edit("afs/pipeline.yml", "[gold]", "[glod]")
	s.holds("a misspelt name", s.pushJob(s.push()).run(1).log, "did you mean gold?")
	s.edit("afs/pipeline.yml", "release: {tables: [glod]}\n", "")
	s.pushJob(s.push()).run(1).wantAnnotation("::error file=pipeline.yml,line=3,title=NOT_PERMITTED::the channel erp holds world data")
	if releases := s.state().Releases; len(releases) > 0 {
		t.Fatalf("released %s", releases[0].Tag)
	}
}

func TestCINamesChangedWorkflowsAsTheCauseOfARefusal(t *testing.T) {
	s := newSite(t)
	older := s.push()
	s.write("afs/.github/workflows/jin.yml", "name: changed\n")
	s.push()
	s.With(func(state *githubtest.State) { state.OldWorkflows = map[string]bool{older: true} })
	j := s.pushJob(older).run(1)
	s.holds("the log", j.log, ".github/workflows/ has changed", "`workflows: write`")
	s.lacks("the log", j.log, "contents: write")
}

func TestCIReleasesAnotherRepositoryWhole(t *testing.T) {
	s := newSite(t)
	s.edit("afs/pipeline.yml", "[gold]", "all")
	s.write("afs/models/kinds.sql", `SELECT 170141183460469231731687303715884105727::HUGEINT AS huge, [1::HUGEINT << 100, NULL] AS huges,
		INTERVAL '1 month 1 microsecond' AS span, '-0.0'::DOUBLE AS zero, 'nan'::FLOAT AS nan, 'b'::ENUM('a', 'b') AS choice, '0101'::BIT AS bits,
		{'a b': 'x, ''y''', 'n': 5::UHUGEINT} AS record, MAP {'k': [1.5]} AS pairs, [1, 2]::INT[2] AS fixed, '{"a":  1}'::JSON AS doc, NULL AS nothing,
		'\x00\xFF'::BLOB AS raw, 'infinity'::TIMESTAMP AS never, '2026-01-01 00:00:00.123456789'::TIMESTAMP_NS AS fine, '10:00:00+02'::TIMETZ AS clock,
		'2026-01-01 10:00:00+02'::TIMESTAMPTZ AS moment, union_value(n := 1)::UNION(n INT, s TEXT) AS either, '' AS "odd "" name",
		'00000000-0000-0000-0000-000000000001'::UUID AS id`)
	// A sum of floats depends on how its table is stored, and the file must hold the one that was built.
	s.write("afs/models/tenths.sql", "SELECT 0.1::DOUBLE AS tenth FROM range(20000)")
	s.write("afs/models/summed.sql", "{{ config(materialized='view') }} SELECT sum(tenth) AS total FROM tenths")
	commit := s.push()
	j := s.job("schedule", "refs/heads/trunk", commit, payload{"repository": payload{"default_branch": "trunk", "private": false}})
	s.git(j.checkout, "checkout", "--quiet", "-B", "main")
	j.with("GITHUB_REPOSITORY=acme/fleet", "GITHUB_SHA="+strings.Repeat("f", 40)).run(0, "--repository", githubtest.Repository)
	m, err := kls.ParseManifest("manifest", s.asset(s.released(commit), "clinic_kls.manifest.json").Content)
	s.must(err)
	s.holds("the outputs", j.outputs, "digest="+m.Digest)
	if len(m.Selection) > 0 || m.Table("erp.stays") == nil {
		t.Fatalf("a subset: %q", m.Selection)
	}
	s.write("whole.duckdb", string(s.asset(s.released(commit), "clinic_kls.duckdb").Content))
	s.git("afs", "jin", "verify", s.path("whole.duckdb"))
}

func TestDownload(t *testing.T) {
	s := newSite(t)
	first := s.push()
	s.git(".", "jin", "clone", "--no-dlz", s.remote, "reader")
	token := []string{"GH_TOKEN=" + githubtest.ReadOnlyToken}
	jin := func(code int, env []string, args ...string) string {
		t.Helper()
		return s.exec(code, "reader/afs", env, append([]string{"git", "jin"}, args...)...)
	}
	wantTotal := func(want string) {
		t.Helper()
		s.holds("the query", jin(0, nil, "query", "--format", "csv", "select sum(cost) from costs"), want)
	}
	s.holds("no release", jin(1, token, "download"), "has no release", "INPUT_MISSING")
	s.holds("sync with no release", jin(0, token, "sync"), "notice: acme/afs has no release")
	s.pushJob(first).run(0)
	s.holds("no token", jin(1, nil, "download"), "GH_TOKEN")
	s.holds("the download", jin(0, token, "download"), "Downloaded", "only the released tables: costs")
	s.holds("a trace of the released tables", jin(0, nil, "trace", "from costs"), "stops here", "stays_raw is not in this release")
	wantTotal("8040.00")
	s.holds("a second download", jin(0, []string{"GITHUB_TOKEN=" + githubtest.Token}, "download"), "already")

	s.edit("afs/models/gold/costs.sql", "sum(cost)", "sum(cost) + 1")
	second := s.push()
	s.With(func(state *githubtest.State) { state.Terse = true })
	s.pushJob(second).run(0, "--part-size", "30KB")
	s.push()
	s.holds("the hook", s.git("reader/afs", "pull", "--quiet"), "git jin download")
	s.holds("a commit with no release", jin(1, token, "download"), "git jin download "+second[:7])

	r := s.released(second)
	part, manifest := s.asset(r, "clinic_kls.duckdb.part002"), s.asset(r, "clinic_kls.manifest.json")
	for i, damage := range []func(){
		func() { part.Content = append([]byte{part.Content[0] + 1}, part.Content[1:]...) },
		func() { part.Name = "other" },
		func() { manifest.Content = manifest.Content[:100] },
		func() { manifest.Content = []byte(strings.Replace(string(manifest.Content), "Typed", "Tyred", 1)) },
		func() { manifest.Content = []byte(strings.ReplaceAll(string(manifest.Content), second, first)) },
	} {
		soundPart, soundManifest := *part, *manifest
		s.With(func(*githubtest.State) { damage() })
		s.holds(fmt.Sprint("damage ", i), jin(1, token, "download", second), "INTEGRITY_MISMATCH")
		s.With(func(*githubtest.State) { *part, *manifest = soundPart, soundManifest })
	}
	wantTotal("8040.00")

	s.git("reader/afs", "config", "credential.helper", "!echo username=me; echo password="+githubtest.PersonalToken+" #")
	s.holds("sync", jin(0, nil, "sync"), "the release of "+second[:7])
	wantTotal("8042.00")

	// With the DLZ at hand, make must not take the subset for a build of its own.
	s.git("reader/afs", "config", "jin.dlz", s.path("dlz"))
	jin(0, nil, "make")
	s.holds("the query", jin(0, nil, "query", "from stays_raw"), sitePatient)
}
