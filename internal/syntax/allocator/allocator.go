//go:build cgo

// Package allocator chooses how tree-sitter gets its memory.
package allocator

/*
extern void ts_set_allocator(void *, void *, void *, void *);
*/
import "C"

import (
	"sync"

	_ "github.com/tree-sitter/go-tree-sitter" // defines ts_set_allocator
)

// UseLibc undoes the Go binding's allocator, which calls back into Go for every
// malloc and free and offers no way to turn that off. Call it before parsing.
var UseLibc = sync.OnceFunc(func() { C.ts_set_allocator(nil, nil, nil, nil) })
