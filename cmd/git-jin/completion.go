package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/sys/lazy"
)

// The scripts know no verb. They ask `git-jin complete`, so none goes stale.
//
//go:embed shell
var shellScripts embed.FS

func init() {
	register(&verb{
		name: "completion", group: groupUpkeep, args: "bash|zsh|fish",
		summary: "Print the script with which a shell completes `git jin`",
		about: "`make install` and the packages put these scripts in place already. They complete verbs, flags,\n" +
			"files, commits, channels, models and notes, after `git jin` and after `git-jin`.",
		examples: []string{
			"git jin completion bash > ~/.local/share/bash-completion/completions/git-jin",
			"git jin completion zsh > /usr/local/share/zsh/site-functions/_git-jin",
			"git jin completion fish > ~/.config/fish/conf.d/git-jin.fish",
		},
		run: runCompletion,
	})
	register(&verb{
		name: "complete", group: groupUpkeep, args: "[WORD...]", hidden: true,
		summary:  "List what the last word can become",
		about:    `The first line is "files" or "words". Each further line is a word, a tab and what it means.`,
		examples: []string{"git jin complete -- note s"},
		run: func(c *call) error {
			found := c.complete(c.args)
			c.result(found, func() { fmt.Fprint(c.out, found) })
			return nil
		},
	})
}

func runCompletion(c *call) error {
	script, err := shellScripts.ReadFile("shell/git-jin." + c.arg(0))
	if err != nil {
		return c.usage("there is completion for bash, zsh and fish, not for %q", c.arg(0))
	}
	c.result(struct {
		Script string `json:"script"`
	}{string(script)}, func() { fmt.Fprint(c.out, string(script)) })
	return nil
}

// offer is what a word can become: a file, which the shell looks for, or one of some words.
type offer struct {
	Files bool        `json:"files"`
	Words []candidate `json:"words"`
}

type candidate struct {
	Word    string `json:"word"`
	Meaning string `json:"meaning"`
}

func (o offer) String() string {
	if o.Files {
		return "files\n"
	}
	var b strings.Builder
	b.WriteString("words\n")
	for _, w := range o.Words {
		fmt.Fprintf(&b, "%s\t%s\n", w.Word, w.Meaning)
	}
	return b.String()
}

// plainWord needs no quotes. Others are not offered, since a colleague can name a branch `$(…)`.
var plainWord = lazy.Regexp(`^[\pL\pN_./+@-]+$`)

// complete takes the words after `git jin`, of which the last is the one being typed.
func (c *call) complete(words []string) offer {
	typed := ""
	if last := len(words) - 1; last >= 0 {
		words, typed = words[:last], words[last]
	}
	found := c.offerAfter(words, typed)
	found.Words = slices.DeleteFunc(found.Words, func(w candidate) bool {
		return !strings.HasPrefix(w.Word, typed) || !plainWord().MatchString(w.Word)
	})
	return found
}

func (c *call) offerAfter(words []string, typed string) offer {
	line := parse(c.ctx, words)
	if f := line.waitingFlag(); f != nil {
		return c.offerValue(f)
	}
	name := argumentName(line.verb.args, len(line.args))
	switch {
	case line.checkWords() != nil:
		return offer{}
	case strings.HasPrefix(typed, "-") && !slices.Contains(words, "--"):
		return offerFlags(line.verb)
	case len(line.verb.sub) > 0 && len(line.args) == 0:
		return offerVerbs(line.verb)
	case name == "VERB":
		return offerVerbs(parse(c.ctx, line.args).verb)
	}
	return c.offerNamed(name)
}

// argumentName is what a verb's args calls the i-th argument, or "".
func argumentName(args string, i int) string {
	names := strings.Fields(args)
	if strings.Contains(args, "...") {
		i = min(i, len(names)-1)
	}
	if i >= len(names) {
		return ""
	}
	return strings.Trim(names[i], "[].")
}

func offerVerbs(parent *verb) (found offer) {
	for _, v := range visible(parent.sub) {
		found.Words = append(found.Words, candidate{v.name, v.summary})
	}
	return found
}

func offerFlags(v *verb) (found offer) {
	for _, f := range v.allFlags() {
		found.Words = append(found.Words, candidate{"--" + f.Names()[0], describeFlags(f)[0].Usage})
	}
	return found
}

// listedChoices is how a flag's usage names all its values: "FORMAT is table, csv or json".
var listedChoices = lazy.Regexp(`[A-Z]+(?: is|:) ((?:[a-z]+, )*[a-z]+) or ([a-z]+)(?:$| \(default)`)

func (c *call) offerValue(f cli.Flag) offer {
	help := describeFlags(f)[0]
	if m := listedChoices().FindStringSubmatch(help.Usage); m != nil {
		return offerWords(append(strings.Split(m[1], ", "), m[2]))
	}
	if f.Names()[0] == "channel" {
		return c.offerNamed("CHANNEL")
	}
	return c.offerNamed(help.Spelling[strings.LastIndex(help.Spelling, " ")+1:])
}

func offerWords(words []string) (found offer) {
	for _, word := range words {
		found.Words = append(found.Words, candidate{Word: word})
	}
	return found
}
