package change_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"review/internal/change"
	"review/internal/testkit/gitrepo"
)

func TestPatchFindsBothSides(t *testing.T) {
	r := gitrepo.New(t)
	before := files{"grown.go": "1\n2\n3\n4\n5\n", "shrunk.go": "a\nb\nc\nd\ne\nf\n", "gone.go": "gone\n", "old.go": "moved\n", "other.go": "other\n"}
	r.Commit("Start", before)
	r.Git("switch", "-qc", "topic")
	r.Git("rm", "-q", "gone.go")
	r.Git("mv", "old.go", "moved.go")
	after := files{"grown.go": "1\n2\n3\n4\n5\n6\n", "shrunk.go": "a\nb\nc\nd\ne\n", "new.go": "new\n", "moved.go": "moved\n", "other.go": "other\n"}
	r.Commit("Edit", after)
	patch := r.Git("diff", "main") + "\n"
	r.Write(files{".git/patch": patch})

	for _, step := range [][]string{{"status"}, {"switch", "-q", "main"}, {"apply", ".git/patch"}} {
		r.Git(step...)
		c := load(t, change.Options{Dir: r.Dir, Patch: strings.NewReader(patch)})
		for _, path := range append(change.Paths(c.Included()), "old.go", "other.go") {
			holds(t, c.Base.Tree, path, before[path])
			holds(t, c.Head.Tree, path, after[path])
		}
	}

	r.Write(files{"grown.go": "different\n"})
	c := load(t, change.Options{Dir: r.Dir, Patch: strings.NewReader(patch)})
	holds(t, c.Head.Tree, "grown.go", "")
	if !c.File("grown.go").HunksOnly || c.File("shrunk.go").HunksOnly || len(c.Notes) != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestPatchReachesNoPrivateFile(t *testing.T) {
	const patch = "--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+x\n--- a/sub/a.go\n+++ b/sub/a.go\n@@ -1 +1 @@\n-old\n+new\n"
	r := gitrepo.New(t)
	r.Commit("Start", files{"sub/a.go": "new\nrest\n"})
	outside := gitrepo.New(t)
	if err := os.RemoveAll(filepath.Join(outside.Dir, ".git")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside.Dir))
	for _, place := range []*gitrepo.Repo{r, outside} {
		place.Write(files{".env": "private\n", "notes": "private\n", "sub/a.go": "new\nrest\n"})
		c := load(t, change.Options{Dir: place.Dir, Patch: strings.NewReader(patch)})
		holds(t, c.Base.Tree, "sub/a.go", "old\nrest\n")
		holds(t, c.Head.Tree, ".env", "")
		holds(t, c.Head.Tree, "notes", "")
	}
}
