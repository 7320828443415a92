package diag

import "fmt"

// Question is the part of a fault that a form can put to the person who brought a file.
// A hint says the same in the words of a terminal.
type Question struct {
	// Text is empty where the fault is a refusal. Its choices are then for a file that is right after all.
	Text string
	// About names the file to which an answer applies, where that is not the fault's own.
	About   string
	Choices []Choice
}

// Choice is one answer to a question.
type Choice struct {
	Label   string
	Options []Option
}

// Option is a value for one of pin's options, which are named like its flags.
type Option struct {
	Key string `json:"key"`
	// Of is the column, sheet or row that the value is for, if any.
	Of    string `json:"of,omitempty"`
	Value string `json:"value"`

	// Prompt is set where the person gives the value, and Value is then only a proposal.
	Prompt   string `json:"prompt,omitempty"`
	Optional bool   `json:"optional,omitempty"`
	// Picks are the only values allowed, if there are any. Examples are values that others may join.
	Picks    []Pick   `json:"picks,omitempty"`
	Examples []string `json:"-"`
}

// Pick is a value to choose, with what it means.
type Pick struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Ask makes the fault a question.
func (e *Error) Ask(format string, args ...any) *Error {
	e.Question.Text = fmt.Sprintf(format, args...)
	return e
}

// Offer adds a choice that settles the fault.
func (e *Error) Offer(label string, options ...Option) *Error {
	e.Question.Choices = append(e.Question.Choices, Choice{label, options})
	return e
}

// Set is an option with a fixed value.
func Set(key string, value any) Option { return Option{Key: key, Value: fmt.Sprint(value)} }

// Fill is an option whose value the person types.
func Fill(key, prompt string, examples ...string) Option {
	return Option{Key: key, Prompt: prompt, Examples: examples}
}

// Among is an option whose value the person chooses.
func Among(key, prompt string, values ...string) Option {
	option := Option{Key: key, Prompt: prompt}
	for _, value := range values {
		option.Picks = append(option.Picks, Pick{value, value})
	}
	return option
}

// For names the column, sheet or row that the option is for.
func (o Option) For(of string) Option {
	o.Of = of
	return o
}

// Proposing gives the value with which a field starts.
func (o Option) Proposing(value string) Option {
	o.Value = value
	return o
}
