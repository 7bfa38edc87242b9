//go:build unix

package main

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A sample is one run of a command.
type sample struct {
	wall   time.Duration
	peakMB float64
	stdout []byte
}

// run runs a command in an environment of its own, and insists on its exit code.
func (b *bench) run(r repo, env []string, code int, program string, args ...string) sample {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, &stdout, &stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(b.dir, "home"), "GIT_CONFIG_NOSYSTEM=1"}, env...)
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if cmd.ProcessState.ExitCode() != code {
		log.Fatalf("%s %v: %v, want exit %d\n%s%.4000s", program, args, err, code, &stderr, &stdout)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return sample{wall, peak / 1e6, stdout.Bytes()}
}

// reviewAfresh reviews with an empty cache, so that every call is made and stored.
func (b *bench) reviewAfresh(r repo, env []string, code int, args ...string) sample {
	check(os.RemoveAll(filepath.Join(b.dir, "home")))
	return b.reviewAgain(r, env, code, args...)
}

func (b *bench) reviewAgain(r repo, env []string, code int, args ...string) sample {
	return b.run(r, env, code, b.review, append([]string{"run", "--mode", "headless", "--base", "main"}, args...)...)
}

// medians runs commands in turn, so that the machine's moods touch all alike.
// Each result has the median time and the highest memory.
func (b *bench) medians(commands ...func() sample) []sample {
	samples := make([][]sample, len(commands))
	for run := range b.runs + 1 {
		for i, command := range commands {
			if s := command(); run > 0 { // the first fills the file cache
				samples[i] = append(samples[i], sample{wall: s.wall, peakMB: s.peakMB})
			}
		}
	}
	results := make([]sample, len(commands))
	for i, list := range samples {
		slices.SortFunc(list, func(a, b sample) int { return int(a.wall - b.wall) })
		results[i] = list[len(list)/2]
		for _, s := range list {
			results[i].peakMB = max(results[i].peakMB, s.peakMB)
		}
	}
	return results
}
