package main

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["commitas"] = commitAs
	scriptCommands["fillin"] = fillIn
}

// commitAs commits all of the current folder with exactly this message, and
// keeps the commit's hash in a variable:
//
//	commitas VARIABLE SUBJECT [BODY]
func commitAs(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: commitas VARIABLE SUBJECT [BODY]")
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", strings.Join(args[1:], "\n\n")))
	ts.Check(ts.Exec("git", "rev-parse", "HEAD"))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// fillIn replaces the variables in files, such as a manifest's hashes:
//
//	fillin FILE...
func fillIn(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o666))
	}
}
