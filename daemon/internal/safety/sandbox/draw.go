package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// maxFrozen bounds the mounts that rules cause, each of which makes the next one slower.
const maxFrozen = 500

func (s *Sandbox) blank(p Profile, layers *mounted) *layout {
	return &layout{root: s.options.Root, scratch: s.scratch, readOnly: p.ReadOnly, network: p.Network, cover: s.coverFor(layers), rules: map[string]rule{}, links: links{}}
}

// draw gives a blank layout the rules for one command.
func (s *Sandbox) draw(ctx context.Context, l *layout, env environment, p Profile) error {
	l.openFolders(env, p.Writable)
	if err := l.narrow(p.Within); err != nil {
		return err
	}
	found, err := s.tree.scan(ctx, p.Rules)
	if err != nil {
		return err
	}
	apart := s.options.Apart
	if apart != nil {
		left, err := apart.Origin.tree.scan(ctx, p.Rules)
		if err != nil {
			return err
		}
		found.secrets = append(found.secrets, left.secrets...)
	}
	repositories := l.findRepositories(found.checkouts)
	private := l.hideHost(slices.Concat(s.options.Hide, []string{s.scratch.dir}), env, os.Environ())
	if l.openStandIns(env); apart != nil {
		l.keepApart(apart)
	}
	if !l.readOnly {
		if err := errors.Join(l.protectSettings(env, p.Config, found.configs, repositories), l.freeze(found.frozen)); err != nil {
			return err
		}
	}
	if err := l.hideSecrets(distinct(append(private, found.secrets...)), p, repositories); err != nil {
		return fmt.Errorf("hide the workspace's secret files: %w", err)
	}
	if backend, mounts := s.backend.(mounter); mounts && p.SpareHooks && !l.readOnly {
		backend.spareHooks(l, repositories)
	}
	if err := l.divertLFS(repositories); err != nil || l.cover == nil {
		return err
	}
	return l.coverWorkspace(apart, repositories)
}

// protectSettings protects what decides what Plato allows and what git runs.
func (l *layout) protectSettings(env environment, named string, configs []string, repositories []repository) error {
	if named != "" {
		l.protect(named)
	}
	for _, path := range slices.Concat(configs, env.paths(gitUserFiles)) {
		l.protect(path)
	}
	for _, r := range repositories {
		if err := l.protectRepository(r, env); err != nil {
			return fmt.Errorf("protect the repository at %s: %w", r.checkout, err)
		}
	}
	return nil
}

func (l *layout) freeze(paths []string) error {
	if len(paths) > maxFrozen {
		return fmt.Errorf("the rules for file.write match %d paths, such as %s, and the sandbox can keep %d read-only; have the rules name folders instead",
			len(paths), paths[0], maxFrozen)
	}
	for _, path := range paths {
		l.protect(path)
	}
	return nil
}
