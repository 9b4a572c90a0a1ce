package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tsute-search/tsute/builder/progress"
)

const (
	liveInterval  = 100 * time.Millisecond
	plainInterval = 5 * time.Second
	eraseLine     = "\r\x1b[K"
)

// status shows progress and warnings. On a terminal progress is one line that is
// redrawn; elsewhere it is a line per stage and one every few seconds. It is
// safe for concurrent use.
type status struct {
	mu     sync.Mutex
	screen *screen
	flags  flagNames
	stages map[string]bool
	shown  time.Time
	live   bool // the cursor is at the end of a progress line
}

func newStatus(s *screen) *status { return &status{screen: s, stages: map[string]bool{}} }

// say prints a message that stays. Every error and notice passes through here.
func (s *status) say(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	for line := range strings.SplitSeq(s.flags.spell(message), "\n") {
		s.screen.printf("%s\n", printable(line))
	}
}

// warn says that something is amiss, though the command goes on.
func (s *status) warn(format string, args ...any) { s.say("warning: " + fmt.Sprintf(format, args...)) }

func (s *status) progress(p progress.Report) {
	s.show(p.Stage, func() string { return progressText(p) })
}

// show prints a line of progress, and reports false if it is too soon for another.
func (s *status) show(stage string, text func() string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	interval := plainInterval
	if s.screen.width > 0 {
		interval = liveInterval
	}
	if s.stages[stage] && time.Since(s.shown) < interval {
		return false
	}
	s.stages[stage] = true
	s.shown = time.Now()
	line := plainCell(text())
	if s.screen.width == 0 {
		s.screen.printf("%s\n", line)
		return true
	}
	s.screen.printf("%s%s", eraseLine, line.clip(s.screen.width-1))
	s.live = true
	return true
}

// clear takes the progress line away.
func (s *status) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
}

func (s *status) erase() {
	if s.live {
		s.screen.printf(eraseLine)
		s.live = false
	}
}

func progressText(p progress.Report) string {
	amount := func(n int64) string {
		if p.Unit == "bytes" {
			return size(n)
		}
		return number(n) + " " + p.Unit
	}
	switch {
	case max(p.Total, p.Done) <= 1: // a count of one says nothing, and would need each unit in the singular
		return p.Stage
	case p.Total > 0 && p.Done > 0:
		return fmt.Sprintf("%s: %d%% of %s", p.Stage, min(100, 100*p.Done/p.Total), amount(p.Total))
	}
	return p.Stage + ": " + amount(max(p.Total, p.Done))
}
