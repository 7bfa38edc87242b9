package tree

import (
	"context"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"review/internal/text"
)

// Map is a Tree held in memory: contents by path.
type Map map[string]string

// Read implements Tree.
func (m Map) Read(path string) ([]byte, error) {
	content, ok := m[path]
	if !ok {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return []byte(content), nil
}

// List implements Tree.
func (m Map) List(dir string) ([]string, error) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(path string) bool {
		return dir != "" && !strings.HasPrefix(path, dir+"/")
	}), nil
}

// Search implements Tree.
func (m Map) Search(_ context.Context, query Query) ([]Match, error) {
	patterns := slices.Clone(query.Patterns)
	if !query.Regexp {
		for i, pattern := range patterns {
			patterns[i] = regexp.QuoteMeta(pattern)
		}
	}
	expr := "(?:" + strings.Join(patterns, "|") + ")"
	if query.Word {
		expr = `(?:^|\W)` + expr + `(?:\W|$)`
	}
	re, err := regexp.Compile(expr)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	var found []Match
	for _, path := range slices.Sorted(maps.Keys(m)) {
		if len(query.Globs) > 0 && !slices.ContainsFunc(query.Globs, func(glob string) bool { return Matches(glob, path) }) {
			continue
		}
		for i, line := range text.Lines(m[path]) {
			if !re.MatchString(line) {
				continue
			}
			if found = append(found, Match{path, i + 1, line}); len(found) == query.Limit {
				return found, nil
			}
		}
	}
	return found, nil
}

// Matches reads a glob as .gitignore does: without an inner slash it matches at
// any depth, and a folder stands for everything in it.
func Matches(glob, path string) bool {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
}
