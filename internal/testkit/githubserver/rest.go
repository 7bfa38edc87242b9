package githubserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	api "github.com/google/go-github/v60/github"
)

const (
	repoPath = "/api/v3/repos/" + Repository
	maxBody  = 65536
)

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(route string, handler http.HandlerFunc) {
		method, path, _ := strings.Cut(route, " ")
		mux.HandleFunc(method+" "+repoPath+path, handler)
	}
	onPull := func(route string, handler func(http.ResponseWriter, *http.Request, Pull)) {
		handle(route, func(w http.ResponseWriter, r *http.Request) {
			number, _ := strconv.Atoi(r.PathValue("number"))
			if p, ok := s.pulls[number]; ok {
				handler(w, r, p)
			} else {
				refuse(w, http.StatusNotFound, "Not Found")
			}
		})
	}
	onComment := func(route string, kind Kind, handler func(http.ResponseWriter, *http.Request, *Comment)) {
		handle(route, func(w http.ResponseWriter, r *http.Request) {
			id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
			if c := s.comment(id); c != nil && c.Kind == kind {
				handler(w, r, c)
			} else {
				refuse(w, http.StatusNotFound, "Not Found")
			}
		})
	}
	mux.HandleFunc("GET /api/v3/user", getUser)
	mux.HandleFunc("POST /api/graphql", s.graphQL)
	handle("GET /git/ref/{ref...}", s.getRef)
	handle("GET /collaborators/{login}/permission", getPermission)
	handle("GET /issues", s.listIssues)
	handle("POST /issues", s.createIssue)
	onPull("GET /pulls/{number}", s.getPull)
	onPull("GET /issues/{number}/comments", s.list(Timeline))
	onPull("GET /pulls/{number}/comments", s.list(Inline))
	onPull("GET /pulls/{number}/reviews", s.list(Review))
	onPull("POST /issues/{number}/comments", s.createComment)
	onPull("POST /pulls/{number}/reviews", s.createReview)
	onComment("PATCH /issues/comments/{id}", Timeline, editComment)
	onComment("PATCH /pulls/comments/{id}", Inline, editComment)
	onComment("GET /pulls/comments/{id}/reactions", Inline, listReactions)
	onComment("DELETE /issues/comments/{id}", Timeline, func(w http.ResponseWriter, _ *http.Request, c *Comment) {
		s.remove(c.ID)
		w.WriteHeader(http.StatusNoContent)
	})
	return mux
}

func user(login string) *api.User {
	if strings.HasSuffix(login, "[bot]") {
		return &api.User{Login: &login, Type: new("Bot")}
	}
	return &api.User{Login: &login, Type: new("User")}
}

func getUser(w http.ResponseWriter, r *http.Request) {
	if who := user(caller(r).login); who.GetType() == "User" {
		reply(w, http.StatusOK, who)
	} else {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	}
}

func getPermission(w http.ResponseWriter, r *http.Request) {
	if caller(r).login == "" {
		refuse(w, http.StatusUnauthorized, "Requires authentication")
		return
	}
	// Everyone can read a public repository.
	permission := "read"
	if r.PathValue("login") == Maintainer {
		permission = "write"
	}
	reply(w, http.StatusOK, api.RepositoryPermissionLevel{Permission: &permission})
}

