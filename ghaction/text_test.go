package ghaction

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/git-jin/git-jin/internal/sys/diag"
)

func TestPageIsCutBetweenRowsAndSaysSo(t *testing.T) {
	var p page
	p.say("## Title")
	p.add("| a |\n|---|" + strings.Repeat("\n| Zürich |", 500))
	p.say("The end.")
	whole := p.within(1<<20, "")
	for limit := 200; limit < len(whole); limit += 7 {
		cut := p.within(limit, "See the rest.")
		kept, notice, _ := strings.Cut(cut, "\n*Cut here")
		if len(cut) > limit || !utf8.ValidString(cut) || !strings.HasPrefix(whole, kept) || !strings.HasSuffix(kept, "\n") || !strings.Contains(notice, "left out") {
			t.Fatalf("within %d bytes: %q", limit, cut)
		}
	}
	if !strings.HasSuffix(p.within(len(whole), ""), "The end.\n") {
		t.Fatal("a page that fits was cut")
	}
}

func TestPageMakesNoMentionsOrLinks(t *testing.T) {
	var p page
	p.say("## 1 %s", "@all @acme/team #12 GH-3 www.example.org https://example.org")
	if got, want := strings.ReplaceAll(p[0], "\u200b", "^"), `## 1 @^all @^acme/team \#^12 GH-^3 www^.example.org https:^//example.org`; got != want {
		t.Fatalf("got %s", got)
	}
}

func TestAnnotationsAreEscapedAndFew(t *testing.T) {
	var faults diag.List
	for i := range 12 {
		faults.Add(diag.Errorf(diag.ModelFailure, "100%%\r\n::x ##[y] secret-token").At("a,b:c.sql", i+1))
	}
	var log strings.Builder
	annotate(&log, (&runner{secrets: []string{"secret-token"}}).printable(faults))
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	const first = "::error file=a%2Cb%3Ac.sql,line=1,title=MODEL_FAILURE::100%25%0D%0A: :x ## [y] *** [MODEL_FAILURE]"
	if len(lines) != 10 || lines[0] != first || !strings.HasPrefix(lines[9], "::error::3 ") {
		t.Fatal(log.String())
	}
}

func TestOutputOfSeveralLinesIsABlock(t *testing.T) {
	r := &runner{outputFile: filepath.Join(t.TempDir(), "outputs")}
	if err := r.setOutput("kls-path", "a\ndigest=planted"); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(r.outputFile)
	end := regexp.MustCompile(`\w{20,}`).Find(written)
	if string(written) != fmt.Sprintf("kls-path<<%s\na\ndigest=planted\n%[1]s\n", end) {
		t.Fatalf("%q", written)
	}
}
