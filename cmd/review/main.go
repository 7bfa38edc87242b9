// Command review reviews a code change with language models, and gates the merge by its exit code.
package main

import (
	"os"

	"review/internal/cli"
)

func main() { os.Exit(cli.Main()) }