func (s *Server) getRef(w http.ResponseWriter, r *http.Request) {
	if commit, err := s.git("rev-parse", "--verify", "refs/"+r.PathValue("ref")); err == nil {
		reply(w, http.StatusOK, api.Reference{Object: &api.GitObject{SHA: &commit}})
	} else {
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

// PullRequest is a pull request as the API and the Actions events give it. Its
// base is the merge base, which is as far behind the branch as GitHub's can be.
func (s *Server) PullRequest(p Pull) *api.PullRequest {
	head, _ := s.git("rev-parse", "--verify", fmt.Sprintf("refs/pull/%d/head", p.Number))
	base, _ := s.git("merge-base", p.base(), head)
	state := "open"
	if p.Closed {
		state = "closed"
	}
	return &api.PullRequest{
		Number: &p.Number, Title: &p.Title, Body: &p.Body, User: user(p.Author), State: &state, Draft: &p.Draft,
		Head: &api.PullRequestBranch{SHA: &head}, Base: &api.PullRequestBranch{SHA: &base, Ref: new(p.base())},
	}
}

func (s *Server) getPull(w http.ResponseWriter, r *http.Request, p Pull) {
	pull := s.PullRequest(p)
	if !strings.Contains(r.Header.Get("Accept"), "diff") {
		reply(w, http.StatusOK, pull)
		return
	}
	patch, _ := s.git("diff", "--no-color", pull.GetBase().GetSHA(), pull.GetHead().GetSHA())
	if strings.Count("\n"+patch, "\ndiff --git ") > 300 || strings.Count(patch, "\n") > 20000 {
		refuse(w, http.StatusNotAcceptable, "Sorry, the diff exceeded the maximum size")
		return
	}
	fmt.Fprintln(w, patch)
}

// wireComment has the fields of all three kinds.
type wireComment struct {
	ID           int64          `json:"id"`
	User         *api.User      `json:"user"`
	Body         string         `json:"body"`
	CreatedAt    api.Timestamp  `json:"created_at,omitzero"`
	SubmittedAt  api.Timestamp  `json:"submitted_at,omitzero"`
	Path         string         `json:"path,omitempty"`
	Line         int            `json:"line,omitempty"`
	OriginalLine int            `json:"original_line,omitempty"`
	InReplyTo    int64          `json:"in_reply_to_id,omitempty"`
	Reactions    map[string]int `json:"reactions,omitempty"`
}

func (c Comment) wire() wireComment {
	w := wireComment{ID: c.ID, User: user(c.Author), Body: c.Body, Path: c.Path, Line: c.Line, OriginalLine: c.Line, InReplyTo: c.ReplyTo, Reactions: map[string]int{}}
	if c.Kind == Review {
		w.SubmittedAt.Time = timeOf(c.ID)
	} else {
		w.CreatedAt.Time = timeOf(c.ID)
	}
	for _, reaction := range c.Reactions {
		w.Reactions[reaction.Content]++
	}
	return w
}

func (s *Server) list(kind Kind) func(http.ResponseWriter, *http.Request, Pull) {
	return func(w http.ResponseWriter, r *http.Request, p Pull) {
		var comments []wireComment
		for _, c := range s.listed(p.Number, kind) {
			comments = append(comments, c.wire())
		}
		replyPage(w, r, comments)
	}
}

// acceptBody refuses a body that is empty or too long.
func acceptBody(w http.ResponseWriter, body string) bool {
	ok := body != "" && utf8.RuneCountInString(body) <= maxBody
	if !ok {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed", "Body is blank or too long (maximum is 65536 characters)")
	}
	return ok
}

func (s *Server) createComment(w http.ResponseWriter, r *http.Request, p Pull) {
	if sent, ok := decode[api.IssueComment](w, r); ok && acceptBody(w, sent.GetBody()) {
		reply(w, http.StatusCreated, s.add(Comment{Kind: Timeline, Pull: p.Number, Author: caller(r).login, Body: sent.GetBody()}).wire())
	}
}

func editComment(w http.ResponseWriter, r *http.Request, c *Comment) {
	if sent, ok := decode[api.IssueComment](w, r); ok && acceptBody(w, sent.GetBody()) {
		c.Body = sent.GetBody()
		reply(w, http.StatusOK, c.wire())
	}
}

func listReactions(w http.ResponseWriter, r *http.Request, c *Comment) {
	var reactions []api.Reaction
	for _, reaction := range c.Reactions {
		reactions = append(reactions, api.Reaction{ID: &reaction.ID, User: user(reaction.Login), Content: &reaction.Content})
	}
	replyPage(w, r, reactions)
}

func (s *Server) wireIssue(issue *Issue) api.Issue {
	state := "open"
	if issue.ClosedAs != "" {
		state = "closed"
	}
	link := fmt.Sprintf("%s/%s/issues/%d", s.URL, Repository, issue.Number)
	return api.Issue{Number: &issue.Number, Title: &issue.Title, Body: &issue.Body, User: user(issue.Author), State: &state, StateReason: &issue.ClosedAs, HTMLURL: &link}
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) {
	state, creator := r.URL.Query().Get("state"), r.URL.Query().Get("creator")
	var issues []api.Issue
	for _, issue := range slices.Backward(s.issues) {
		if wire := s.wireIssue(issue); (state == "all" || state == wire.GetState()) && (creator == "" || creator == issue.Author) {
			issues = append(issues, wire)
		}
	}
	replyPage(w, r, issues)
}

func (s *Server) createIssue(w http.ResponseWriter, r *http.Request) {
	sent, ok := decode[api.IssueRequest](w, r)
	if !ok || !acceptBody(w, sent.GetBody()) {
		return
	}
	if utf8.RuneCountInString(sent.GetTitle()) > 256 {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed", "title is too long (maximum is 256 characters)")
		return
	}
	issue := &Issue{Number: firstIssue + len(s.issues), Title: sent.GetTitle(), Body: sent.GetBody(), Author: caller(r).login}
	s.issues = append(s.issues, issue)
	reply(w, http.StatusCreated, s.wireIssue(issue))
}
