package change

import (
	"slices"
	"strings"
)

// File finds a changed file by its path; nil if the change doesn't touch it.
func (c *Change) File(path string) *File {
	i, ok := slices.BinarySearchFunc(c.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !ok {
		return nil
	}
	return &c.Files[i]
}

func (c *Change) sort() { slices.SortStableFunc(c.Files, byPath) }

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }
