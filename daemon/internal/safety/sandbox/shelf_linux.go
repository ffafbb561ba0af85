package sandbox

import (
	"errors"
	"slices"
	"sync"
	"time"
)

// shelfLife bounds how long a template keeps a disk busy that the host has unmounted.
const shelfLife = 30 * time.Second

// shelf keeps what the latest command of one kind has left for the next.
type shelf struct {
	mu sync.Mutex
	// kept may be nil. A template is worth making only if a command has the same mounts as the latest.
	kept   *template
	latest []mount
	// unfit are mounts that work only when they are made afresh.
	unfit  []mount
	expiry *time.Timer
}

// serve starts a command in a template if one holds, and otherwise with nil, which mounts afresh. drawn does its work only once.
func (s *shelf) serve(drawn func() ([]mount, error), build func([]mount) (*template, error), start func(*template) (int, error)) (code int, err error) {
	t, recent := s.take()
	if t == nil && recent {
		// It is built before the command starts, which could otherwise mislead it.
		if mounts, drawErr := drawn(); drawErr == nil && s.isWorthKeeping(mounts) {
			t, err = build(mounts)
		}
	}
	if t != nil {
		if code, err = start(t); !errors.Is(err, errOutdated) && !errors.Is(err, errSetup) {
			s.put(t.mounts, t)
			return code, err
		}
		t.close()
	}
	failed := err != nil && !errors.Is(err, errOutdated)
	if code, err = start(nil); err == nil {
		mounts, _ := drawn() // it has succeeded
		if s.put(mounts, nil); failed {
			s.refuse(mounts)
		}
	}
	return code, err
}

// take gives the caller the template. Without one, it says whether there are latest mounts to compare with.
func (s *shelf) take() (_ *template, recent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.kept
	s.kept = nil
	return t, s.latest != nil
}

func (s *shelf) isWorthKeeping(mounts []mount) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Equal(s.latest, mounts) && !slices.Equal(s.unfit, mounts)
}

func (s *shelf) refuse(mounts []mount) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfit = mounts
}

// put follows a command. The template may be nil, and without mounts the shelf is emptied.
func (s *shelf) put(mounts []mount, t *template) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept.close()
	if s.kept, s.latest = t, mounts; s.expiry != nil {
		s.expiry.Stop()
	}
	if mounts != nil {
		s.expiry = time.AfterFunc(shelfLife, s.clear)
	}
}

func (s *shelf) clear() { s.put(nil, nil) }
