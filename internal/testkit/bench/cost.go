//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"

	"review/internal/testkit/modelserver"
)

// latency lets requests overlap, as real ones do: none can read what another is still writing to the cache.
const latency = 200 * time.Millisecond

// cost measures what eight reviewers share, and what that saves.
func (b *bench) cost(r repo) {
	for _, provider := range []string{"openai", "responses", "anthropic"} {
		ask := func(personas string) *modelserver.Server {
			server := modelserver.Start(modelserver.Options{Latency: latency})
			b.reviewAfresh(r, server.Env(provider), 0, "--head", branch(500), "--personas", personas)
			return server
		}
		one, eight := ask("correctness"), ask(eightReviewers)
		b.atMost("Billed input, 8 reviewers times 1 ("+provider+")", billed(eight)/billed(one), 3.5, fmt.Sprintf("%.0f / %.0f tokens", billed(eight), billed(one)))
		if provider == "anthropic" {
			b.commonPrefix(eight.Requests("reviewer/*"))
			eight.Reset()
			b.reviewAgain(r, eight.Env(provider), 0, "--head", branch(500), "--personas", eightReviewers)
			b.atMost("Calls of an unchanged re-run", float64(len(eight.Requests("*"))), 0, "")
		}
		one.Close()
		eight.Close()
	}
}

// billed counts cached tokens at a tenth, warm-ups included.
func billed(server *modelserver.Server) (tokens float64) {
	for _, request := range server.Requests("*") {
		tokens += float64(request.Usage.Input) - 0.9*float64(request.Usage.Cached)
	}
	return tokens
}

// commonPrefix leaves out the tools' definitions, which are shared too.
func (b *bench) commonPrefix(requests []modelserver.Request) {
	prefix, longest := requests[0].Prompt(), 0
	for _, request := range requests {
		prompt := request.Prompt()
		for longest = max(longest, len(prompt)); !strings.HasPrefix(prompt, prefix); {
			prefix = prefix[:len(prefix)-1]
		}
	}
	share := 100 * float64(len(prefix)) / float64(longest)
	b.row("Common prefix, least % of a first request", share, ">= 85", share >= 85, fmt.Sprintf("%d / %d bytes", len(prefix), longest))
}

// idleChanges counts the reviewers of changes that hold no code.
func (b *bench) idleChanges(r repo) {
	for most, name := range []string{"lock", "docs"} {
		server := modelserver.Start(modelserver.Options{})
		b.reviewAfresh(r, server.Env("openai"), 0, "--head", name)
		b.atMost("Calls for a change to "+name+" files only", float64(len(server.Requests("*"))), float64(most), "")
		server.Close()
	}
}
