package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/git-jin/git-jin/internal/sys/diag"
	"github.com/git-jin/git-jin/internal/sys/lazy"
	"github.com/git-jin/git-jin/internal/sys/ui"
)

// The library words its faults and gives them no types, so they are told apart by how they start.
const (
	unknownFlagError  = "flag provided but not defined: -"
	missingValueError = "flag needs an argument: "
)

// textMark keeps the library from taking an argument for a flag. No real argument can hold this byte.
const textMark = "\x00"

// The library's own -h prints at once, and so cannot answer with JSON.
func init() { cli.HelpFlag = nil }

// commandLine is the arguments, sorted out.
type commandLine struct {
	verb  *verb
	flags *cli.Command
	args  []string
	// fault is the library's error, if it stopped at a flag.
	fault error
}

// parse finds the verb, its flags and its arguments. It runs nothing.
func parse(ctx context.Context, words []string) *commandLine {
	words = slices.Clone(words)
	for i, word := range words {
		if isDashedText(word) && parseMarked(ctx, words[:i]).waitingFlag() == nil {
			words[i] = textMark + word
		}
	}
	return parseMarked(ctx, words)
}

func parseMarked(ctx context.Context, words []string) *commandLine {
	line := &commandLine{}
	root := line.command(rootVerb())
	root.Flags, root.HideHelp, root.ErrWriter = commonFlags(), true, io.Discard
	line.fault = root.Run(ctx, append([]string{root.Name}, words...))
	for _, arg := range line.flags.Args().Slice() {
		line.args = append(line.args, strings.TrimPrefix(arg, textMark))
	}
	return line
}

// command declares a verb to the library. Whichever command the library arrives at records itself in l.
func (l *commandLine) command(v *verb) *cli.Command {
	command := &cli.Command{Name: v.name, Aliases: v.aliases, Flags: v.flags, DisableSliceFlagSeparator: true}
	command.Action = func(context.Context, *cli.Command) error {
		l.verb, l.flags = v, command
		return nil
	}
	command.OnUsageError = func(_ context.Context, _ *cli.Command, err error, _ bool) error {
		l.verb, l.flags = v, command
		return err
	}
	for _, sub := range v.sub {
		command.Commands = append(command.Commands, l.command(sub))
	}
	return command
}

// isDashedText is true for what only starts like a flag, such as SQL that opens with a comment.
func isDashedText(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return strings.HasPrefix(strings.TrimSpace(name), "-") && strings.ContainsAny(name, " \t\n")
}

func (l *commandLine) name() string { return l.flags.FullName() }

// isBare is true for a line that names no verb.
func (l *commandLine) isBare() bool { return l.flags == l.flags.Root() }

// waitingFlag is the flag that ends the line and lacks its value, or nil.
func (l *commandLine) waitingFlag() cli.Flag {
	if l.fault == nil {
		return nil
	}
	spelling, waiting := strings.CutPrefix(l.fault.Error(), missingValueError)
	for _, f := range l.verb.flags {
		if waiting && slices.Contains(f.Names(), strings.TrimLeft(spelling, "-")) {
			return f
		}
	}
	return nil
}

// checkWords refuses a verb or a flag that does not exist, and a flag's missing or wrong value.
func (l *commandLine) checkWords() error {
	if l.verb.run == nil && len(l.args) > 0 {
		fault := l.usage("%s has no verb %q", l.name(), l.args[0])
		if near := diag.Nearest(l.args[0], verbNames(l.verb.sub)); near != "" {
			fault = fault.WithHint("did you mean `%s %s`?", l.name(), near)
		}
		return fault
	}
	if l.fault == nil {
		return nil
	}
	if f := l.waitingFlag(); f != nil {
		return l.usage("--%s needs a value", f.Names()[0])
	}
	if name, unknown := strings.CutPrefix(l.fault.Error(), unknownFlagError); unknown {
		return l.unknownFlag(name)
	}
	if part := wrongValueError().FindStringSubmatch(l.fault.Error()); part != nil {
		return l.usage("%s is no value for --%s", part[1], part[2])
	}
	return l.usage("%v", l.fault)
}

var wrongValueError = lazy.Regexp(`^invalid value (".*?") for flag -([\w-]+)`)

func (l *commandLine) unknownFlag(name string) error {
	fault := l.usage("%s has no flag %s", l.name(), cli.FlagNamePrefixer([]string{name}, ""))
	var names []string
	for _, f := range l.verb.allFlags() {
		names = append(names, f.Names()[0])
	}
	if near := diag.Nearest(name, names); near != "" {
		fault = fault.WithHint("did you mean --%s?", near)
	}
	return fault
}

// checkCount holds the arguments to the verb's spelling of them.
func (l *commandLine) checkCount() error {
	if l.verb.run == nil {
		return l.usage("%s needs one of: %s", l.name(), ui.Some(verbNames(l.verb.sub), 10))
	}
	words, given := strings.Fields(l.verb.args), len(l.args)
	if given < len(words) && !strings.Contains(strings.Join(words[:given+1], " "), "[") {
		return l.usage("%s needs %s", l.name(), strings.TrimSuffix(words[given], "..."))
	}
	if given > len(words) && !strings.Contains(l.verb.args, "...") {
		spelling := strings.TrimSpace(l.name() + " " + l.verb.args)
		return l.usage("%q is one argument too many for `%s`", l.args[len(words)], spelling)
	}
	return nil
}

func (l *commandLine) usage(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Usage, format, args...).WithHint("see `%s -h`", l.name())
}
