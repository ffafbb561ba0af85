package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"plato/daemon/internal/host/disk"
	"plato/daemon/internal/safety/guard"
	"plato/protocol"
)

// Options say what a new folder gets.
type Options struct {
	// Private are the host's credentials and Plato's own files, where they lie in the workspace. They are neither copied nor shown.
	Private guard.Paths
	// LeaveOut picks further ignored files that are not copied. It is called from several goroutines.
	LeaveOut func(path string) bool
	// Layered is set if the folder's commands will run in a sandbox that can mount.
	Layered bool
}

// making is the work on one folder.
type making struct {
	*origin
	Options
	folder Folder
	// brought counts the ignored paths.
	brought int

	mu        sync.Mutex
	sources   []string
	copies    map[string]copyOf
	ignored   map[string]bool
	checkouts map[string]gitFolders
	missing   []string
}

// Make makes a folder that was planned. After an error, which reads on from the name of what was asked for, [Folder.TakeBack] is to follow.
func (r Repository) Make(ctx context.Context, planned protocol.Worktree, options Options) (Folder, error) {
	o, err := r.inspect(ctx)
	if err != nil {
		return Folder{}, err
	}
	if o.head == "" && !planned.Draft {
		return Folder{}, errors.New("needs a git repository with a commit")
	}
	sweep(filepath.Dir(planned.Path))
	m := &making{origin: o, Options: options, folder: r.Folder(planned), ignored: map[string]bool{}, checkouts: map[string]gitFolders{".": o.gitFolders}}
	if planned.Draft {
		m.folder.Branch = o.branch
		err = m.draft(ctx)
	} else {
		err = m.linked(ctx)
	}
	if err == nil && m.missing != nil {
		err = writeFile(filepath.Join(m.folder.store(), "missing"), strings.Join(m.missing, "\x00"))
	}
	if err != nil {
		return Folder{}, fmt.Errorf("could not be made: %w", err)
	}
	// A task's commands stay at the worktree's own path, unless it has files that may name the workspace's.
	if m.Layered && (planned.Draft || m.brought > 0) {
		m.folder.SeenAt = r.Root
	}
	return m.folder, nil
}

// miss notes paths that the folder lacks. why reads on from one of them.
func (m *making) miss(why string, paths ...string) {
	if len(paths) == 0 {
		return
	}
	what := fmt.Sprintf("%.200q", paths[0])
	if len(paths) > 1 {
		what += fmt.Sprintf(", like %d more,", len(paths)-1)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.missing = append(m.missing, what+" was not copied from the workspace, since it "+why)
}

func (m *making) draft(ctx context.Context) error {
	if err := os.Mkdir(m.folder.Path, 0o777); err != nil {
		return err
	}
	m.copies = map[string]copyOf{}
	work, working := errgroup.WithContext(ctx)
	work.Go(func() error {
		if err := m.folder.makeStore(m.origin); err != nil {
			return err
		}
		return m.copyCheckout(working, ".", m.gitFolders)
	})
	work.Go(func() error {
		if err := m.findIgnored(working, ".", m.gitFolders); err != nil {
			return err
		}
		sources := copier{made: m.noteCopy, takes: func(file string, entry fs.DirEntry) bool { return m.sort(working, file, entry) }}
		unreadable, err := sources.all(working, m.Root, m.folder.Path)
		m.miss("cannot be read", unreadable...)
		return err
	})
	if err := work.Wait(); err != nil {
		return err
	}
	for checkout, g := range m.checkouts {
		if checkout != "." {
			if err := m.copyCheckout(ctx, checkout, g); err != nil {
				return err
			}
		}
	}
	others, fresh, err := m.refresh()
	if err != nil {
		return err
	}
	var base string
	work, working = errgroup.WithContext(ctx)
	work.Go(func() error { return m.bringIgnored(working) })
	work.Go(func() error { return m.settle(working, m.folder.Path, fresh) })
	work.Go(func() (err error) {
		if base, err = m.folder.commitBase(working, others, m.head); err != nil && os.Remove(m.folder.baseIndex().file) == nil {
			base, err = m.folder.commitBase(working, m.sources, m.head) // a partial clone's index may name blobs that it lacks
		}
		return err
	})
	err = work.Wait()
	m.folder.Base = base
	return err
}

// copyCheckout takes the refs before the objects, so that none names an object that came too late.
func (m *making) copyCheckout(ctx context.Context, checkout string, g gitFolders) error {
	if err := m.copyRepository(ctx, g, filepath.Join(m.folder.Path, checkout, ".git"), m.folder.Borrowed()); err != nil {
		return err
	}
	return borrow(ctx, g, m.folder.Borrowed())
}

func (m *making) findIgnored(ctx context.Context, checkout string, g gitFolders) error {
	paths, err := m.ignoredIn(ctx, checkout, g)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.checkouts[checkout] = g
	for _, file := range paths {
		m.ignored[file] = true
	}
	return nil
}

// sort notes what a path of the workspace is, and reports whether it is among the sources.
func (m *making) sort(ctx context.Context, file string, entry fs.DirEntry) bool {
	if entry.Name() == ".git" || m.Private.Cover(file) {
		return false
	}
	m.mu.Lock()
	isIgnored := m.ignored[file]
	if !isIgnored && entry.Type()&^fs.ModeSymlink == 0 {
		m.sources = append(m.sources, file)
	}
	m.mu.Unlock()
	if entry.IsDir() && !isIgnored {
		if g, found := m.nested(file); found {
			_ = m.findIgnored(ctx, file, g) // what git cannot read is an ordinary folder
		}
	}
	return !isIgnored
}

func (m *making) linked(ctx context.Context) error {
	changing.Lock()
	// A partial clone may have to fetch what it checks out.
	_, err := m.Run(ctx, Call{Args: []string{"worktree", "add", "--quiet", "-b", m.folder.Branch, m.folder.Path, m.head}, Env: []string{"GIT_NO_LAZY_FETCH=0"}})
	changing.Unlock()
	if err != nil || disk.Within(m.Root, m.folder.Path) { // where the workspace's commands could write a store
		return err
	}
	if err := errors.Join(m.folder.makeStore(m.origin), borrow(ctx, m.gitFolders, m.folder.Borrowed())); err != nil {
		return err
	}
	if err := m.findIgnored(ctx, ".", m.gitFolders); err != nil {
		return err
	}
	tracked, err := m.runIn(ctx, m.folder.Path, Call{Args: []string{"ls-files", "-z", "--stage"}})
	for _, entry := range fields(tracked) {
		if about, file, _ := strings.Cut(entry, "\t"); !strings.HasPrefix(about, "160000") { // a submodule, which is not checked out
			m.sources = append(m.sources, file)
		}
	}
	if err != nil {
		return err
	}
	if m.folder.Base, err = m.folder.commitBase(ctx, m.sources, m.head); err != nil {
		return err
	}
	return m.bringIgnored(ctx)
}
