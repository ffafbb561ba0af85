package sandbox

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// Sight is the machine as one command would find it, for tools that read without starting one.
// Its paths are absolute, and spelled as that command would.
type Sight struct {
	l    *layout
	home string
	// temp is the path at which the command finds its temp folder.
	temp string
}

// Sight draws up the layout that a read-only command would get.
func (s *Sandbox) Sight(ctx context.Context, env []string, p Profile) (*Sight, error) {
	ctx, leave, err := s.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	p.ReadOnly = true
	l := s.blank(p, nil)
	if err := s.draw(ctx, l, env, p); err != nil {
		return nil, err
	}
	// A command has its own, or what describes itself. Ours would describe the daemon, and hold its keys.
	l.hide("/proc")
	l.hide("/dev")
	sight := &Sight{l: l, home: environment(env).get("HOME"), temp: l.scratch.temp()}
	if s.status.Kind == "bubblewrap" {
		sight.temp = resolve("/tmp")
	}
	return sight, nil
}

// Home is the command's home folder.
func (s *Sight) Home() string { return s.home }

// InTemp reports whether a path that is free of links lies in the command's temp folder, and not in one that is shown on top of that.
func (s *Sight) InTemp(file string) bool {
	for ; within(s.temp, file); file = path.Dir(file) {
		if r, ruled := s.l.rules[file]; ruled && (file != s.temp || r.access != hidden) {
			return false
		} else if file == s.temp {
			return true
		}
	}
	return false
}

// Shows reports whether the command could read what is at a path that is free of links.
func (s *Sight) Shows(file string) bool { return s.InTemp(file) || s.l.access(file) < secret }

// Host gives where that is for the daemon.
func (s *Sight) Host(file string) string {
	if s.InTemp(file) {
		return s.l.scratch.temp() + file[len(s.temp):]
	}
	return file
}

// Follow gives where a path leads, whether something is there or not. It follows no link that the command would not see.
func (s *Sight) Follow(file string) (end string, err error) {
	end = "/"
	for followed := 0; file != ""; {
		var name, link string
		name, file, _ = strings.Cut(file, "/")
		next := path.Join(end, name)
		if s.Shows(next) {
			link, _ = os.Readlink(s.Host(next)) // fails for all else
		}
		if link == "" {
			end = next
			continue
		}
		if followed++; followed > maxLinks {
			return "", errors.New("leads through a loop of links")
		}
		if file = link + "/" + file; path.IsAbs(link) {
			end = "/"
		}
	}
	return end, nil
}
