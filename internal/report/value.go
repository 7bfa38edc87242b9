package report

import "io"

// WriteValue writes any value as JSON that is safe in a terminal or a CI log,
// as a report's is. With no indent it takes one line.
func WriteValue[T any](w io.Writer, value T, indent string) error { return writeJSON(w, value, indent) }
