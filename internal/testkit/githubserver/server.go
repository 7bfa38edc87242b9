// Package githubserver is a stand-in GitHub for tests. It serves one bare git
// repository and refuses what the real service refuses: a whole review for one
// bad anchor, an oversized body or diff, GET /user for a workflow's token.
// Lists come in pages, and faults and rate limits can be scripted.
package githubserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The repository's name, and the tokens that a new server knows.
const (
	Repository = "acme/shop"
	// WorkflowToken writes as github-actions[bot], and ReadOnlyToken is the same in a fork's run.
	WorkflowToken = "workflow-token"
	ReadOnlyToken = "read-only-token"
	// AppToken writes as gatekeeper[bot], and may resolve threads.
	AppToken = "app-token"
	// PersonalToken belongs to Maintainer.
	PersonalToken = "personal-token"
	// Maintainer has write access, and Triager can only read. Anyone else is a stranger.
	Maintainer = "maintainer"
	Triager    = "triager"
)

type identity struct {
	login            string
	writes, resolves bool
}

var identities = map[string]identity{
	WorkflowToken: {login: "github-actions[bot]", writes: true},
	ReadOnlyToken: {login: "github-actions[bot]"},
	AppToken:      {login: "gatekeeper[bot]", writes: true, resolves: true},
	PersonalToken: {login: Maintainer, writes: true, resolves: true},
}

// A Server is a running stand-in.
type Server struct {
	URL    string
	gitDir string

	mu       sync.Mutex
	pulls    map[int]Pull
	comments []*Comment
	issues   []*Issue
	faults   []*Fault
	requests []string
	lastID   int64
}

// A Fault answers in GitHub's place.
type Fault struct {
	// Request is a method and a part of a path, such as "POST /reviews".
	Request string
	// Skip is how many such requests pass first, and Times how many then fail; 0 is all.
	Skip, Times int
	Status      int
	Header      map[string]string
	Message     string
	// Applied carries the request out before failing, as a gateway timeout may.
	Applied bool
	// Run, if set, is called before the request is served, and the request doesn't fail.
	Run func()

	seen int
}

// New starts a server for the bare repository in gitDir, until the test ends.
func New(t testing.TB, gitDir string) *Server {
	t.Helper()
	s := &Server{gitDir: gitDir, pulls: map[int]Pull{}}
	server := httptest.NewServer(s.guard(t, s.routes()))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Env is what a process needs to use the server with a token.
func (s *Server) Env(token string) []string {
	return []string{"GITHUB_API_URL=" + s.URL + "/api/v3", "GITHUB_REPOSITORY=" + Repository, "GITHUB_TOKEN=" + token}
}

// Fail replaces the scripted faults.
func (s *Server) Fail(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
	for _, fault := range faults {
		s.faults = append(s.faults, &fault)
	}
}

// Requests returns each request since the last call, as a method and a path.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Writes is Requests without those that only read.
func (s *Server) Writes() []string {
	return slices.DeleteFunc(s.Requests(), func(request string) bool {
		return strings.HasPrefix(request, "GET ") || strings.HasSuffix(request, "/graphql")
	})
}

// guard logs a request, applies the faults, and checks the token.
func (s *Server) guard(t testing.TB, routes *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := routes.Handler(r); pattern == "" {
			t.Errorf("the stand-in GitHub has no %s %s", r.Method, r.URL.Path)
		}
		fault := s.faultFor(r)
		if fault != nil && fault.Run != nil {
			fault.Run()
			fault = nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		who := caller(r)
		switch {
		case fault != nil:
			if fault.Applied {
				routes.ServeHTTP(httptest.NewRecorder(), r)
			}
			for name, value := range fault.Header {
				w.Header().Set(name, value)
			}
			refuse(w, fault.Status, fault.Message)
		case who.login == "" && (r.Header.Get("Authorization") != "" || r.Method != http.MethodGet):
			refuse(w, http.StatusUnauthorized, "Bad credentials")
		case !who.writes && r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/graphql"):
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		default:
			routes.ServeHTTP(w, r)
		}
	}
}

func (s *Server) faultFor(r *http.Request) *Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, repoPath))
	for _, fault := range s.faults {
		method, part, _ := strings.Cut(fault.Request, " ")
		if method != r.Method || !strings.Contains(r.URL.Path, part) {
			continue
		}
		if fault.seen++; fault.seen > fault.Skip && (fault.Times == 0 || fault.seen <= fault.Skip+fault.Times) {
			return fault
		}
	}
	return nil
}

func caller(r *http.Request) identity {
	return identities[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func refuse(w http.ResponseWriter, status int, message string, details ...string) {
	reply(w, status, struct {
		Message string   `json:"message"`
		Errors  []string `json:"errors,omitempty"`
	}{message, details})
}

// decode reads a request's body, or refuses it.
func decode[T any](w http.ResponseWriter, r *http.Request) (T, bool) {
	var value T
	err := json.NewDecoder(r.Body).Decode(&value)
	if err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
	}
	return value, err == nil
}

// replyPage serves 30 items, or up to 100 on request, and links to the next page.
func replyPage[T any](w http.ResponseWriter, r *http.Request, items []T) {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	size = min(size, 100)
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	start, end := min((page-1)*size, len(items)), min(page*size, len(items))
	if end < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	reply(w, http.StatusOK, append([]T{}, items[start:end]...))
}

func (s *Server) git(args ...string) (string, error) {
	command := exec.Command("git", append([]string{"--git-dir", s.gitDir, "--literal-pathspecs", "-c", "diff.context=3", "-c", "diff.interHunkContext=0"}, args...)...)
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}

// nextID hands out IDs past 32 bits, as GitHub's are.
func (s *Server) nextID() int64 {
	s.lastID++
	return 3_000_000_000 + s.lastID
}

// timeOf is a clock that ticks a second with each ID.
func timeOf(id int64) time.Time {
	return time.Date(2026, time.January, 1, 0, 0, int(id-3_000_000_000), 0, time.UTC)
}
