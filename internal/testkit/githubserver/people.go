package githubserver

import (
	"cmp"
	"slices"
)

// A Pull is a pull request. Its head is refs/pull/NUMBER/head in the repository.
type Pull struct {
	Number              int
	Title, Body, Author string
	Draft, Closed       bool
	// Base is the branch to merge into; empty is main.
	Base string
}

func (p Pull) base() string { return cmp.Or(p.Base, "main") }

// Kind says where a comment stands.
type Kind string

// The kinds of comment.
const (
	Timeline Kind = "timeline"
	Inline   Kind = "inline"
	Review   Kind = "review"
)

// A Comment is a timeline comment, an inline comment or a review.
type Comment struct {
	ID           int64
	Kind         Kind
	Pull         int
	Author, Body string
	Commit       string
	// The rest is for inline comments. StartLine is 0 for one line.
	Path, Side      string
	StartLine, Line int
	ReplyTo         int64
	Resolved        bool
	Reactions       []Reaction
}

// A Reaction is an emoji on an inline comment, by GitHub's name for it.
type Reaction struct {
	ID             int64
	Login, Content string
}

// An Issue is an issue. ClosedAs is empty while it is open.
type Issue struct {
	Number              int
	Title, Body, Author string
	ClosedAs            string
}

// SetPull opens a pull request, or changes it.
func (s *Server) SetPull(p Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[p.Number] = p
}

// Add posts a comment as its author would, and returns its ID. A reply takes its thread's place.
func (s *Server) Add(c Comment) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if root := s.comment(c.ReplyTo); root != nil {
		c.Kind, c.Pull, c.Path, c.Line = Inline, root.Pull, root.Path, root.Line
	}
	return s.add(c).ID
}

func (s *Server) add(c Comment) *Comment {
	c.ID = s.nextID()
	s.comments = append(s.comments, &c)
	return &c
}

// Edit changes a comment.
func (s *Server) Edit(id int64, change func(*Comment)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.comment(id))
}

// Delete removes a comment.
func (s *Server) Delete(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(id)
}

func (s *Server) remove(id int64) {
	s.comments = slices.DeleteFunc(s.comments, func(c *Comment) bool { return c.ID == id })
}

// React adds a reaction, such as "+1", to an inline comment.
func (s *Server) React(id int64, login, content string) {
	s.Edit(id, func(c *Comment) { c.Reactions = append(c.Reactions, Reaction{s.nextID(), login, content}) })
}

// Comments returns a pull request's comments of one kind, oldest first.
func (s *Server) Comments(pull int, kind Kind) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed(pull, kind)
}

func (s *Server) listed(pull int, kind Kind) []Comment {
	var comments []Comment
	for _, c := range s.comments {
		if c.Pull == pull && c.Kind == kind {
			comments = append(comments, *c)
		}
	}
	return comments
}

func (s *Server) comment(id int64) *Comment {
	if i := slices.IndexFunc(s.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return s.comments[i]
	}
	return nil
}

// Issues returns the issues, oldest first.
func (s *Server) Issues() []Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	issues := make([]Issue, len(s.issues))
	for i, issue := range s.issues {
		issues[i] = *issue
	}
	return issues
}

// CloseIssue closes an issue as "completed" or "not_planned".
func (s *Server) CloseIssue(number int, as string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues[number-firstIssue].ClosedAs = as
}

const firstIssue = 1001
