package modelserver

import (
	"hash/maphash"
	"slices"
	"sync"
)

const (
	minCachedTokens = 1024
	// stepBytes is the 128 tokens by which an automatic cache grows.
	stepBytes = 512
)

func tokens(size int) int { return (size + 3) / 4 }

func (t *turn) size() int {
	size := len(t.schemas)
	for _, text := range t.Texts {
		size += len(text)
	}
	return size
}

// cachesAtBreakpoints tells a cache that is written only where the client says
// from one that finds common prefixes by itself.
func (t *turn) cachesAtBreakpoints() bool {
	return t.flavor == OpenAI || t.flavor == OpenRouter || t.flavor == "" && t.API != "openai" || t.API == "anthropic"
}

// A prefixCache holds the hashes of the prompt prefixes that the server has computed.
type prefixCache struct {
	mu   sync.Mutex
	seed maphash.Seed
	held map[uint64]bool
}

// lookUp counts a prompt's tokens. A hosted service offers what the prompt
// writes only once it answers, which is when publish must be called.
func (c *prefixCache) lookUp(t *turn) (usage Usage, publish func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		c.seed, c.held = maphash.MakeSeed(), map[uint64]bool{}
	}
	var hash maphash.Hash
	hash.SetSeed(c.seed)
	_, _ = hash.WriteString(t.Model)
	var writes []uint64
	size, writtenTo := 0, 0
	visit := func(write bool) {
		switch sum := hash.Sum64(); {
		case tokens(size) < minCachedTokens:
		case c.held[sum]:
			usage.Cached = tokens(size)
		case write:
			writes, writtenTo = append(writes, sum), tokens(size)
		}
	}
	explicit := t.cachesAtBreakpoints()
	for i, text := range append([]string{t.schemas}, t.Texts...) {
		for text != "" {
			n := min(len(text), stepBytes-size%stepBytes)
			_, _ = hash.WriteString(text[:n])
			if text, size = text[n:], size+n; !explicit && size%stepBytes == 0 {
				visit(true)
			}
		}
		if explicit {
			// OpenAI adds a breakpoint of its own at the end.
			visit(slices.Contains(t.marks, i-1) || i == len(t.Texts) && t.API != "anthropic")
		}
	}
	usage.Input = tokens(size)
	if explicit {
		usage.Written = max(writtenTo-usage.Cached, 0)
	}
	write := func() {
		for _, sum := range writes {
			c.held[sum] = true
		}
	}
	if local := !explicit && t.flavor != OlderOpenAI && t.flavor != Gemini; local {
		write()
	}
	return usage, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		write()
	}
}
