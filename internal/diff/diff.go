// Package diff reads unified diffs into files, hunks and numbered lines.
package diff

import "iter"

// Status is what a change did to a file.
type Status string

// The statuses.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
	Copied   Status = "copied"
)

// Mode is a git file mode; empty when the patch doesn't say.
type Mode string

// The modes.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
)

// A File is the change to one path.
type File struct {
	// Path is the name at head, or at base for a deleted file. OldPath is the
	// name at base, and empty for an added file. Neither has a prefix or quotes.
	Path, OldPath    string
	Status           Status
	Binary           bool
	OldMode, NewMode Mode
	Hunks            []Hunk
}

// A Hunk is a run of changed lines with their context.
type Hunk struct {
	OldStart, OldLines int
	NewStart, NewLines int
	// Section is the text after the hunk's second "@@".
	Section string
	Lines   []Line
}

// Kind is a line's marker in a diff.
type Kind byte

// The kinds of line.
const (
	Context Kind = ' '
	Add     Kind = '+'
	Remove  Kind = '-'
)

// A Line is one line of a hunk.
type Line struct {
	Kind Kind
	// Old and New are its numbers at base and head, 0 on a side that lacks it.
	Old, New int
	// Text has neither the marker nor the line ending (LF or CRLF).
	Text string
}

// Lines yields the file's lines of one kind, in order.
func (f *File) Lines(kind Kind) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				if line.Kind == kind && !yield(line) {
					return
				}
			}
		}
	}
}

// Count is the number of the file's lines of one kind.
func (f *File) Count(kind Kind) int {
	n := 0
	for range f.Lines(kind) {
		n++
	}
	return n
}

// HunkAt finds the hunk that shows a line of the head.
func (f *File) HunkAt(headLine int) (Hunk, bool) {
	for _, hunk := range f.Hunks {
		if headLine >= hunk.NewStart && headLine < hunk.NewStart+hunk.NewLines {
			return hunk, true
		}
	}
	return Hunk{}, false
}
