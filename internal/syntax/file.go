// Package syntax parses source files and keeps the facts that a review needs.
package syntax

// Language is a language that has a parser. The empty one is plain text.
type Language string

// A File is what parsing found in one source file. Lines count from 1.
type File struct {
	Language   Language
	Symbols    []Symbol
	Imports    []string
	Directives []Directive
	// Errors is where the file doesn't parse.
	Errors []Error
}

// A Symbol is a named declaration.
type Symbol struct {
	// Name is the bare name; Qualified includes what encloses it ("Cart.Total").
	Name, Qualified    string
	StartLine, EndLine int
	Signature          string
}

// An Error is a place that doesn't parse.
type Error struct {
	Line    int
	Message string
}

// A Directive switches a linter off for some lines.
type Directive struct {
	// Tool is the linter that reads it, in lower case: "eslint", "golangci-lint".
	Tool string
	// Rules are those that it names; none for a blanket directive.
	Rules []string
	// Line is where it stands, and Text what it says.
	Line int
	Text string
	// From and To are the lines that it covers, inclusive.
	From, To int
}

// Enclosing returns the qualified name of the innermost symbol around a line,
// or "". A nil File has no symbols.
func (f *File) Enclosing(line int) string {
	if f == nil {
		return ""
	}
	name, size := "", -1
	for _, s := range f.Symbols {
		if s.StartLine <= line && line <= s.EndLine && (size < 0 || s.EndLine-s.StartLine <= size) {
			name, size = s.Qualified, s.EndLine-s.StartLine
		}
	}
	return name
}
