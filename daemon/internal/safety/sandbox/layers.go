package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"plato/daemon/internal/workspace/worktree"
)

// maxMountAge bounds how long an overlay shows old files after a change that is too deep in the workspace's folder for its stamp, as pip's are.
const maxMountAge = 10 * time.Second

// mounter is a backend that can show one folder in another's place.
type mounter interface {
	// mount makes a mount namespace in which each layer lies on its folder of the root.
	mount(ctx context.Context, root string, layers []layer) (namespace, top *os.File, err error)
	// spareHooks gives a layout writable copies of the repositories' hooks.
	spareHooks(l *layout, repositories []repository)
}

// layer is one as it can be mounted just now.
type layer struct {
	worktree.Layer
	// lower is the workspace's folder, or "" if that has gone. An overlay goes on showing what it was when it had that stamp.
	lower string
	stamp stamp
}

// mounted is one mounting of a root's layers. All commands and tools share it, since two over the same changes would not
// see each other's. No process keeps it: only these descriptors do.
type mounted struct {
	layers         []layer
	namespace, top *os.File
	users          int
	since          time.Time
}

// path leads the daemon to the root, with its layers.
func (m *mounted) path() string { return fmt.Sprintf("/proc/self/fd/%d", m.top.Fd()) }

// layering mounts a root's layers when they are first needed, and again when they have changed.
type layering struct {
	mu      sync.Mutex
	current *mounted
}

func (g *layering) unmount() {
	if g.current != nil {
		g.current.namespace.Close()
		g.current.top.Close()
		g.current = nil
	}
}

// presentLayers leaves out those whose place has gone, or has become a link.
func (s *Sandbox) presentLayers() (layers []layer) {
	if s.options.Apart == nil {
		return nil
	}
	isThere := func(dir string) bool { return resolve(dir) == dir && isFolder(dir) }
	for _, listed := range s.options.Apart.Layers() {
		next := layer{Layer: listed}
		if lower := filepath.Join(s.options.Apart.Origin.options.Root, listed.Path); isThere(lower) {
			next.lower = lower
			next.stamp, _ = stampFolder(lower) // mounting says what is wrong
		}
		if isThere(filepath.Join(s.options.Root, listed.Path)) {
			layers = append(layers, next)
		}
	}
	return layers
}

// useLayers gives nil for a root that has none. Unless it fails, release must follow.
func (s *Sandbox) useLayers(ctx context.Context) (m *mounted, release func(), err error) {
	g := &s.layering
	g.mu.Lock()
	defer g.mu.Unlock()
	layers := s.presentLayers()
	if g.current != nil && g.current.users == 0 && (!slices.Equal(g.current.layers, layers) || time.Since(g.current.since) > maxMountAge) {
		g.unmount()
	}
	if len(layers) == 0 {
		return nil, func() {}, nil
	}
	if g.current == nil {
		backend, mounts := s.backend.(mounter)
		if !mounts {
			return nil, nil, errors.New("only bubblewrap can show a layer")
		}
		m = &mounted{layers: layers, since: time.Now()}
		if m.namespace, m.top, err = backend.mount(ctx, s.options.Root, layers); err != nil {
			return nil, nil, fmt.Errorf("show the workspace's ignored folders through a layer: %w", err)
		}
		g.current = m
	}
	m = g.current
	m.users++
	return m, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		m.users--
	}, nil
}

// KeepsRetired reports whether a layer that was retired is still mounted, as it is with all the others while a command uses them.
func (s *Sandbox) KeepsRetired() bool {
	g := &s.layering
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current != nil && g.current.users > 0 && len(g.current.layers) > len(s.presentLayers())
}

// OpenRoot opens the root as commands find it, with its layers. Unless it fails, done must follow, and closes it.
func (s *Sandbox) OpenRoot() (root *os.Root, done func(), err error) {
	path, release := s.options.Root, func() {}
	if len(s.presentLayers()) > 0 {
		ctx, leave, err := s.enter(context.Background())
		if err != nil {
			return nil, nil, err
		}
		m, unuse, err := s.useLayers(ctx)
		if err != nil {
			leave()
			return nil, nil, err
		}
		if release = func() { unuse(); leave() }; m != nil {
			path = m.path()
		}
	}
	if root, err = os.OpenRoot(path); err != nil {
		release()
		return nil, nil, err
	}
	return root, func() { root.Close(); release() }, nil
}
