package finding

import "strings"

// SameDefect reports whether two findings describe one defect, by their words alone.
func SameDefect(a, b Finding) bool {
	return strings.EqualFold(a.Title, b.Title)
}
